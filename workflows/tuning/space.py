"""What there is to try on a target, from sheaf's description of its options and from what the probe has found."""

from analysis.findings.tuned import INSTALLED
from analysis.records.description import STORES, STRATEGIES, WRITING, Option
from analysis.records.store import Json, Point

from ..config.site import STRIPED
from ..planning.refusals import refusal_of_options

_KIB, _MIB = 1 << 10, 1 << 20
# They change what the user's data cost to keep and to read, which is the user's choice.
_FIXED = ("compression", "codec")
_LAYOUT = ("stripe_count", "stripe_size")


def _strategies(point: Point, probed: Json) -> list[str]:
    if point.ranks == 1:
        return []
    usable = (s for s in STRATEGIES.values() if not s.one_process and (probed["locks"] or not s.needs_locks))
    # One writer for several nodes cannot beat them all, and would take longest to show it.
    return [s.name for s in usable if s.name != "send-length" and (point.nodes == 1 or not s.has_one_writer)]


def _alignments(point: Point, kind: str, probed: Json) -> list[int]:
    """sheaf passes over a tuned alignment that its clusters are too small for."""
    most = max(4 * _KIB, point.parameters.get("cluster_size", WRITING["cluster_size"].default) // 32)
    sizes = [4 * _KIB, 64 * _KIB, _MIB, *[4 * _MIB] * (kind in STRIPED)]
    most = min(most, 64 * _KIB) if point.writers == 1 else most  # It has no rival, and its files may be tiny.
    # On Lustre, what auto gives changes with the stripes.
    return [size for size in sizes if size <= most and (size != probed["alignment"] or kind == "lustre")]


def _stripe_counts(kind: str, probed: Json) -> list[int]:
    if kind == "lustre":
        most = probed["pools"].get(str(probed["layout"]["pool"])) or probed["targets"] or 16
        counts = [count for count in (1, 2, 4, 8, 16, 32, 64, 128, 256) if count < most] + [min(most, 2000)]
        counts = counts[:1] + counts[1:][-7:]
    else:
        counts = [1, 4, 16] * (kind in STRIPED)
    return [count for count in counts if count != probed["layout"].get("stripe_count")]


def _of_any(option: Option) -> list[object]:
    """For an option that needs no knowledge of the storage."""
    if option.type == "switch":
        return [not option.default]
    if option.type == "choice":
        return [word for word in option.choices if word != option.default]
    if option.type == "size":
        sizes = [option.default // 4, option.default * 4] if option.default else [64 * _MIB]
        return [size for size in sizes if not option.is_out_of_range(size)]
    return []


def _values(point: Point, kind: str, probed: Json) -> dict[str, list[object]]:
    is_store = kind in STORES
    options = [o for o in WRITING.values() if (o.for_stores if is_store else o.for_files) and o.only_on in (None, kind)]
    found = {option.key: _of_any(option) for option in options if option.key not in _FIXED}
    if is_store:
        return found | ({"object_class": ["S1", "SX"]} if "object_class" in found else {})
    sizes = [size for size in (_MIB, 4 * _MIB, 16 * _MIB) if size != probed["layout"].get("stripe_size")]
    own: Json = {
        "strategy": _strategies(point, probed),
        "alignment": _alignments(point, kind, probed),
        "direct_io": [True] * probed["direct_io"],
        "preallocate": [True] * probed["preallocate"],
        "local_lock": found["local_lock"] * (point.ranks == 1 < point.writers),
        "stripe_count": _stripe_counts(kind, probed),
        "stripe_size": sizes * (kind in STRIPED),
        "overstripe": [],
        "--pool": [name for name, count in probed["pools"].items() if count and name != probed["layout"]["pool"]],
        "--object-size": [32 * _MIB] * (kind == "cephfs"),
    }
    return found | own


def spaces(point: Point, kind: str, probed: Json, losers: list[Json]) -> tuple[Json, Json]:
    """What a folder's settings can hold, and all else. What `point` sets is the user's, and stays."""
    space: dict[str, list[Json]] = {
        key: [{key: value} for value in values if not refusal_of_options(point.parameters | {key: value})]
        for key, values in _values(point, kind, probed).items()
        if key not in point.parameters
    }
    space["strategy"] = [choice for choice in space.get("strategy", ()) if choice not in losers]
    # A folder's own layout wins over tuned stripes, so there they are only reported.
    installed = [key for key in INSTALLED if not (key in _LAYOUT and probed.get("own_layout"))]
    first = {key: space.pop(key) for key in installed if space.get(key)}
    if kind == "lustre" and probed["targets"] and not point.parameters.keys() & {"stripe_count", "components"}:
        overstriped = {"stripe_count": min(2 * probed["targets"], 2000), "overstripe": True}
        progressive = {"stripe_count": None, "components": "64MiB:1,1GiB:4,eof:-1"}
        space["stripe_count"] = [*space.get("stripe_count", ()), overstriped, progressive]
    return first, {key: choices for key, choices in space.items() if choices}

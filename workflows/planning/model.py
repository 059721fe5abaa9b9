"""The one model of a site's speed. What it gives is modelled, never measured.

A run is bound by its cores, by an aggregator if it has one, and by the storage. The storage has a ceiling for each
node, for each stripe and for the whole file system, and some settings take a share of that. Ceilings that are near
each other all slow a run, so they combine as 1 / rate^2 = sum(1 / ceiling^2).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.records.description import FOLDER_STORES, STRATEGIES
from analysis.records.store import Point

from ..config.site import Site, Target
from ..config.values import split_components

COMPRESSED_SHARE = 0.47
# Guesses for a machine without records, in bytes a second. Those of a core are before compression.
CORE_RATES = {"uncompressed": 600e6, "adaptive": 300e6, "stock": 50e6}
_GUESSES = {"aggregator": 2e9, "node": 3e9, "stripe": 2e9, "file system": 20e9, "disk": 400e6}
_CEPH_WIDTH = 64 << 10
# Standard deviations of logarithms: how wrong a guess, a share of 1, and the model of a long run are expected to be.
_GUESS_ERROR, _SHARE_ERROR, _MODEL_ERROR = 1.5, 0.7, 0.1

Name = tuple[str, ...]


@dataclass(frozen=True)
class _Ceiling:
    name: Name
    guess: float
    times: float
    is_of_storage: bool = True


def _stripes(point: Point) -> float:
    """Of all its files. A folder's own are taken to be Lustre's usual one."""
    ran = point.parameters
    count = split_components(ran["components"])[-1].stripe_count if "components" in ran else ran.get("stripe_count", 1)
    has_own_files = ran.get("separate_files") or ran.get("mode") == "file-per-process" or point.tool == "fio"
    return math.inf if count == -1 else float(count * (point.writers if has_own_files else ran.get("files", 1)))


def _of_storage(target: Target, nodes: int, stripes: float) -> list[_Ceiling]:
    if target.kind == "null":
        return []
    if target.kind in ("disk", *FOLDER_STORES) or (target.kind == "xrootd" and target.path):
        return [_Ceiling(("file system", target.name), target.bandwidth or _GUESSES["disk"], 1)]
    ceilings = [
        _Ceiling(("file system", target.name), target.bandwidth or _GUESSES["file system"], 1),
        _Ceiling(("node", target.name), _GUESSES["node"], nodes),
    ]
    # CephFS spreads even one stripe over all its servers.
    if target.kind == "lustre" and math.isfinite(stripes):
        ceilings.append(_Ceiling(("stripe", target.name), _GUESSES["stripe"], stripes))
    return ceilings


def _of_cores(point: Point, site: Site) -> _Ceiling:
    ran = point.parameters
    is_own = point.workload == "write" and "baseline" not in ran and ran.get("codec") != "stock"
    codec = "adaptive" if is_own and ran.get("compression", 505) // 100 == 5 else "stock"
    codec = "uncompressed" if ran.get("compression") == 0 else codec
    name = ("core", codec, point.workload, *(str(ran.get(key, "")) for key in ("events", "fill", "baseline")))
    guess = CORE_RATES[codec] * (1 if codec == "uncompressed" else COMPRESSED_SHARE)
    return _Ceiling(name, guess, min(point.writers, point.nodes * site.cores), is_of_storage=False)


def _ceilings(point: Point, site: Site) -> list[_Ceiling]:
    ceilings = _of_storage(site.targets[point.target], point.nodes, _stripes(point))
    if point.tool == "sheaf":
        ceilings.append(_of_cores(point, site))
    if (strategy := STRATEGIES.get(point.parameters.get("strategy", ""))) and strategy.has_one_writer:
        ceilings.append(_Ceiling(("aggregator",), _GUESSES["aggregator"], 1, is_of_storage=False))
    return ceilings


def _shares(point: Point, site: Site) -> list[Name]:
    """Each is 1 until records say otherwise."""
    ran, target = point.parameters, site.targets[point.target]
    is_direct = bool(ran.get("direct_io") or ran.get("mode") == "direct")
    found = ["direct"] * is_direct + [str(ran[key]) for key in ("strategy", "mapping") if key in ran]
    unit = {"lustre": ran.get("stripe_size", 1 << 20), "cephfs": _CEPH_WIDTH}.get(target.kind)
    if unit and isinstance(ran.get("alignment"), int) and ran["alignment"] % unit:
        found.append("unaligned, direct" if is_direct else "unaligned")
    return [("share", target.name, what) for what in found]


@dataclass(frozen=True)
class Observation:
    point: Point
    rate: float
    weight: float = 1.0  # Less for a run that was mostly start-up.


@dataclass(frozen=True)
class Model:
    site: Site
    values: Mapping[Name, float] = field(default_factory=dict)  # What records have put in the place of guesses.

    def _combined(self, ceilings: Sequence[_Ceiling], share: float = 1.0) -> float:
        rates = [self.values.get(c.name, c.guess) * c.times * (share if c.is_of_storage else 1) for c in ceilings]
        return float(sum(rate**-2 for rate in rates) ** -0.5) if rates else math.inf

    def rate(self, point: Point) -> float:
        """Stored bytes a second."""
        share = math.prod(self.values.get(name, 1.0) for name in _shares(point, self.site))
        return self._combined(_ceilings(point, self.site), share)

    def core_rate(self, point: Point) -> float:
        """What its writers would reach if nothing made them wait."""
        return self._combined([_of_cores(point, self.site)])

    def storage_rate(self, target: Target, point: Point | None = None) -> float:
        """For the point's nodes and stripes, or for one node."""
        return self._combined(_of_storage(target, point.nodes if point else 1, _stripes(point) if point else math.inf))

    def fitted(self, observations: Sequence[Observation]) -> "Model":
        """Least squares on logarithms. What the observations leave open stays near this model's value."""
        if not observations:
            return self
        import numpy as np  # Both are slow to load, and a first plan has nothing to fit.
        from scipy.optimize import least_squares

        rows = [(_ceilings(seen.point, self.site), _shares(seen.point, self.site)) for seen in observations]
        guesses = {c.name: c.guess for ceilings, _ in rows for c in ceilings}
        guesses |= {name: 1.0 for _, shares in rows for name in shares}
        column = {name: index for index, name in enumerate(guesses)}
        of_storage, of_others, has_share = (np.zeros((len(rows), len(column))) for _ in range(3))
        for row, (ceilings, shares) in enumerate(rows):
            for ceiling in ceilings:
                (of_storage if ceiling.is_of_storage else of_others)[row, column[ceiling.name]] = ceiling.times**-2
            has_share[row, [column[name] for name in shares]] = 1
        prior = np.log([self.values.get(name, guess) for name, guess in guesses.items()])
        errors = np.array([_SHARE_ERROR if name[0] == "share" else _GUESS_ERROR for name in column])
        measured = np.log([seen.rate for seen in observations])
        weights = np.array([seen.weight for seen in observations]) / _MODEL_ERROR

        def modelled(logs: np.ndarray) -> np.ndarray:
            inverse = np.exp(-2 * logs)
            return np.asarray(-np.log(of_storage @ inverse * np.exp(-2 * has_share @ logs) + of_others @ inverse) / 2)

        def residuals(logs: np.ndarray) -> np.ndarray:
            return np.concatenate([(modelled(logs) - measured) * weights, (logs - prior) / errors])

        # A ceiling far above the others has no slope to follow, so each kind in turn starts out as the one that binds.
        offset = float(np.median(measured - modelled(prior)))
        kinds = sorted({name[0] for name in column} - {"share"})
        starts = [prior + offset * np.array([name[0] == kind for name in column]) for kind in kinds]
        # Only Direct I/O changes what the storage can take. Any other setting can only fall short of it.
        most = np.array([0.01 if name[0] == "share" and name[2] != "direct" else np.inf for name in column])
        fits = [least_squares(residuals, start, bounds=(-np.inf, most), ftol=1e-4, max_nfev=60) for start in starts]
        best = min(fits, key=lambda fit: float(fit.cost))
        return Model(self.site, {**self.values, **dict(zip(column, map(math.exp, best.x), strict=True))})

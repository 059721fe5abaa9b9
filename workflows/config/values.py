"""Single values as people type them. Each parser raises ValueError with the forms that it accepts."""

import re
import shlex
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from analysis.records.text import setting_value

Number = TypeVar("Number", Fraction, float)

_NUMBER = r"(\d+(?:\.\d+)?(?:e\+?\d{1,2})?)"
_ALGORITHMS = {"zlib": (100, 1), "lzma": (200, 7), "lz4": (400, 4), "zstd": (500, 5)}
_VARIABLE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)(?::-((?:[^{}]|\{(?:[^{}]|\{\w+\})*\})*))?\})")


def _bounded(number: Number) -> Number:
    if abs(number) >= 1 << 64:
        raise ValueError("is too large")
    return number


def _whole(number: Fraction, what: str) -> int:
    if number.denominator != 1:
        raise ValueError(f"is not a whole number{what}")
    return int(_bounded(number))


def _ungrouped(text: str) -> str:
    """Drops digit separators. A single comma stays: 1,000 is a thousand to some and one to others."""
    if re.fullmatch(r"\d{1,3}([ \u00a0\u202f']\d{3})+|\d{1,3}(,\d{3}){2,}", text):
        return re.sub(r"\D", "", text)
    return text.replace("_", "").lower()


def integer(text: str) -> int:
    """A count has decimal prefixes: `1M` is a million."""
    if not (found := re.fullmatch(rf"([+-]?{_NUMBER})\s*([kmg]?)", _ungrouped(text))):
        raise ValueError("is not a whole number such as 8, 10_000_000, 1e7 or 10M; a list is written [1, 2, 4]")
    return _whole(Fraction(found[1]) * 1000 ** " kmg".index(found[3] or " "), "")


def number(text: str) -> float:
    if not (found := re.fullmatch(r"(\d*\.?\d+(?:e[+-]?\d{1,2})?)\s*(%?)", text.lower())):
        raise ValueError("is not a number such as 0.05 or 5%")
    return float(_bounded(Fraction(found[1])) / (100 if found[2] else 1))


def boolean(text: str) -> bool:
    if text.lower() in ("yes", "y", "true", "on", "1"):
        return True
    if text.lower() in ("no", "n", "false", "off", "0"):
        return False
    raise ValueError("is neither yes nor no")


def size(text: str) -> int:
    """As the command reads them: `1m` and `1MiB` are 2^20, `1MB` is 10^6."""
    if not (found := re.fullmatch(rf"{_NUMBER}\s*(?:([kmgtp])(ib|i|b)?|b)?", _ungrouped(text))):
        raise ValueError("is not a size such as 4096, 64KiB, 1m or 1 MB")
    power = " kmgtp".index(found[2] or " ")
    return _whole(Fraction(found[1]) * (1000 if found[3] == "b" else 1024) ** power, " of bytes")


def rate(text: str) -> int:
    """Bytes a second."""
    try:
        return size(re.sub(r"\s*/\s*s(ec)?$", "", text, flags=re.IGNORECASE))
    except ValueError:
        raise ValueError("is not a rate in bytes, such as 20 GB/s or 500MiB") from None


def size_or_share(text: str) -> int | str:
    """A share stays text, in one spelling: `50 %`."""
    try:
        amount = number(text) if text.endswith("%") else size(text)
    except ValueError:
        amount = 0
    if not amount:
        raise ValueError("is neither a size such as 10GiB nor a share such as 50%")
    return f"{100 * amount:g} %" if text.endswith("%") else int(amount)


class Component(NamedTuple):
    """A range of a progressive layout."""

    end: int | None  # None is the end of the file.
    stripe_count: int
    stripe_size: int | None


def split_components(text: str) -> list[Component]:
    found = []
    for fields in ([field.strip() for field in part.split(":")] for part in text.split(",")):
        try:
            end, count, *stripe = fields
            (stripe_size,) = map(size, stripe) if stripe else [None]
            found.append(Component(None if end.lower() in ("eof", "-1") else size(end), integer(count), stripe_size))
        except ValueError:
            raise ValueError('is not a list of END:COUNT or END:COUNT:SIZE, such as "64MiB:1,eof:8:4MiB"') from None
    *ends, last = (component.end for component in found)
    if last is not None:
        raise ValueError("must end at eof; inside [ ] or { }, put it in quotes, or YAML cuts it at its commas")
    if None in ends or ends != sorted({end for end in ends if end}):
        raise ValueError("must have rising ends")
    if any(component.stripe_count == 0 or component.stripe_count < -1 for component in found):
        raise ValueError("needs stripe counts of 1 or more, or -1 for all targets")
    return found


def components(text: str) -> str:
    """A progressive layout in one spelling."""

    def spelt(amount: int) -> str:
        return setting_value("stripe_size", amount).replace(" ", "")

    parts = [
        [spelt(end) if end else "eof", str(count), *([spelt(stripe)] if stripe else [])]
        for end, count, stripe in split_components(text)
    ]
    return ",".join(map(":".join, parts))


def without_checksum(location: str) -> tuple[str, str, str]:
    """Splits `PLACE#adler32=HEX` or `PLACE#sha256=HEX` into its three parts. The last two may be empty."""
    found = re.fullmatch(r"(.*)#(adler32|sha256)[=:](\w+)", location, re.IGNORECASE)
    return (found[1], found[2].lower(), found[3].lower()) if found else (location, "", "")


def duration(text: str) -> float:
    """Seconds. A bare number and `30:00` are refused: schedulers disagree on their unit."""
    if found := re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", text):
        return _bounded(
            sum(float(part or 0) * unit for part, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True))
        )
    part = r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"
    if not re.fullmatch(f"(?:{part})+", text.lower()):
        raise ValueError("is not a duration such as 90s, 30min, 2h or 1-12:00:00")
    units = {"d": 86400, "h": 3600, "m": 60, "s": 1}
    return _bounded(sum(float(amount) * units[unit[0]] for amount, unit in re.findall(part, text.lower())))


def seconds(text: str) -> float:
    """For an option of sheaf, to which a bare number is seconds."""
    return _bounded(float(text)) if re.fullmatch(r"\d*\.?\d+", text) else duration(text)


def budget(text: str) -> tuple[float, bool]:
    """Seconds, and whether they count for each node: a bare number is node-hours."""
    found = re.fullmatch(rf"({_NUMBER}|\.\d+)\s*(node[-_ ]?h(ours?)?|nh)?", _ungrouped(text))
    try:
        amount = _bounded(float(found[1]) * 3600) if found else duration(text)
    except ValueError:
        amount = 0
    if not amount:
        raise ValueError("is neither node-hours, such as 50, nor a duration, such as 4min")
    return amount, bool(found)


def latency(text: str) -> float:
    """Seconds."""
    if not (found := re.fullmatch(r"(\d*\.?\d+)\s*(ms|[uµμ]s|s)|0", text.lower())):
        raise ValueError("is not a latency such as 20ms or 0.1s")
    return float(_bounded(Fraction(found[1] or 0)) / {"s": 1, "ms": 1000}.get(found[2], 10**6))


def compression(text: str) -> int:
    """ROOT's number for a setting."""
    if text.lower() in ("none", "uncompressed", "no", "off", "0"):
        return 0
    if re.fullmatch("[1245]0[1-9]", text):
        return int(text)
    if found := re.fullmatch(rf"({'|'.join(_ALGORITHMS)})(?:\s*:\s*([1-9]))?", text.lower()):
        base, usual_level = _ALGORITHMS[found[1]]
        return base + int(found[2] or usual_level)
    raise ValueError("is not a compression such as none, 505, zstd or zstd:5")


def shell_text(text: str) -> str:
    """A command copied from a web page may have no-break spaces, at which no shell splits words."""
    return re.sub("[\u00a0\u202f]", " ", text)


def words(text: str) -> list[str]:
    try:
        return shlex.split(shell_text(text))
    except ValueError:
        raise ValueError("has an unclosed quotation mark") from None


def anything(text: str) -> Any:
    """The value of an option that the schema does not know: a switch, a number, or text."""
    if text.lower() in ("yes", "no", "true", "false"):
        return boolean(text)
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,19}", text) else text


PARSERS: dict[str, Callable[[str], Any]] = {
    parser.__name__: parser
    for parser in (
        *(integer, number, boolean, size, rate, size_or_share, duration, seconds, budget, latency),
        *(compression, components, shell_text, anything),
    )
}


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Expands `~`, `$NAME`, `${NAME}` and `${NAME:-default}`; `$$` is a dollar sign. Nothing else is special."""

    def replace(found: re.Match[str]) -> str:
        name, default = found[2] or found[3], found[4]
        if found[1]:
            return "$"
        if variables.get(name):
            return variables[name]
        if default is None:
            raise ValueError(f"uses ${name}, which is not set; set it, or write ${{{name}:-default}}")
        return expand(default, variables)

    if text.startswith("~"):
        home, slash, rest = text.partition("/")
        try:
            return str(Path(home).expanduser()) + slash + _VARIABLE.sub(replace, rest)
        except RuntimeError:
            raise ValueError(f"starts with {home}, which is nobody's home folder") from None
    return _VARIABLE.sub(replace, text)

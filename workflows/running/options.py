"""A point's parameters as words of sheaf's command line."""

from collections.abc import Iterable

from analysis.records.store import Json

from ..planning.workloads import ON_BY_DEFAULT


def flags(parameters: Json, names: Iterable[str]) -> list[str]:
    words = []
    for name in (name for name in dict.fromkeys(names) if name in parameters):
        flag, value = name if name.startswith("--") else f"--{name.replace('_', '-')}", parameters[name]
        if value is True:
            words.append(flag)
        elif value is False:
            words += [f"--no-{flag[2:]}"] if name in ON_BY_DEFAULT else []
        else:
            text = "none" if (name, value) == ("compression", 0) else str(value)
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words

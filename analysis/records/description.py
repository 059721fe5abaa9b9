"""sheaf's options, strategies and stores, as `sheaf describe` gives them. The harness lists none of them itself.

It reads the copy in data/, so that a sweep can be planned and redrawn where sheaf is not installed.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from .store import read_document


@dataclass(frozen=True)
class Option:
    key: str
    type: Literal["switch", "choice", "size", "integer", "seconds", "compression", "components", "text"]
    default: Any
    choices: list[str]  # All the words of a choice, or those that another type takes beside its numbers.
    least: float | None
    most: float | None
    for_files: bool
    for_stores: bool
    only_on: str | None  # The one kind of storage that has it.
    shapes_pages: bool  # It says what the data look like, wherever they are.
    affects_layout: bool  # A later read can notice it.
    sets_stripes: bool
    for_cache: bool
    may_be_tuned: bool  # A sweep has a parameter of its name, and the advice may hold it.

    def is_out_of_range(self, value: object) -> bool:
        if self.least is None or self.most is None or not isinstance(value, int | float):
            return False
        return not self.least <= value <= self.most


@dataclass(frozen=True)
class Strategy:
    name: str
    reserves: str
    writes: str
    records_travel: str
    one_process: bool
    needs_locks: bool
    has_one_writer: bool


@dataclass(frozen=True)
class StoreKind:
    scheme: str
    title: str
    form: str  # Of a dataset's URL, such as s3://BUCKET/NAME.
    is_folder: bool

    @property
    def place(self) -> list[str]:
        """The parts of a URL before the dataset's name, such as BUCKET."""
        parts = self.form.partition("://")[2].split("/")
        return parts[:-1] or parts

    @property
    def place_form(self) -> str:
        return f"{self.scheme}://{'/'.join(self.place)}"


_Row = TypeVar("_Row", Option, Strategy, StoreKind)
_CONTENT = read_document(Path(__file__).resolve().parents[2] / "data" / "description.json")


def _rows(kind: type[_Row], part: str) -> list[_Row]:
    return [kind(*(row[field.name] for field in fields(kind))) for row in _CONTENT[part]]


# The options that a sweep has parameters for, by key.
WRITING = {option.key: option for option in _rows(Option, "write_options") if option.may_be_tuned}
READING = {option.key: option for option in _rows(Option, "read_options") if option.may_be_tuned}
OPTIONS = WRITING | READING
STRATEGIES = {strategy.name: strategy for strategy in _rows(Strategy, "strategies")}
STORES = {store.scheme: store for store in _rows(StoreKind, "stores")}

# How a file is spread over the servers of Lustre or CephFS.
STRIPES = tuple(key for key, option in WRITING.items() if option.sets_stripes)
TRANSPORT_OPTIONS = tuple(key for key, option in READING.items() if not option.for_cache)
CACHE_OPTIONS = tuple(key for key, option in READING.items() if option.for_cache)
MAPPINGS = tuple(name for name in WRITING["mapping"].choices if name != "auto")
CACHE_KINDS = READING["cache_kind"].choices
LOCK_STRATEGIES = tuple(name for name, strategy in STRATEGIES.items() if strategy.needs_locks)
ONE_PROCESS_STRATEGIES = tuple(name for name, strategy in STRATEGIES.items() if strategy.one_process)
FOLDER_STORES = tuple(scheme for scheme, store in STORES.items() if store.is_folder)

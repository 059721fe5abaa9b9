"""The layout of a result folder. docs/results.md describes every file in it."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SCHEMA_VERSION = 1

Json = dict[str, Any]

_RECORD_KEYS = frozenset({"point", "repeat", "seconds", "bytes", "provenance"})


class ResultError(Exception):
    """A result folder cannot be used. The message names the cause and what to do."""


@dataclass(frozen=True)
class Point:
    """`labels` is what the experiment asks for. `parameters` is what runs, and with the site it makes the `id`."""

    id: str
    tool: str
    workload: str
    target: str
    labels: Json
    parameters: Json
    stand_ins: list[str] = field(default_factory=list)
    oversubscribed: bool = False
    not_run: str = ""

    @property
    def nodes(self) -> int:
        return int(self.parameters["nodes"])

    @property
    def ranks(self) -> int:
        return int(self.parameters["ranks"])

    @property
    def targets(self) -> list[str]:
        """The target, and that of the cache if there is one."""
        return list(dict.fromkeys([self.target, self.parameters.get("cache_target", self.target)]))

    @property
    def writers(self) -> int:
        return self.ranks * int(self.parameters["threads"])


def write_atomically(path: Path, text: str) -> None:
    """Leaves either the old file or the whole new one, also if the machine goes down."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_document(path: Path, content: Json) -> None:
    write_atomically(path, json.dumps({"schema_version": SCHEMA_VERSION, **content}, indent=1) + "\n")


def check_version(path: Path, version: object) -> None:
    if version != SCHEMA_VERSION:
        raise ResultError(f"{path} has schema_version {version}, and this release reads {SCHEMA_VERSION}")


def read_document(path: Path) -> Json:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ResultError(f"{path} is damaged ({error}); remove it and run the sweep again") from None
    check_version(path, content.get("schema_version") if isinstance(content, dict) else None)
    return dict(content)


def build_of(versions: Json) -> str:
    """Names the software behind a measurement. Records whose names differ are not comparable."""
    return ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))


def _read_record(path: Path) -> Json:
    record = read_document(path)
    if missing := _RECORD_KEYS - record.keys():
        raise ResultError(f"{path} lacks {', '.join(sorted(missing))}; remove it and run the sweep again")
    if not (isinstance(record["seconds"], int | float) and record["seconds"] > 0):
        raise ResultError(f"{path} has no positive run time; remove it and run the sweep again")
    return record


@dataclass(frozen=True)
class Store:
    """Records, manifests and problems all lie under `records/`, so that this folder is enough to redraw everything."""

    root: Path

    @property
    def records_dir(self) -> Path:
        return self.root / "records"

    def record_path(self, point: str, repeat: int) -> Path:
        return self.records_dir / point / f"{repeat:03}.json"

    def manifest_path(self, experiment: str) -> Path:
        return self.records_dir / f"{experiment}.manifest"

    def problem_path(self, point: str) -> Path:
        return self.records_dir / f"{point}.problem"

    def records_of(self, point: str) -> list[Json]:
        folder = self.records_dir / point
        return [_read_record(path) for path in sorted(folder.glob("[0-9]*.json"))]

    def records(self) -> Iterator[Json]:
        if self.records_dir.is_dir():
            for folder in sorted(self.records_dir.iterdir()):
                yield from self.records_of(folder.name)

    def manifests(self) -> list[Json]:
        return [read_document(path) for path in sorted(self.records_dir.glob("*.manifest"))]

    def require_manifests(self) -> list[Json]:
        if not (manifests := self.manifests()):
            raise ResultError(f"{self.root} holds no sweep (there is no records/*.manifest); name a sweep's outdir")
        return manifests

    def problems(self) -> dict[str, Json]:
        return {path.stem: read_document(path) for path in self.records_dir.glob("*.problem")}

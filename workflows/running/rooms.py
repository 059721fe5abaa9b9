"""A room is a name on a target that belongs to one sweep: a folder, or a prefix in an object store."""

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path

from analysis.records.description import FOLDER_STORES

from .. import services
from ..config.errors import SweepError
from ..config.site import Site, Target
from ..services import programs
from ..services.programs import Shell
from . import scratch

Command = list[str]
# The part of a room that is a cache. All others are datasets.
CACHE = "cache"


class Room(ABC):
    def __init__(self, site: Site, target: Target, name: str, parts: list[str]) -> None:
        self.site, self.target, self.name, self.parts = site, target, name, parts

    @property
    def addresses(self) -> list[str]:
        return [self.address(part) for part in self.parts]

    @property
    def local_paths(self) -> list[str]:
        """What a node's page cache may hold of the room. Empty if the data lie with a server."""
        return []

    @abstractmethod
    def address(self, part: str) -> str:
        """What sheaf calls `part`."""

    def put(self, part: str, writing_to: Callable[[str], Command], spare: Path) -> list[Command]:
        """The commands that make `part`. `spare` is a folder for a file on its way."""
        return [writing_to(self.address(part))]

    def make(self, shell: Shell) -> None:  # noqa: B027
        """A store needs nothing."""

    @abstractmethod
    def remove(self, shell: Shell) -> None:
        """Also if only some of it, or nothing, is there."""

    def is_there(self) -> bool:
        """False if the room is known to be gone."""
        return True

    @contextlib.contextmanager
    def served(self) -> Iterator[list[str]]:
        """Yields the addresses that a measurement reads the parts from."""
        yield self.addresses


class _Folder(Room):
    @property
    def folder(self) -> Path:
        return Path(self.target.path, self.name)

    @property
    def local_paths(self) -> list[str]:
        return [str(self.folder)]

    def address(self, part: str) -> str:
        if self.target.kind in FOLDER_STORES:
            return f"{self.target.kind}://{self.folder / part}"
        return str(self.folder / (part if part == CACHE else f"{part}.root"))

    def make(self, shell: Shell) -> None:
        scratch.make(self.folder)

    def remove(self, shell: Shell) -> None:
        scratch.remove(self.folder)

    def is_there(self) -> bool:
        return all(Path(address.removeprefix(f"{self.target.kind}://")).exists() for address in self.addresses)


class _ServedFolder(_Folder):
    @contextlib.contextmanager
    def served(self) -> Iterator[list[str]]:
        with services.origin(self.folder, self.target.latency, self.site.programs["xrootd"]) as url:
            yield [f"{url}/{Path(address).name}" for address in self.addresses]


class _Store(Room):
    def address(self, part: str) -> str:
        return f"{self.target.url}/{self.name}-{part}"

    def remove(self, shell: Shell) -> None:
        for part in self.parts:
            verb = ["cache", "clear"] if part == CACHE else ["store", "remove", "--force"]
            shell.run([*programs.program(self.site, "sheaf"), *verb, self.address(part)], f"sheaf {verb[0]} {verb[1]}")


class _Server(Room):
    def address(self, part: str) -> str:
        return f"{self.target.url}{'' if self.target.url.endswith('/') else '/'}{self.name}-{part}.root"

    def put(self, part: str, writing_to: Callable[[str], Command], spare: Path) -> list[Command]:
        file = spare / "upload.root"
        start, name = xrdcp(self.site, file)
        return [writing_to(str(file)), [*start, "--force", name, self.address(part)]]

    def remove(self, shell: Shell) -> None:
        for address in self.addresses:
            try:
                shell.run(xrdfs(self.site, "rm", address), "xrdfs rm")
            except SweepError as error:
                if "[3011]" not in str(error):  # XRootD's number for a file that is not there.
                    raise

    @contextlib.contextmanager
    def served(self) -> Iterator[list[str]]:
        if not self.target.latency:
            yield self.addresses
            return
        with services.delayed(self.target.url, self.target.latency) as near:
            yield [address.replace(self.target.url, near, 1) for address in self.addresses]


def xrdcp(site: Site, file: Path) -> tuple[Command, str]:
    """The first words of a copy, and its name for `file`. It would end that file's own path at a question mark."""
    return ["env", "-C", str(file.parent), *programs.program(site, "xrdcp"), "--nopbar"], f"/proc/self/cwd/{file.name}"


def xrdfs(site: Site, verb: str, url: str) -> Command:
    server, path = re.split("(?<!:)/(?=/)", url, maxsplit=1)
    return [*programs.program(site, "xrdfs"), server, verb, path]


def room(site: Site, target: Target, name: str, parts: list[str]) -> Room:
    if target.kind == "xrootd":
        return (_ServedFolder if target.path else _Server)(site, target, name, parts)
    return (_Folder if target.path else _Store)(site, target, name, parts)

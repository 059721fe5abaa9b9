"""The folders that measurements write in, and the locks that keep measurements apart."""

import contextlib
import fcntl
import math
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ..config.errors import NoAnswerError, SweepError
from ..config.site import Target
from ..planning.points import digest

_MARK = ".made-by-sheaf-sweep"


def name_of(outdir: Path) -> str:
    """Each result folder has its own places on a target, so the next run finds what a killed one left."""
    return f"sheaf-scratch-{digest(str(outdir))[:10]}"


def folder_of(target: Target, outdir: Path) -> Path | None:
    return target.folder and target.folder / name_of(outdir)


def exchange_of(outdir: Path) -> Path:
    """Where commands leave their JSON: off the measured folder, and seen by all nodes."""
    return outdir / "jobs" / "exchange"


def _remove(folder: Path) -> None:
    if folder.is_symlink() or (any(folder.iterdir()) and not (folder / _MARK).exists()):
        raise SweepError(f"{folder} exists and was not made by a sweep; move it away")
    # The mark goes last, so that an interrupted removal can be finished.
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != _MARK:
            entry.unlink()
    (folder / _MARK).unlink(missing_ok=True)
    folder.rmdir()


def remove(folder: Path) -> None:
    """Does nothing if `folder` is not there. It never removes a folder that `make` did not make."""
    if folder.exists():
        _remove(folder)
        # Freeing the blocks is work for the file system, and belongs to this measurement rather than the next.
        with contextlib.suppress(OSError), _opened(folder.parent, os.O_RDONLY) as parent:
            os.fsync(parent)


def make(folder: Path) -> None:
    """Makes `folder`, empty and closed to other users: it may come to hold copies of private inputs."""
    remove(folder)
    folder.mkdir(0o700)
    (folder / _MARK).touch()


@contextlib.contextmanager
def temporary(folder: Path | None) -> Iterator[None]:
    if folder is None:
        yield
        return
    make(folder)
    try:
        yield
    finally:
        remove(folder)


@contextlib.contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    """False if another process has the lock. A file system without locks gives True: jobs are also chained."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass
    return True


def is_locked(descriptor: int) -> bool:
    """By another process. It needs no right to write, and keeps nothing."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    _unlock(descriptor)
    return False


def _unlock(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


@contextlib.contextmanager
def _locked(folder: Path, deadline: float) -> Iterator[int]:
    """Locks a file that exists only meanwhile. On Lustre, a lock on the folder itself would not leave the node."""
    path = folder / f".sheaf-measuring-{os.getuid()}.lock"
    while True:
        with _opened(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW) as lock:
            if not try_lock(lock):
                print(f"waiting for another measurement, which holds {path}", file=sys.stderr, flush=True)
                while math.isfinite(deadline) and not try_lock(lock):
                    if time.monotonic() > deadline:
                        raise NoAnswerError(f"another measurement still holds {path}")
                    time.sleep(0.1)
                with contextlib.suppress(OSError):
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_at(lock, path):  # Its last holder has removed it.
                continue
            try:
                yield lock
            finally:
                path.unlink(missing_ok=True)
                # Closing alone would leave the lock with any daemon that a command has left behind.
                _unlock(lock)
            return


@contextlib.contextmanager
def exclusive(target: Target | None = None, deadline: float = math.inf) -> Iterator[list[int]]:
    """Waits until no other sweep of this user measures on this node or in the target's folder. Yields the locks."""
    folders = [Path(tempfile.gettempdir())]
    if target and target.folder:
        if not target.folder.is_dir():
            raise SweepError(f"the folder {target.folder} of target {target.name} does not exist; create it")
        if not target.folder.samefile(folders[0]):
            folders.append(target.folder)
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(_locked(folder, deadline)) for folder in folders]

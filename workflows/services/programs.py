"""Builds command lines for a site and runs them."""

import contextlib
import csv
import io
import math
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import psutil

from analysis.records.store import Json, ResultError, read_document

from ..config import credentials, values
from ..config.errors import CommandError, NoAnswerError, SweepError
from ..config.site import PLACEHOLDER, Site

_QUERY_SECONDS = 300
_GRACE_SECONDS = 5
# Every user of a machine sees a command line, so a site's setup reaches Bash in a variable.
_SCRIPT = "SHEAF_SETUP"
_BASH = ["bash", "-ec", f'eval "unset {_SCRIPT}; ${_SCRIPT}"', "setup"]


def cpus_per_rank(site: Site, ranks_per_node: int) -> int:
    """Whole cores, or one thread. Slurm rounds a part of a core up, and then waits for cores that the node lacks."""
    return max(1, site.cores // ranks_per_node * site.threads_per_core)


def launcher(site: Site, nodes: int, ranks: int, threads: int = 1) -> list[str]:
    """Empty for a single process on a site that is this machine: it starts faster alone."""
    if ranks == 1 and site.nodes == 1 and site.scheduler["kind"] == "none":
        return []
    per_node = ranks // nodes
    shape = {"nodes": nodes, "ranks": ranks, "threads": threads, "ranks_per_node": per_node}
    shape["cpus_per_rank"] = cpus_per_rank(site, per_node)
    return [PLACEHOLDER.sub(lambda found: str(shape[found[1]]), word) for word in site.launcher]


def _mount(place: str) -> str:
    """Apptainer reads this option as CSV, so unlike --bind it can name a path with a comma or colon."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(["type=bind", f"src={place}", f"dst={place}"])
    return f"--mount={line.getvalue()}"


def _wrapper(site: Site) -> list[str]:
    """The launcher stays outside the image, and its variables must reach the ranks: no --cleanenv."""
    if not site.image:
        return site.wrapper
    if "://" not in site.image and not Path(site.image).exists():
        raise SweepError(f"site {site.name}: environment.image: {site.image} does not exist")
    # A node's own disk is missing on the login node, and the preflight reports a target that is missing in a job.
    places = [place for place in dict.fromkeys([tempfile.gettempdir(), *site.mounts]) if Path(place).exists()]
    return [*site.wrapper, "apptainer", "--quiet", "exec", *map(_mount, sorted(places)), site.image]


def program(site: Site, tool: str) -> list[str]:
    return [*_wrapper(site), site.programs[tool]]


def simulation(site: Site) -> list[str]:
    return program(site, "simulate") if "simulate" in site.programs else [*program(site, "sheaf"), "simulate"]


@cache
def _spack_activation(name: str, setup: tuple[str, ...], variables: tuple[tuple[str, str], ...]) -> str:
    """Spack takes seconds to answer, so it is asked once and not before each command of a job."""
    script = "\n".join(["exec 3>&1 >&2", *setup, 'spack env activate --sh "$1" >&3'])
    done = subprocess.run(
        [*_BASH, name],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=dict(variables) | {_SCRIPT: script},
    )
    if done.returncode:
        hint = "; source Spack's setup-env.sh under environment.setup" * (done.returncode == 127)
        printed = credentials.masked(done.stderr.encode(), dict(variables), setup).decode()
        raise SweepError(f"the Spack environment {name} cannot be activated{_cause(printed)}{hint}")
    return done.stdout


def _preamble(site: Site) -> list[str]:
    if not site.spack:
        return site.setup
    return [*site.setup, _spack_activation(site.spack, tuple(site.setup), tuple(_environment(site).items()))]


def _environment(site: Site) -> dict[str, str]:
    environment = dict(os.environ)
    if site.image:
        # Slurm gives Open MPI a folder under the site's TmpFS. Where a container cannot see that, the ranks crash.
        environment.setdefault("SLURM_PMIX_TMPDIR", "/dev/shm")
    for name, text in site.variables.items():
        try:
            environment[name] = values.expand(text, environment)
        except ValueError as error:
            raise SweepError(f"site {site.name}: environment.variables.{name} {error}") from None
    return environment | {"SHEAF_FOLDER_SETTINGS": "off"}  # What runs is what the command says.


def _stop(child: subprocess.Popen[bytes]) -> None:
    """Ends `child` and what it started. A launcher gets time to end its remote ranks."""
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
        child.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    # A process that waits for a dead file system may outlive SIGKILL.
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE_SECONDS)


def _cause(output: str) -> str:
    """The line that most likely says what went wrong; launchers bury it in their own."""
    lines = [line.strip() for line in output.splitlines() if line.strip(" -\t")]
    own = [line for line in lines if line.startswith(("sheaf", "fio:", "ERROR", "ior ERROR"))]
    own.sort(key=lambda line: "warning" in line[:30].lower())
    # sheaf's own line may hold two long paths before it says what to do.
    return f": {own[0][:2000] if own else lines[0][:300]}" if lines else ""


@dataclass(frozen=True)
class Started:
    child: subprocess.Popen[bytes]
    log: Path
    offset: int  # Of its output in the log.
    mask: Callable[[bytes], bytes]

    def _logged(self) -> bytes:
        with self.log.open("rb") as log:
            log.seek(self.offset)
            return log.read()

    def mask_log(self) -> None:
        """In place, as another command may be adding to the log. A shell repeats a line that it cannot parse."""
        if (masked := self.mask(logged := self._logged())) != logged:
            with self.log.open("r+b") as log:
                log.seek(self.offset)
                log.write(masked)

    def output(self, what: str) -> str:
        """What it has printed. Raises CommandError, naming `what`, if it has ended with another status than 0."""
        status = self.child.poll()
        printed = self._logged()
        if status:
            ending = f"ended with status {status}" if status > 0 else f"was killed by signal {-status}"
            shown = self.mask(printed).decode(errors="replace")
            raise CommandError(f"{what} {ending}{_cause(shown)}", shown)
        return printed.decode(errors="replace")


@dataclass(frozen=True)
class Shell:
    """Runs commands in a site's environment and appends them, with their output, to `log`."""

    site: Site
    log: Path
    timeout: float = _QUERY_SECONDS
    # Children inherit these descriptors, so that a command that outlives a killed job still holds its locks.
    locks: Sequence[int] = ()
    timeout_hint: str = "the site's timeout sets this"
    deadline: float = math.inf  # For all its commands together, on the monotonic clock.

    @contextlib.contextmanager
    def started(self, command: Sequence[str], cwd: Path | None = None) -> Iterator[Started]:
        """What still runs at the end of the block is stopped."""
        words, environment = list(command), _environment(self.site)
        mask = partial(credentials.masked, variables=environment, script=self.site.setup)
        if preamble := _preamble(self.site):
            words, environment[_SCRIPT] = [*_BASH, *words], "\n".join([*preamble, 'exec "$@"'])
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab", buffering=0) as log:
            log.write(mask(os.fsencode(f"$ {shlex.join(command)}\n")))
            start = log.tell()
            try:
                child = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=cwd,
                    env=environment,
                    pass_fds=self.locks,
                )
            except OSError as error:
                raise SweepError(f"cannot start {words[0]}: {error.strerror}") from None
            started = Started(child, self.log, start, mask)
            try:
                yield started
            finally:
                if child.poll() is None:
                    _stop(child)
                started.mask_log()

    def run(self, command: Sequence[str], what: str, cwd: Path | None = None) -> str:
        """Returns what `command` printed. Raises SweepError, naming `what`, unless it ends with status 0 in time."""
        with self.started(command, cwd) as started:
            # Popen's own wait with a timeout polls, and would notice the end up to 50 ms late.
            waiting = threading.Thread(target=started.child.wait, daemon=True)
            waiting.start()
            seconds = max(0.0, min(self.timeout, self.deadline - time.monotonic(), threading.TIMEOUT_MAX))
            waiting.join(seconds)
            if waiting.is_alive():
                raise NoAnswerError(f"{what} was stopped after {seconds:.0f} s; {self.timeout_hint}")
        return started.output(what)

    def record(self, command: Sequence[str], what: str, path: Path) -> Json:
        """Runs a `sheaf` command that writes its record to `path`, and returns the record."""
        path.unlink(missing_ok=True)
        self.run(command, what)
        try:
            return read_document(path)
        except FileNotFoundError:
            raise SweepError(f"{what} wrote no record; is the outdir on a file system that all nodes share?") from None
        except ResultError as error:
            raise SweepError(f"{what}: {error}") from None


def is_installed(site: Site, tool: str) -> bool:
    if not (site.setup or site.wrapper or site.spack or site.image or "PATH" in site.variables):
        return shutil.which(site.programs[tool]) is not None
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(site, Path(folder, "log"))
        # A broken set-up is an error, not a missing tool.
        shell.run([*_wrapper(site), "true"], f"the environment of site {site.name}")
        try:
            shell.run([*_wrapper(site), "sh", "-c", 'command -v "$0"', site.programs[tool]], tool)
        except SweepError:
            return False
    return True


def sheaf_versions(site: Site) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "version.json")
        command = [*program(site, "sheaf"), "--version", "--json", str(path)]
        _preamble(site)  # Its failure needs no advice about the command.
        try:
            return dict(Shell(site, Path(folder, "log")).record(command, "sheaf --version", path)["versions"])
        except SweepError as error:
            raise SweepError(f"{error}. Put sheaf on PATH, or name the command under 'programs' in the site") from None

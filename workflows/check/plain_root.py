"""The check that unmodified ROOT reads what the others wrote. ROOT starts once for all the files."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from analysis.records.text import counted

from ..config.errors import SweepError
from ..services import programs
from .promises import BrokenPromiseError
from .results import NOT_TRIED, Finding, passed
from .trial import Sample, Trial

_MACRO = Path(__file__).with_suffix(".C")


def _readable(trial: Trial, sample: Sample, link: Path) -> str:
    """A name without the characters that ROOT or the macro would take apart."""
    if trial.family == "server":
        return quote(sample.address, safe=":/@[]")
    if trial.family == "store":
        trial.caller.alone("copy", sample.address, "-o", str(link))
    else:
        link.symlink_to(sample.address)
    return link.name


def _samples(trial: Trial) -> list[Sample]:
    if trial.samples:
        return trial.samples
    address, events = trial.origin(), trial.origin_events
    assert events
    return [Sample("origin", address, events, events.total, events.each)]


def read_with_root(trial: Trial) -> Finding:
    if trial.is_read_only:
        return Finding(NOT_TRIED, "the right values of this file are unknown", "name a root:// folder to upload to")
    caller = trial.caller
    site = replace(caller.shell.site, programs={"root": trial.root_program})
    if not programs.is_installed(site, "root"):
        return Finding(NOT_TRIED, "ROOT's command is not found", "put root on PATH, or name it with --root")
    folder = caller.private / f"root-{trial.name}"
    folder.mkdir()
    shutil.copy(_MACRO, folder)
    samples = {_readable(trial, sample, folder / f"{sample.check}.root"): sample for sample in _samples(trial)}
    lines = [f"{name} ../{caller.reference(s.events).name} {s.events.each} {s.stride}\n" for name, s in samples.items()]
    (folder / "samples.txt").write_text("".join(lines))
    trial.evict()
    # Without the user's logon macro, and without the plugin that `sheaf env` puts under ROOT.
    command = ["env", "-u", "ROOTENV_USER_PATH", *programs.program(site, "root"), "-l", "-b", "-n", "-q", _MACRO.name]
    printed = caller.shell.run(command, "ROOT", cwd=folder)
    if not (ending := re.search(r"^(with|without) sheaf (\S+)", printed, re.MULTILINE)):
        raise SweepError(f"ROOT did not run its macro: {' '.join(printed.split())[:300]}")
    if ending[1] == "with":
        return Finding(NOT_TRIED, "this ROOT loads sheaf's library", "take it out of LD_PRELOAD and .rootrc")
    total = 0
    for name, sample in samples.items():
        if unreadable := re.search(rf"^unreadable {re.escape(name)} (.*)", printed, re.MULTILINE):
            raise SweepError(f"ROOT cannot read the file of {sample.check}: {unreadable[1]}")
        found = re.search(rf"^compared {re.escape(name)} (\d+) (\d+) (\d+)", printed, re.MULTILINE)
        entries, compared, wrong = map(int, found.groups()) if found else (0, 0, 0)
        if entries != sample.entries:
            raise BrokenPromiseError(f"ROOT finds {entries} of the {sample.entries} entries of {sample.check}")
        is_whole = sample.stride == sample.events.each
        if wrong := wrong or (entries - compared if is_whole else 0):
            raise BrokenPromiseError(f"{wrong} entries of {sample.check} differ from those of ROOT's own writer")
        total += compared
    files = counted(len(samples), "file") + " copied from the store" * (trial.family == "store")
    return passed(f"ROOT {ending[2]} read {files} without sheaf; {total:,} entries equal those of its own writer")

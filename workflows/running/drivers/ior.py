"""IOR: what the same ranks can write to one shared file, or to a file each, with the sync inside the time."""

import re
import zlib

from ...config.documents import Json
from ...config.errors import CommandError, SweepError
from ...services import programs
from ...services.programs import Shell
from .base import CeilingDriver, Outcome

# IOR 3 lacks the first, and in 4.0 the second compresses a thousand times.
_PATTERNS = ("random", "incompressible")
# IOR only warns of a failed sync, and IOR 4 also of a failed write, before it stops without the reason.
_FAILED_CALL = re.compile(r"WARNING: (\w+)\(.*?\) failed[,:]? ?(.*)")


def _refuse_failed_calls(printed: str) -> None:
    if failed := _FAILED_CALL.search(printed):
        raise SweepError(f"IOR's {failed[1]} failed: {failed[2] or 'it gives no reason'}")


class Ior(CeilingDriver):
    pattern = _PATTERNS[0]

    def prepare(self, shell: Shell) -> None:
        """Finds the option under which this IOR writes what a compressing file system cannot shrink, as fio does."""
        start = [*programs.launcher(self.site, 1, 1), *programs.program(self.site, "ior")]
        for pattern in _PATTERNS:
            shell.run(
                [*start, "-w", "-k", "-l", pattern, "-t", "64k", "-b", "64k", "-o", "trial"], "ior", self.exchange
            )
            data = (self.exchange / "trial").read_bytes()
            if len(zlib.compress(data)) > 0.95 * len(data):
                self.pattern = pattern
                return
        raise SweepError("this IOR writes only data that compress, which would flatter a file system that does so")

    def run(self, shell: Shell) -> str:
        try:
            printed = super().run(shell)
        except CommandError as error:
            _refuse_failed_calls(error.printed)
            raise
        _refuse_failed_calls(printed)
        return printed

    def command(self) -> list[str]:
        ran = self.parameters
        block = str(ran["block_size"])
        # Segments of one block interleave the ranks in the file, as clusters do.
        command = [*self.launched("ior"), "-a", "POSIX", "-w", "-e", "-t", block, "-b", block, "-s", str(self.blocks)]
        command += ["-l", self.pattern]
        if "seconds" in ran:
            command += ["-D", str(ran["seconds"])]
        if ran["mode"] == "file-per-process":
            command.append("-F")
        if ran["direct_io"]:
            command.append("--posix.odirect")
        return [*command, "-o", "ior.data", "-O", "summaryFormat=JSON", "-O", f"summaryFile={self.REPORT}"]

    def parse(self, report: Json) -> Outcome:
        (summary,) = (entry for entry in report["summary"] if entry["operation"] == "write")
        if summary["numTasks"] != self.point.ranks:
            raise SweepError(
                f"IOR saw {summary['numTasks']} rank(s) instead of {self.point.ranks}; was it built with another MPI?"
            )
        size = summary["numTasks"] * summary["segmentCount"] * summary["blockSize"]
        if "seconds" in self.parameters:
            size = min(size, round(summary["xsizeMiB"] * 2**20))
        return Outcome(size / (summary["bwMeanMIB"] * 2**20), size, {"ior": report["Version"]}, summary)

"""IOR: what the same ranks can write to one shared file, or to a file each, with the sync inside the time."""

from ...config.documents import Json
from ...errors import SweepError
from .base import CeilingDriver, Outcome


class Ior(CeilingDriver):
    def command(self) -> list[str]:
        ran = self.parameters
        block = str(ran["block_size"])
        # Segments of one block interleave the ranks in the file, as clusters do.
        command = [*self.launched("ior"), "-a", "POSIX", "-w", "-e", "-t", block, "-b", block, "-s", str(ran["blocks"])]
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
        return Outcome(size / (summary["bwMeanMIB"] * 2**20), size, {"ior": report["Version"]}, summary)

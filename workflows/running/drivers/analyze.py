"""`sheaf analyze`, which starts its own workers: a point's ranks are Dask workers, and no launcher is used."""

from ...config.documents import Json
from ...config.errors import SweepError
from ...planning.points import digest
from ...planning.samples import SAMPLES
from ...services import programs
from ...services.programs import Shell
from .sheaf import Sheaf


class Analyze(Sheaf):
    def start(self) -> list[str]:
        return [*programs.program(self.site, "sheaf"), "analyze", SAMPLES[self.parameters["input"]].analysis]

    def operands(self) -> list[str]:
        if "dask" not in self.parameters:
            return self.inputs
        mode = "dask-ssh" if self.point.nodes > 1 else "dask-local"
        return [*self.inputs, "--mode", mode, "--workers", str(self.point.ranks // self.point.nodes)]

    def page_bytes(self, result: Json) -> int:
        """The analysis counts all that it fetches, metadata too, so this is what `sheaf read` found for its columns."""
        return int(self.reference["source_bytes"])

    def missed_bytes(self, result: Json) -> int:
        return max(0, self.page_bytes(result) - int(result["cache_bytes"]))

    def check_world(self, result: Json) -> None:
        found = (result["workers"], result["hosts"])
        if "dask" in self.parameters and found != (self.point.ranks, self.point.nodes):
            raise SweepError(
                f"the analysis had {found[0]} worker(s) on {found[1]} node(s) "
                f"instead of {self.point.ranks} on {self.point.nodes}"
            )

    def run(self, shell: Shell) -> Json:
        result = super().run(shell)
        if self.input:
            counts = digest(result["histogram"]["counts"])
            self.preparation.agree(self.input, f"hash of the histogram of {len(self.inputs)} files", counts)
        return result

"""`sheaf simulate`, or the command that a site names in its place. Its input is what the step before wrote."""

from ...config.documents import Json
from ...services import programs
from ...services.programs import Shell
from ..options import flags
from .sheaf import Sheaf


class Simulate(Sheaf):
    def run(self, shell: Shell) -> Json:
        """The record keeps the versions of a site's own command beside those of the sheaf that verifies."""
        result = super().run(shell)
        if "simulate" not in self.site.programs:
            return result
        return result | {"own_versions": result.get("versions"), "versions": programs.sheaf_versions(self.site)}

    def start(self) -> list[str]:
        shape = (self.point.nodes, self.point.ranks, self.parameters["threads"])
        return [*programs.launcher(self.site, *shape), *programs.simulation(self.site)]

    def operands(self) -> list[str]:
        source = ["--input", *self.inputs] if self.inputs else []
        return [*flags(self.parameters, ["steps", "each_rank"]), *source]

    def entries(self, result: Json) -> int:
        return int(result["settings"]["events"])

    def expected_entries(self) -> int | None:
        return int(self.parameters["entries"]) * (self.point.ranks if "each_rank" in self.parameters else 1)

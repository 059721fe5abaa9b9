"""`sheaf skim`, whose output has fewer entries than its input."""

from ...config.documents import Json
from ...services.programs import Shell
from .sheaf import Sheaf


class Skim(Sheaf):
    def operands(self) -> list[str]:
        count = self.parameters.get("partitions")
        named = [f"p{index % count}={path}" for index, path in enumerate(self.inputs)] if count else self.inputs
        return [*named, "--mode", self.parameters.get("skim_mode", "parallel")]

    def entries(self, result: Json) -> int:
        return int(result["settings"]["input_entries"])

    def run(self, shell: Shell) -> Json:
        result = super().run(shell)
        if self.input:
            self.preparation.agree(self.input, f"entries kept of {len(self.inputs)} files", result["entries"])
        return result

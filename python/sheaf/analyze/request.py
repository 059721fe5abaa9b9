"""What the command line asked for, as the command `sheaf` hands it over."""

from dataclasses import dataclass
from typing import Any

import sheaf
from sheaf.analyze.analyses import ANALYSES


@dataclass(frozen=True)
class Request:
    analysis: str
    inputs: list[str]
    repeat: int
    baseline: str | None
    reading: dict[str, Any]
    """The read options that were given."""
    read_settings: dict[str, Any]
    """All of them, for the record."""
    mode: str
    threads: int
    workers: int | None
    tasks: int | None
    pin: str
    hosts: list[str]
    nodes: int | None
    scheduler: str
    listen: str
    ssh: str
    remote_python: str
    timeout: int
    output: str
    json: str
    versions: dict[str, str]

    def data_frame(self, inputs: list[str], **distribution: Any) -> Any:
        """Through sheaf, unless ROOT's own reading is to be measured."""
        dataset = ANALYSES[self.analysis].dataset
        if self.baseline is None:
            return sheaf.data_frame(dataset, inputs, **distribution, **self.reading)
        import ROOT

        return ROOT.RDataFrame(dataset, inputs, **distribution)

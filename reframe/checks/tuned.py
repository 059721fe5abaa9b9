"""The settings that `sheaf-sweep tune --install` has left on a target still beat the defaults."""

from reframe.core.builtins import parameter

from workflows.config.errors import SweepError
from workflows.nightly import installed
from workflows.nightly.bases import Step, register, tonight


class Tuned(Step):
    descr = "Measures the installed settings and the defaults in turns"
    step = "tuned"
    target = parameter(list(tonight().points["tuned"]))

    def judge(self) -> None:
        super().judge()
        night = tonight()
        points = [point for point in night.points["tuned"][self.target] if not point.not_run]
        complaints = [
            installed.complaint(point, night.records("tuned", point), night.records("tuned", defaults))
            for defaults, point in zip(points[::2], points[1::2], strict=True)
        ]
        if any(complaints):
            raise SweepError(". ".join(filter(None, complaints)))


register(Tuned, list(tonight().points["tuned"]))

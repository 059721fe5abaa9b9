"""sheaf's writer keeps its lead over ROOT's own, in files that are no larger."""

from reframe.core.builtins import parameter

from workflows.config.errors import SweepError
from workflows.nightly.bases import Step, Verdict, register, tonight

# The variants of the experiment sheaf-speed, each with the one of ROOT's that writes the same.
RIVALS = {
    "entries": ("entries 505", "ROOT 505"),
    "batches": ("batches 505", "ROOT 505"),
    "uncompressed": ("batches uncompressed", "ROOT uncompressed"),
}


class SpeedJob(Step):
    descr = "Measures sheaf's writer and ROOT's in turns"
    step = "speed"
    target = parameter(tonight().plan.discarding)


class Speed(Verdict):
    descr = "sheaf's entry rate as a share of ROOT's"
    target = parameter(tonight().plan.discarding)
    case = parameter(list(RIVALS))
    follows = SpeedJob
    subject_parameter = "case"

    def judge(self) -> None:
        night = tonight()
        points = {point.labels["variant"]: point for point in night.points["speed"][self.target]}
        ours, roots = (points[variant] for variant in RIVALS[self.case])
        size, their_size = (night.records("speed", point)[0]["bytes"] for point in (ours, roots))
        if ours.parameters["compression"] and size > their_size:
            raise SweepError(f"sheaf's pages take {size} bytes, and ROOT's {their_size}")
        self.report(self.case, "share_of_root", night.entry_rate(ours).share_of(night.entry_rate(roots)))


register(SpeedJob, tonight().plan.discarding)
register(Speed, tonight().plan.discarding)

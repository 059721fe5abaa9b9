"""Every strategy writes a correct file on every target."""

from reframe.core.builtins import parameter

from workflows.nightly.bases import Step, Verdict, register, tonight


class CorrectnessJob(Step):
    descr = "Writes with each strategy, buffered and direct, and reads each file back"
    step = "correctness"
    target = parameter(tonight().plan.targets)


class Correctness(Verdict):
    descr = "The file verifies, and holds the values that ROOT's own writer stores"
    target = parameter(tonight().plan.targets)
    strategy = parameter(tonight().plan.strategies)
    follows = CorrectnessJob

    def judge(self) -> None:
        night = tonight()
        points = [p for p in night.points["correctness"][self.target] if p.labels["strategy"] == self.strategy]
        night.completed("correctness", points)


register(CorrectnessJob, tonight().plan.targets)
register(Correctness, tonight().plan.targets)

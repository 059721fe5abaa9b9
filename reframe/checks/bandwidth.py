"""Each target's ceilings, and each strategy's or mapping's bandwidth, meet the site's references."""

import contextlib

from reframe.core.builtins import parameter

from analysis.records.description import MAPPINGS
from workflows.config.errors import SweepError
from workflows.nightly.bases import Step, Verdict, register, tonight

# The mode of each tool that does what sheaf does here.
MATCHING_MODES = {"fio": "buffered", "ior": "shared-file"}


class BandwidthJob(Step):
    descr = "Measures the strategies or mappings, fio and IOR in turns"
    step = "bandwidth"
    target = parameter([*tonight().plan.targets, *tonight().plan.stores])


class FromBandwidthJob(Verdict):
    follows = BandwidthJob


class Ceiling(FromBandwidthJob):
    descr = "What the storage takes without sheaf"
    target = parameter(tonight().plan.file_systems)
    tool = parameter(list(MATCHING_MODES))
    subject_parameter = "tool"

    def judge(self) -> None:
        night = tonight()
        points = [point for point in night.points["bandwidth"][self.target] if point.tool == self.tool]
        for point in night.completed("bandwidth", points):
            self.report(self.tool, point.labels["mode"], night.bandwidth(point))


class Bandwidth(FromBandwidthJob):
    descr = "A strategy's bandwidth, as a value and as a share of each ceiling"
    target = parameter(tonight().plan.targets)
    strategy = parameter(tonight().plan.strategies)
    subject_parameter = "strategy"

    def judge(self) -> None:
        night = tonight()
        points = night.points["bandwidth"][self.target]
        (own,) = (point for point in points if point.labels.get("strategy") == self.strategy)
        value = night.bandwidth(own)
        self.report(self.strategy, "bandwidth", value)
        for ceiling in points:
            matching = ceiling.tool != "sheaf" and ceiling.labels["mode"] == MATCHING_MODES[ceiling.tool]
            if matching and (ceiling.tool == "fio" or ceiling.writers == own.writers):
                with contextlib.suppress(SweepError):  # The ceiling's own check reports it.
                    self.report(self.strategy, f"share_of_{ceiling.tool}", value.share_of(night.bandwidth(ceiling)))


class StoreBandwidth(FromBandwidthJob):
    descr = "A mapping's bandwidth in an object store"
    target = parameter(tonight().plan.stores)
    mapping = parameter(MAPPINGS)
    subject_parameter = "mapping"

    def judge(self) -> None:
        night = tonight()
        (point,) = (p for p in night.points["bandwidth"][self.target] if p.labels.get("mapping") == self.mapping)
        self.report(self.mapping, "bandwidth", night.bandwidth(point))


class ReadBandwidth(FromBandwidthJob):
    descr = "The bandwidth of all ranks reading one dataset"
    target = parameter([*tonight().plan.file_systems, *tonight().plan.stores])
    workload = "read"
    subject_parameter = "workload"

    def judge(self) -> None:
        night = tonight()
        (point,) = (point for point in night.points["bandwidth"][self.target] if point.workload == self.workload)
        self.report(self.workload, "bandwidth", night.bandwidth(point))


register(ReadBandwidth, [*tonight().plan.file_systems, *tonight().plan.stores])
register(BandwidthJob, [*tonight().plan.targets, *tonight().plan.stores])
register(Ceiling, tonight().plan.file_systems)
register(Bandwidth, tonight().plan.targets)
register(StoreBandwidth, tonight().plan.stores)

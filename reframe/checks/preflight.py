"""A target is what the site file says, and offers what the strategies rely on."""

from reframe.core.builtins import parameter

from workflows.nightly.bases import Step, register, tonight


class Preflight(Step):
    descr = "One MPI world, the kind of file system, its stripe layout, and locks that every rank sees"
    step = "preflight"
    target = parameter(tonight().plan.targets)


register(Preflight, tonight().plan.targets)

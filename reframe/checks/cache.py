"""A cache serves what its origin holds, and nothing older."""

from reframe.core.builtins import parameter

from workflows.nightly.bases import RoundTrip, register, tonight


class Cache(RoundTrip):
    descr = "Each kind of cache is filled, serves a read alone, notices a replaced origin, and is cleared"
    step = "cache"
    target = parameter(tonight().plan.cached)


register(Cache, tonight().plan.cached)

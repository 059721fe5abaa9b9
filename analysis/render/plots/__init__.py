"""The kinds of figure. Each draws an experiment's measurements into the area that it is given."""

from .bars import Bars
from .base import Plot, unit_of
from .lines import Lines
from .trace import Trace

__all__ = ["PLOTS", "Plot", "unit_of"]

PLOTS: dict[str, type[Plot]] = {"lines": Lines, "bars": Bars, "trace": Trace}

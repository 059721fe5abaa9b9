"""One driver for each program that is measured."""

from .base import Driver, Setting
from .fio import Fio
from .ior import Ior
from .sheaf import Sheaf

__all__ = ["DRIVERS", "Driver", "Setting"]

DRIVERS: dict[str, type[Driver]] = {"sheaf": Sheaf, "fio": Fio, "ior": Ior}

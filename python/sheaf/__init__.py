"""sheaf for PyROOT: ordinary readers and data frames on any path or URL, with an optional cache."""

from sheaf.library import SheafError
from sheaf.reading import Traffic, data_frame, open_reader, route, traffic

__all__ = ["SheafError", "Traffic", "data_frame", "open_reader", "route", "traffic"]

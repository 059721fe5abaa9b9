"""Names under which ROOT reads through sheaf."""

from typing import Any

from sheaf.library import Location, ask, call, encode, settings


def pyroot() -> Any:
    import ROOT

    ROOT.gROOT.GetVersion()  # PyROOT starts its interpreter lazily. It is to do so before a route does.
    return ROOT


def enable_routes() -> None:
    pyroot()
    call("sheaf_enable_routes")


def route(url: Location, **options: object) -> str:
    """A name under which RNTupleReader, RDataFrame and TFile.Open read one version of `url` through sheaf."""
    pyroot()
    return ask("sheaf_route", encode(url), *settings(options))

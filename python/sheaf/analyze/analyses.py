"""The analyses, as calls on a data frame of any kind: TTree or RNTuple, threaded or distributed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sheaf.library import SheafError

TRACKS = ("H1", "H2", "H3")
ELECTRONS = ("Electron_pt", "Electron_eta", "Electron_sip3d", "Electron_cutBased")
MUONS = ("Muon_pt", "Muon_eta", "Muon_sip3d", "Muon_tightId", "Muon_pfRelIso04_all")
JETS = ("Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btagCSVV2", "Jet_jetId")


def _kernel(name: str, *columns: str) -> str:
    return f"sheaf_analyze::{name}({', '.join(columns)})"


def _three_kaons(frame: Any) -> Any:
    cuts = [_kernel("IsKaon", f"{track}_isMuon", f"{track}_ProbK", f"{track}_ProbPi") for track in TRACKS]
    kaons = [_kernel("Kaon", f"{track}_PX", f"{track}_PY", f"{track}_PZ") for track in TRACKS]
    return frame.Filter(" && ".join(cuts)).Define("sheaf_mass", f"({' + '.join(kaons)}).Mass()")


def _hadronic_top(frame: Any) -> Any:
    return (
        frame.Filter(f"{_kernel('CountElectrons', *ELECTRONS)} + {_kernel('CountMuons', *MUONS)} == 1")
        .Define("sheaf_mass", _kernel("TopMass", *JETS))
        .Filter("sheaf_mass >= 0")
    )


@dataclass(frozen=True)
class Analysis:
    dataset: str
    columns: tuple[str, ...]
    select: Callable[[Any], Any]
    title: str
    x_label: str
    bins: int
    low: float
    high: float

    def require_columns(self, frame: Any, source: str) -> None:
        present = {str(name) for name in frame.GetColumnNames()}
        if missing := [column for column in self.columns if column not in present]:
            raise SheafError(f"{self.dataset} in '{source}' lacks the columns {', '.join(missing)}")

    def book(self, frame: Any) -> tuple[Any, Any]:
        """The lazy count of all events, and the lazy histogram of those selected."""
        model = ("mass", f"{self.title};{self.x_label};events", self.bins, self.low, self.high)
        return frame.Count(), self.select(frame).Histo1D(model, "sheaf_mass")


ANALYSES = {
    "b2hhh": Analysis(
        dataset="DecayTree",
        columns=tuple(
            f"{track}_{name}" for track in TRACKS for name in ("PX", "PY", "PZ", "ProbK", "ProbPi", "isMuon")
        ),
        select=_three_kaons,
        title="B to three kaons",
        x_label="mass of the three kaons (MeV)",
        bins=500,
        low=5050,
        high=5500,
    ),
    "ttbar": Analysis(
        dataset="Events",
        columns=ELECTRONS + MUONS + JETS,
        select=_hadronic_top,
        title="One lepton, four jets, two b-tags",
        x_label="mass of the hadronic top (GeV)",
        bins=25,
        low=50,
        high=550,
    ),
}

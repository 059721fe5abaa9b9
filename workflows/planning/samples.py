"""The papers' datasets. A site names the real one under `inputs`; otherwise `sheaf generate` makes a stand-in."""

from dataclasses import dataclass

from analysis.records.store import Point

from ..config.site import Site

# The input that `sheaf write` makes.
SYNTHETIC = "synthetic"
# What `sheaf simulate` makes.
SIMULATED = "simulated"
# As the value of `columns`.
ANALYSIS = "analysis"


@dataclass(frozen=True)
class Sample:
    title: str
    dataset: str
    analysis: str
    analysis_columns: str
    is_one_file: bool  # Whether the site's files are joined.
    # Rough, for estimates.
    raw_bytes_per_entry: float
    compressed_share: float
    analysis_share: float
    real_entries_per_file: int


SAMPLES = {
    "b2hhh": Sample(
        "B2HHH", "DecayTree", "b2hhh", "H?_P?,H?_ProbK,H?_ProbPi,H?_isMuon", True, 180, 0.66, 0.72, 8_556_118
    ),
    "nanoaod": Sample(
        "NanoAOD",
        "Events",
        "ttbar",
        "Electron_cutBased,Electron_eta,Electron_pt,Electron_sip3d,Jet_btagCSVV2,Jet_eta,Jet_jetId,Jet_mass,Jet_phi,"
        "Jet_pt,Muon_eta,Muon_pfRelIso04_all,Muon_pt,Muon_sip3d,Muon_tightId",
        False,
        4100,
        0.29,
        0.064,
        1_200_000,
    ),
}


def source_of(point: Point) -> str:
    return str(point.parameters.get("input", SIMULATED if point.workload == "simulate" else SYNTHETIC))


def is_generated(name: str, site: Site) -> bool:
    return name in (SYNTHETIC, SIMULATED) or (name in SAMPLES and name not in site.inputs)


def describe(name: str, site: Site) -> str:
    """What a figure says of its input."""
    if name == SIMULATED:
        return "events of the site's own simulation" if "simulate" in site.programs else "top pairs from Pythia 8"
    if name not in SAMPLES:
        return "synthetic events" if name == SYNTHETIC else f"the site's input {name}"
    title = SAMPLES[name].title
    return f"a generated stand-in for {title}" if is_generated(name, site) else f"the {title} files that the site names"

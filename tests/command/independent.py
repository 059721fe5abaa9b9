"""The skim and the analyses once more, in uproot and awkward, from their descriptions in docs/command.md."""

import awkward as ak
import numpy as np
import uproot

OBJECTS = {
    "Electron": ["cutBased", "eta", "pt", "sip3d"],
    "Jet": ["btagCSVV2", "eta", "jetId", "mass", "phi", "pt"],
    "Muon": ["eta", "pfRelIso04_all", "pt", "sip3d", "tightId"],
}
COLUMNS = [f"{kind}_{name}" for kind, names in OBJECTS.items() for name in names]


def columns_of(path, dataset="Events", names=COLUMNS):
    with uproot.open(path) as file:
        return {name: file[dataset][name].array() for name in names}


def events_of(*paths):
    """Each event as a tuple of its 15 columns."""
    return [event for path in paths for event in zip(*map(ak.to_list, columns_of(path).values()), strict=True)]


def skim(*paths):
    events = []
    for path in paths:
        stored = columns_of(path)
        hard = {name: values[stored[name.split("_")[0] + "_pt"] > 20] for name, values in stored.items()}
        kept = (ak.num(hard["Jet_pt"]) >= 4) & (ak.num(hard["Electron_pt"]) + ak.num(hard["Muon_pt"]) >= 1)
        events += zip(*(values[kept].tolist() for values in hard.values()), strict=True)
    return events


def kaon_masses(path):
    with uproot.open(path) as file:
        tracks = {name: values.to_numpy() for name, values in ak.unzip(file["DecayTree"].arrays(), how=dict).items()}

    def of(name):
        return np.stack([tracks[f"H{number}_{name}"] for number in (1, 2, 3)])

    kept = ((of("isMuon") == 0) & (of("ProbK") > 0.5) & (of("ProbPi") < 0.5)).all(axis=0)
    momenta = np.stack([of("PX"), of("PY"), of("PZ")])[:, :, kept]
    energy = np.sqrt((momenta**2).sum(axis=0) + 493.677**2).sum(axis=0)
    return np.sqrt(energy**2 - (momenta.sum(axis=1) ** 2).sum(axis=0))


def top_masses(path):
    stored = columns_of(path)
    electrons, jets, muons = (
        ak.zip({name: ak.values_astype(stored[f"{kind}_{name}"], np.float64) for name in names})
        for kind, names in OBJECTS.items()
    )
    electrons, muons = (some[(some.pt > 25) & (abs(some.eta) < 2.1) & (some.sip3d < 4)] for some in (electrons, muons))
    leptons = ak.sum(electrons.cutBased == 4, axis=1)
    leptons = leptons + ak.sum((muons.tightId == 1) & (muons.pfRelIso04_all < 0.15), axis=1)
    jets = jets[(jets.pt > 25) & (abs(jets.eta) < 2.4) & (jets.jetId == 6)]
    jets = jets[(leptons == 1) & (ak.num(jets) >= 4) & (ak.sum(jets.btagCSVV2 > 0.5, axis=1) >= 2)]

    triples = ak.unzip(ak.combinations(jets, 3))
    x, y = (sum(jet.pt * part(jet.phi) for jet in triples) for part in (np.cos, np.sin))
    z = sum(jet.pt * np.sinh(jet.eta) for jet in triples)
    energy = sum(np.hypot(jet.pt * np.cosh(jet.eta), jet.mass) for jet in triples)
    is_tagged = (triples[0].btagCSVV2 > 0.5) | (triples[1].btagCSVV2 > 0.5) | (triples[2].btagCSVV2 > 0.5)
    best = ak.argmax(ak.where(is_tagged, np.hypot(x, y), -1), axis=1, keepdims=True)
    return ak.flatten(np.sqrt(energy**2 - x**2 - y**2 - z**2)[best]).to_numpy(allow_missing=False)


def histogram(analysis, *paths):
    """With the underflow first and the overflow last."""
    masses, edges = {"b2hhh": (kaon_masses, (5050, 5500, 501)), "ttbar": (top_masses, (50, 550, 26))}[analysis]
    values = np.concatenate([masses(path) for path in paths])
    return np.histogram(values, [-np.inf, *np.linspace(*edges), np.inf])[0].tolist()


def counts_of(record):
    return [record["histogram"]["underflow"], *record["histogram"]["counts"], record["histogram"]["overflow"]]

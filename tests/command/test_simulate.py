import subprocess

import awkward as ak
import numpy as np
import pytest
import uproot

from tests.command import independent
from tests.command.support import arrays_of, built, error_of, listing, record, run, sheaf

pytestmark = pytest.mark.xdist_group("workloads")
EVENTS = 24


@pytest.fixture(scope="module")
def particles(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulate") / "particles.root"
    done = sheaf("simulate", "-o", path, "--steps", "generate", "--entries", EVENTS, ranks=2, status=None)
    if "without Pythia 8" in done.stderr:
        pytest.skip("sheaf was built without Pythia 8")
    assert done.returncode == 0, done.stderr
    assert "standing in for CMSSW" in done.stdout
    return path


@pytest.fixture(scope="module")
def reconstructed(particles):
    path = particles.with_name("reconstructed.root")
    sheaf("simulate", "--steps", "digitise,reconstruct", "--input", particles, "-o", path)
    return path


def test_each_writer_generates_its_own_top_pairs(particles):
    events, runs = arrays_of(particles), arrays_of(particles, "Runs")
    assert events.event.tolist() == list(range(EVENTS))
    assert len(set(ak.sum(events.Particle_pt, axis=1))) == EVENTS
    energy = np.hypot(events.Particle_pt * np.cosh(events.Particle_eta), events.Particle_mass)
    assert np.allclose(ak.sum(energy, axis=1), 13000, rtol=1e-3)
    assert (runs.writer.tolist(), runs.events.tolist(), len(set(runs.seed))) == ([0, 1], [EVENTS // 2] * 2, 2)
    assert all(200 < picobarn < 1500 for picobarn in runs.crossSection)
    with uproot.open(particles) as file:
        counts, edges = file["multiplicity"].to_numpy()
    assert counts.tolist() == np.histogram(ak.num(events.Particle_pt), edges)[0].tolist()


def test_steps_alone_give_what_they_give_together(particles, reconstructed):
    large = record("simulate", "--steps", "digitise", "--input", particles, "-o", "digits.root", "--threads", 2)
    small = record("simulate", "--steps", "reconstruct,reduce", "--input", "digits.root", "-o", "a.root", ranks=2)
    sheaf("simulate", "--steps", "reduce", "--input", reconstructed, "-o", "b.root")
    assert arrays_of("a.root").tolist() == arrays_of("b.root").tolist()
    assert set(independent.COLUMNS) < set(arrays_of("a.root").fields)
    assert large["payload_bytes"] > particles.stat().st_size > 10 * small["payload_bytes"]
    assert np.allclose(arrays_of("a.root", "Runs").crossSection, np.mean(arrays_of(particles, "Runs").crossSection))


def distances(first, second):
    """From each of the first (eta, phi) to each of the second."""
    apart = [np.subtract.outer(np.asarray(one), np.asarray(other)) for one, other in zip(first, second, strict=True)]
    return np.hypot(apart[0], np.angle(np.exp(1j * apart[1])))


def test_tracks_measure_the_particles(particles, reconstructed):
    ratios = []
    for true, seen in zip(arrays_of(particles), arrays_of(reconstructed), strict=True):
        nearest = distances((seen.Track_eta, seen.Track_phi), (true.Particle_eta, true.Particle_phi)).argmin(axis=1)
        ratios += list(seen.Track_charge * seen.Track_pt / (true.Particle_charge * true.Particle_pt + 1e-9)[nearest])
    assert len(ratios) > 30 * EVENTS
    assert 1e-4 < np.quantile(abs(np.array(ratios) - 1), 0.9) < 0.02


def anti_kt(pt, eta, phi):
    """By the definition: all distances anew after each merge."""
    momenta = list(np.transpose([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)]))
    jets = []
    while momenta:
        x, y, z = np.transpose(momenta)
        pt = np.hypot(x, y)
        direction = (np.arcsinh(z / pt), np.arctan2(y, x))
        measure = np.minimum.outer(pt**-2, pt**-2) * (distances(direction, direction) / 0.4) ** 2
        np.fill_diagonal(measure, pt**-2)
        first, second = sorted(np.unravel_index(measure.argmin(), measure.shape))
        if first == second:
            jets.append(pt[first])
        else:
            momenta[first] = momenta[first] + momenta[second]
        del momenta[second]
    return sorted(jets, reverse=True)


def test_jets_are_those_of_anti_kt(reconstructed):
    events = arrays_of(reconstructed)
    for event in events[np.argsort(ak.num(events.Tower_eta))[:3]]:
        towers = (event.Tower_emEt + event.Tower_hadronEt, event.Tower_eta, event.Tower_phi)
        expected = anti_kt(*(np.asarray(values, dtype=float) for values in towers))
        assert event.Jet_pt.tolist() == pytest.approx([pt for pt in expected if pt >= 5], rel=1e-4)
    assert 4 < np.mean(ak.sum(events.Jet_pt > 20, axis=1)) < 8


def test_each_rank_can_process_the_same_events(reconstructed):
    arguments = ("--steps", "reduce", "--input", reconstructed, "--entries", 5, "--each-rank", "--threads", 2)
    result = record("simulate", *arguments, "-o", "out.root", ranks=2)
    events = arrays_of("out.root")
    assert (result["settings"]["events"], events.event.tolist()) == (10, list(range(10)))
    assert events.MET_pt.tolist() == arrays_of(reconstructed).MET_pt[:5].tolist() * 2
    assert arrays_of("out.root", "Runs").events.tolist() == [2, 3, 2, 3]


def test_steps_that_do_not_fit_write_nothing(particles):
    simulate = ("simulate", "-o", "out.root", "--input", particles, "--steps")
    assert "not a consecutive part" in error_of(*simulate, "digitise,reduce", status=2)
    assert "needs the output of digitise" in error_of(*simulate, "reconstruct")
    assert f"only {EVENTS} of 100" in error_of(*simulate, "digitise", "--entries", 100)
    assert listing() == []


def test_no_start_of_the_command_loads_the_heavy_libraries():
    loaded = subprocess.check_output(["ldd", built("bin/sheaf")], text=True)
    assert "libROOTNTuple" in loaded
    assert [name for name in ("pythia", "libHist", "libROOTDataFrame", "libpython") if name in loaded] == []


def test_the_output_module_example():
    run("example-output-module", ranks=2)
    events = sorted(arrays_of("framework.root").tolist(), key=lambda event: event["event"])
    assert events == [{"event": number, "Jet_pt": [30.0] * (number % 5)} for number in range(2000)]
    assert arrays_of("framework.root", "Runs").events.tolist() == [1000, 1000]
    with uproot.open("framework.root") as file:
        assert "configuration" in file

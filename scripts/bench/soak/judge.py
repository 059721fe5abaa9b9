"""Reads a file with uproot and with unmodified ROOT, and compares it with what ROOT's own writer stores."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import numpy.typing as npt
import uproot

_READER = """
#include <ROOT/RNTupleReader.hxx>
struct SoakedEvents {
  std::vector<std::uint64_t> ids, sizes;
  std::vector<float> values;
  explicit SoakedEvents(const std::string& path) {
    const TFile file(path.c_str());
    if (file.IsZombie() || file.TestBit(TFile::kRecovered)) throw std::runtime_error("TFile does not accept it");
    const auto reader = ROOT::RNTupleReader::Open("Events", path);
    auto id = reader->GetView<std::uint64_t>("eventId");
    auto particles = reader->GetView<std::vector<float>>("particles");
    for (const auto entry : reader->GetEntryRange()) {
      const auto& event = particles(entry);
      ids.push_back(id(entry));
      sizes.push_back(event.size());
      values.insert(values.end(), event.begin(), event.end());
    }
  }
};
"""
_ONE_AT_A_TIME = threading.Lock()


class SurpriseError(Exception):
    """Something that sheaf promises did not hold."""


@dataclass(frozen=True)
class Events:
    """The synthetic workload's entries."""

    ids: npt.NDArray[np.uint64]
    particles: ak.Array


@cache
def _root() -> Any:
    import ROOT

    ROOT.gInterpreter.Declare(_READER)
    return ROOT


def read_events(path: Path) -> Events:
    """All events of a file, on which both readers must agree."""
    with _ONE_AT_A_TIME:
        try:
            read = _root().SoakedEvents(str(path))
            by_root = [np.array(vector) for vector in (read.ids, read.sizes, read.values)]
            with uproot.open(path) as file:
                if file["Events"].num_entries == 0 == len(by_root[0]):
                    return Events(np.zeros(0, np.uint64), ak.Array([]))
                arrays = file["Events"].arrays()
        except Exception as error:
            raise SurpriseError(f"{path.name} cannot be read: {error!r}") from error
        by_uproot = [
            ak.to_numpy(part) for part in (arrays.eventId, ak.num(arrays.particles), ak.flatten(arrays.particles))
        ]
        if not all(map(np.array_equal, by_root, by_uproot)):
            raise SurpriseError(f"ROOT and uproot read different values from {path.name}")
        return Events(by_uproot[0], arrays.particles)


def in_order(events: Events) -> ak.Array:
    """The particles by event id."""
    return events.particles[np.argsort(events.ids)]


def require_first_events(events: Events, entries_per_writer: int, reference: ak.Array) -> None:
    """Each writer's events must be its first, in order and without a gap, and have the reference's values."""
    writers, numbers = np.divmod(events.ids, entries_per_writer)
    for writer in np.unique(writers):
        mine = numbers[writers == writer]
        if not np.array_equal(mine, np.arange(len(mine))):
            raise SurpriseError(f"the events of writer {writer} have a gap, or are out of order")
    if len(events.ids) and not ak.array_equal(events.particles, reference[events.ids], same_content_types=False):
        raise SurpriseError("events have other values than ROOT's own writer stores")

"""The programs that reading is compared with. Each runs in a process of its own, and prints a record."""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from .commands import Record

# Both loops leave the values in memory and do nothing with them. The bulk calls are ROOT's fastest.
_LOOPS = """
std::uint64_t ReadWithRoot(const char* dataset, const char* name, std::vector<std::string> columns, bool inBulk) {
  auto reader = ROOT::RNTupleReader::Open(dataset, name);
  const auto& descriptor = reader->GetDescriptor();
  if (columns.empty() && !inBulk) {
    for (const auto entry : *reader) reader->LoadEntry(entry);
    return reader->GetNEntries();
  }
  if (columns.empty()) {
    for (const auto& field : descriptor.GetTopLevelFields()) columns.push_back(field.GetFieldName());
  }
  std::vector<ROOT::RNTupleView<void>> views;
  for (const std::string& column : columns) views.push_back(reader->GetView<void>(column));
  if (!inBulk) {
    for (const auto entry : *reader) {
      for (auto& view : views) view(entry);
    }
    return reader->GetNEntries();
  }
  std::vector<ROOT::RFieldBase::RBulkValues> bulks;
  for (auto& view : views) bulks.push_back(view.CreateBulk());
  for (std::uint64_t cluster = 0; cluster < descriptor.GetNClusters(); ++cluster) {
    const std::uint64_t entries = descriptor.GetClusterDescriptor(cluster).GetNEntries();
    for (auto& bulk : bulks) {
      for (std::uint64_t first = 0; first < entries; first += 4096) {
        bulk.ReadBulk(ROOT::RNTupleLocalRange(cluster, first, std::min(first + 4096, entries)));
      }
    }
  }
  return reader->GetNEntries();
}
"""
READERS = ("RNTupleReader", "RNTupleReader in bulk", "uproot")


def _read_with_root(url: str, dataset: str, columns: list[str], *, in_bulk: bool) -> int:
    import ROOT

    import sheaf

    if not hasattr(ROOT, "ReadWithRoot"):
        ROOT.gInterpreter.Declare("#include <ROOT/RNTupleReader.hxx>\n#pragma cling optimize(2)\n" + _LOOPS)
    return int(ROOT.ReadWithRoot(dataset, sheaf.route(url) if "://" in url else url, columns, in_bulk))


def _read_with_uproot(url: str, dataset: str, columns: list[str]) -> int:
    import uproot

    import sheaf

    with uproot.open(sheaf.open_bytes(url) if "://" in url else url) as file:
        return len(file[dataset].arrays(filter_name=columns) if columns else file[dataset].arrays())


def _serve() -> None:
    """Answer each line of the standard input, which names a reader and its input, with the record of that read."""
    readers: dict[str, Callable[[str, str, list[str]], int]] = {
        "RNTupleReader": lambda *what: _read_with_root(*what, in_bulk=False),
        "RNTupleReader in bulk": lambda *what: _read_with_root(*what, in_bulk=True),
        "uproot": _read_with_uproot,
    }
    for line in sys.stdin:
        reader, *what = json.loads(line)
        start = time.perf_counter()
        entries = readers[reader](*what)
        print(json.dumps({"seconds": time.perf_counter() - start, "entries": entries}), flush=True)


def _time_process(output: Path, command: list[str]) -> None:
    """Run a program and sync its output. A child's peak memory starts at its parent's, and this parent is small."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    with output.open("rb") as written:
        os.fsync(written.fileno())
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    times = {"seconds": seconds, "cpu_seconds": usage.ru_utime + usage.ru_stime}
    print(json.dumps(times | {"peak_rss_bytes": usage.ru_maxrss * 1024}))


def whole_process(output: Path, *command: object) -> Record:
    """The time of a program from its start until its output is synced, and its peak memory."""
    words = [sys.executable, "-m", __name__, "--time", str(output), *map(str, command)]
    record: Record = json.loads(subprocess.check_output(words))
    return record


class Readers(subprocess.Popen[str]):
    """A process that has loaded ROOT and uproot, so that their times are those of reading alone."""

    def __init__(self, url: object, dataset: str) -> None:
        """Each reader reads this small dataset once."""
        super().__init__([sys.executable, "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for reader in READERS:
            self.read(reader, url, dataset, [])

    def read(self, reader: str, url: object, dataset: str, columns: list[str]) -> Record:
        """These columns, or without any all."""
        if self.stdin is None or self.stdout is None:
            raise RuntimeError("the readers have no pipes")
        print(json.dumps([reader, str(url), dataset, columns]), file=self.stdin, flush=True)
        if not (answer := self.stdout.readline()):
            raise RuntimeError(f"{reader} failed to read {url}")
        record: Record = json.loads(answer)
        return record


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", nargs=argparse.REMAINDER, help="an output, and the command that writes it")
    if timed := parser.parse_args().time:
        _time_process(Path(timed[0]), timed[1:])
    else:
        _serve()

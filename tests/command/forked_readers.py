"""Parent and child both go on with readers that are in use. Arguments: the URLs of a tree, and of synthetic files."""

import os
import signal
import sys

import ROOT

import sheaf

tree_url, *urls = sys.argv[1:]
readers = [sheaf.open_reader("Events", url, cache="cache") for url in urls]
views = [reader.GetView["std::uint64_t"]("eventId") for reader in readers]
frame = sheaf.data_frame("Events", urls)
file = ROOT.TFile.Open(sheaf.route(tree_url))
tree = file.Get("DecayTree")
assert [view(0) for view in views] == [0] * len(urls)
assert tree.GetEntry(0) > 0

child = os.fork()
signal.alarm(100)
entries = range(0, readers[0].GetNEntries(), 1000)
for view in views:
    assert [view(entry) for entry in entries] == list(entries)
assert tree.GetEntry(tree.GetEntries() - 1) > 0
assert frame.Count().GetValue() == len(urls) * readers[0].GetNEntries()
del view, views, readers
file.Close()
assert child == 0 or os.waitpid(child, 0)[1] == 0

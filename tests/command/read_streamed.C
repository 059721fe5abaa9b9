// Prints the streamer fields of all.root, the copy of what write_branches.C writes.
#include <TLorentzVector.h>

#include <ROOT/RNTupleReader.hxx>
#include <iostream>

void read_streamed() {
  const auto tree = ROOT::RNTupleReader::Open("folder/tree", "all.root");
  const auto streamed = ROOT::RNTupleReader::Open("streamed", "all.root");
  for (const auto entry : tree->GetEntryRange()) {
    tree->LoadEntry(entry);
    streamed->LoadEntry(entry);
    std::cout << tree->GetModel().GetDefaultEntry().GetPtr<TLorentzVector>("vector")->X() << " "
              << *streamed->GetModel().GetDefaultEntry().GetPtr<TString>("name") << "\n";
  }
}

#pragma once

#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

#include "sheaf/file.hpp"
#include "sheaf/frame_writer.hpp"

// Link to ROOT::ROOTDataFrame.
namespace sheaf {

/// Collective, and lazy like any action. When the frame's event loop runs, each of its threads fills the `columns` into
/// a new dataset. The result counts this rank's entries; until it is there, Commit fails.
///
/// `columns` has names, wildcards ("Jet_*") or regular expressions ("(Jet|Muon)_.*"); the default is all. An array of
/// the input brings its counter along.
///
/// Each rank writes the entries of its own frame, so give each a different part of the input. As with RDataFrame's
/// Snapshot, a dot in a column's name becomes an underscore, and with several threads the order of entries varies.
inline ROOT::RDF::RResultPtr<ULong64_t> BookSnapshot(ROOT::RDF::RNode frame, File& file, const std::string& dataset,
                                                     const std::vector<std::string>& columns = {},
                                                     Variations variations = Variations::kRefuse) {
  ROOT::RDF::RResultPtr<ULong64_t> result;
  FrameWriter::Book(&frame, file, {dataset, columns, variations, {}}, &result);
  return result;
}

/// Collective. Runs the event loop and commits. If it fails on one rank, it throws on all.
inline Summary Snapshot(ROOT::RDF::RNode frame, File file, const std::string& dataset,
                        const std::vector<std::string>& columns = {}, Variations variations = Variations::kRefuse) {
  return file.CommitAfter([&] { BookSnapshot(std::move(frame), file, dataset, columns, variations).GetValue(); });
}

}  // namespace sheaf

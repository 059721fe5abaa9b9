#pragma once

#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

#include "sheaf/file.hpp"
#include "sheaf/frame_writer.hpp"

// Link to ROOT::ROOTDataFrame.
namespace sheaf {

/// A dataset holds one value for each entry and column, so a frame whose columns or filters are varied is refused
/// unless its nominal values are asked for.
enum class Variations : std::uint8_t { kRefuse, kNominalOnly };

/// Collective, and lazy like any action. When the frame's event loop runs, each of its threads fills the `columns`
/// (default: all) into a new dataset. The result counts this rank's entries; get it before `file.Commit()`.
///
/// Each rank writes the entries of its own frame, so give each a different part of the input. As with RDataFrame's
/// Snapshot, a dot in a column's name becomes an underscore, and with several threads the order of entries varies.
inline ROOT::RDF::RResultPtr<ULong64_t> BookSnapshot(ROOT::RDF::RNode frame, File& file, const std::string& dataset,
                                                     std::vector<std::string> columns = {},
                                                     Variations variations = Variations::kRefuse) {
  if (columns.empty()) columns = FrameWriter::DefaultColumns(frame.GetColumnNames());
  if (variations == Variations::kRefuse && !frame.GetVariations().AsString().empty()) {
    auto probe = frame.Filter(FrameWriter::FilterOn(columns)).Count();
    FrameWriter::RequireNominal(ROOT::RDF::Experimental::VariationsFor(probe).GetKeys());
  }
  std::vector<FrameWriter::Column> typed;
  for (const std::string& name : columns) typed.push_back({name, frame.GetColumnType(name)});
  const FrameWriter writer(file, dataset, typed, frame.GetNSlots());
  for (const FrameWriter::Step& step : writer.GetSteps()) {
    if (!step.column.empty()) frame = frame.Alias(step.alias, step.column);
    frame = frame.Define(step.name, step.expression);
  }
  // The graph keeps the writer alive.
  return frame.Filter([writer](ULong64_t /*filled*/) { return true; }, {writer.GetSteps().back().name}).Count();
}

/// Collective. Runs the event loop and commits. If it fails on one rank, it throws on all.
inline Summary Snapshot(ROOT::RDF::RNode frame, File file, const std::string& dataset,
                        const std::vector<std::string>& columns = {}, Variations variations = Variations::kRefuse) {
  return file.CommitAfter([&] { BookSnapshot(std::move(frame), file, dataset, columns, variations).GetValue(); });
}

}  // namespace sheaf

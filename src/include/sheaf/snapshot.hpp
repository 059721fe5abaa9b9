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

/// The action behind BookSnapshot. The entries are filled by the definitions that it depends on.
class SnapshotAction : public ROOT::Detail::RDF::RActionImpl<SnapshotAction> {
 public:
  using Result_t = ULong64_t;

  SnapshotAction(FrameWriter writer, unsigned slots) : writer_(std::move(writer)), counts_(slots) {
    writer_.AwaitLoop();
  }

  std::shared_ptr<Result_t> GetResultPtr() const { return total_; }
  static std::string GetActionName() { return "sheaf::Snapshot"; }
  static void Initialize() {}
  static void InitTask(TTreeReader* /*reader*/, unsigned /*slot*/) {}
  void Exec(unsigned slot, ULong64_t /*filled*/) { ++counts_[slot].entries; }
  void Finalize() {
    for (const Count& count : counts_) *total_ += count.entries;
    writer_.NoteLoopEnd();
  }

 private:
  struct alignas(64) Count {
    Result_t entries = 0;
  };

  FrameWriter writer_;
  std::vector<Count> counts_;
  std::shared_ptr<Result_t> total_ = std::make_shared<Result_t>(0);
};

/// Collective, and lazy like any action. When the frame's event loop runs, each of its threads fills the `columns`
/// (default: all) into a new dataset. The result counts this rank's entries; until it is there, Commit fails.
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
  return frame.Book<ULong64_t>(SnapshotAction(writer, frame.GetNSlots()), {writer.GetSteps().back().name});
}

/// Collective. Runs the event loop and commits. If it fails on one rank, it throws on all.
inline Summary Snapshot(ROOT::RDF::RNode frame, File file, const std::string& dataset,
                        const std::vector<std::string>& columns = {}, Variations variations = Variations::kRefuse) {
  return file.CommitAfter([&] { BookSnapshot(std::move(frame), file, dataset, columns, variations).GetValue(); });
}

}  // namespace sheaf

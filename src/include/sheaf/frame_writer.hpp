#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/file.hpp"

namespace sheaf {

/// The part of snapshot.hpp that needs no RDataFrame. For sheaf's own use.
///
/// Column types are known only at run time, so the frame's interpreter is given a chain of definitions, each of which
/// passes on one column's address. The last fills the entry.
class FrameWriter {
 public:
  struct Column {
    std::string name;
    std::string type;
  };
  /// Give `column` the name `alias`, unless it is empty, and define `name` as `expression`, a ULong64_t.
  struct Step {
    std::string column;
    std::string alias;
    std::string name;
    std::string expression;
  };

  /// Of a frame's columns, those that are neither its own bookkeeping nor members of another.
  static std::vector<std::string> DefaultColumns(const std::vector<std::string>& all);

  /// A filter that passes everything and depends on these columns, and so on their variations.
  static std::string FilterOn(const std::vector<std::string>& columns);
  /// Throws UsageError, naming them, if the keys of a result's variations are more than "nominal".
  static void RequireNominal(std::vector<std::string> keys);

  /// Collective.
  FrameWriter(File& file, const std::string& dataset, const std::vector<Column>& columns, unsigned slots);

  /// They are valid as long as this or a copy of it lives.
  const std::vector<Step>& GetSteps() const { return steps_; }

  /// From the one call until the other, the file refuses to commit, as the dataset would lack its entries.
  void AwaitLoop() const;
  void NoteLoopEnd() const;

 private:
  Dataset dataset_;
  std::shared_ptr<void> slots_;
  std::vector<Step> steps_;
};

}  // namespace sheaf

#pragma once

// What libsheaf asks of the module in frame/, which alone links to RDataFrame. A `node` is a ROOT::RDF::RNode.
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sheaf::rootio {

struct FrameColumn {
  std::string name;
  std::string type;
  std::vector<std::string> variations;  ///< Those that change its value, as "name:tag".
};

struct FrameSelection {
  std::vector<FrameColumn> columns;
  std::vector<std::string> variations;  ///< Those that reach a column or a filter, sorted.
};

/// Takes the entries of a frame, from each of its slots on one thread at a time.
class FrameReceiver {
 public:
  virtual ~FrameReceiver() = default;

  /// `values` has the address of each column's value, each followed by those of its variations. One is null if no
  /// variation that uses it passes the filters. If there are variations, a bool follows for the nominal case and for
  /// each of them, which tells whether it passes.
  virtual void Fill(unsigned slot, std::span<void* const> values) = 0;
  /// A loop that has thrown is not complete.
  virtual void EndLoop(bool isComplete) = 0;
};

struct FrameModule {
  unsigned (*countSlots)(void* node);
  /// Names, wildcards or regular expressions; none means all columns. Adds the counters of arrays.
  FrameSelection (*select)(void* node, const std::vector<std::string>& patterns);
  /// Assigns to `result`, a ROOT::RDF::RResultPtr<ULong64_t>, a lazy action that counts what it hands over.
  void (*book)(void* node, const FrameSelection& selection, std::shared_ptr<FrameReceiver> receiver, void* result);
};

const FrameModule& LoadFrameModule();

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sheaf/file.hpp"

namespace sheaf {

/// What a snapshot does if variations reach its columns or filters.
enum class Variations : std::uint8_t {
  kRefuse,
  kNominalOnly,
  /// Writes each entry that passes the filters in any variation. Column "pt" gets "pt__scale_up" for the variation
  /// "scale:up" if that changes it. The bools "selected__nominal", "selected__scale_up", ... tell where the entry
  /// passes.
  kAll,
};

/// The part of snapshot.hpp that needs no header of RDataFrame. For sheaf's own use.
class FrameWriter {
 public:
  struct Request {
    std::string dataset;
    std::vector<std::string> columns;
    Variations variations = Variations::kRefuse;
    std::function<void(bool isComplete)> afterLoop;
  };

  /// Collective. `node` is a ROOT::RDF::RNode, and `result` the ROOT::RDF::RResultPtr<ULong64_t> to assign.
  static void Book(void* node, File& file, const Request& request, void* result);
};

}  // namespace sheaf

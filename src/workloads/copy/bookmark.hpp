#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/copy/shares.hpp"

namespace sheaf::workloads {

/// How far a copy into numbered files has come. It lies beside them until the last is published.
struct Bookmark {
  Bytes charter;
  std::vector<Summary> files;  ///< That are finished.
  Cut next;
  std::uint64_t bytes = 0;  ///< Of the inputs, that the next file is to take.
  bool mayGrow = true;      ///< No attempt at the next file was too large.

  static std::string PathOf(const std::string& output) { return output + ".progress"; }
  /// Empty if there is none. Throws if the file is something else.
  static Bytes Load(const std::string& output);
  static Bookmark Decode(ByteView stored);
  /// Whole or not at all, and durably.
  void Store(const std::string& output) const;
};

}  // namespace sheaf::workloads

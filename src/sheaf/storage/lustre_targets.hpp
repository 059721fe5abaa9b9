#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace sheaf::lustre {

/// The storage targets that a client knows of.
struct Targets {
  std::optional<std::uint64_t> count;          ///< Not set if the client does not say.
  std::map<std::string, std::uint64_t> pools;  ///< How many each pool has.
  bool listsPools = false;                     ///< If not, there may be pools all the same.

  /// Lustre takes such a name, and then uses all targets.
  bool Lacks(const std::string& pool) const { return !pools.contains(pool) || pools.at(pool) == 0; }
};

/// Of the file system that holds `folder`.
Targets ListTargets(const std::filesystem::path& folder);

}  // namespace sheaf::lustre

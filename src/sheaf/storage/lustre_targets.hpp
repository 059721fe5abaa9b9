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
};

/// Of the file system that holds `folder`.
Targets ListTargets(const std::filesystem::path& folder);

}  // namespace sheaf::lustre

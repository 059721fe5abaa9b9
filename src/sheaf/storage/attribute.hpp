#pragma once

#include <optional>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// An extended attribute, or nothing if the file has none of that name.
std::optional<Bytes> ReadAttribute(const Descriptor& file, const std::string& name);
/// Also nothing if the folder may not be read.
std::optional<Bytes> ReadFolderAttribute(const std::filesystem::path& folder, const std::string& name);

}  // namespace sheaf

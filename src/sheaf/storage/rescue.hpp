#pragma once

#include <filesystem>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// The first of STEM.1, STEM.2, ... that names nothing.
std::filesystem::path FreeName(const std::filesystem::path& stem);

/// A path for an open file that is no longer at `former`, an absolute path. If the file was moved, that is where it is
/// now. If it was removed, it is a private copy in the nearest folder above that takes one, or else in the folder for
/// temporary files. Throws if there is none.
std::filesystem::path Rescue(const Descriptor& file, const std::filesystem::path& former);

}  // namespace sheaf

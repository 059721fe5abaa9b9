#pragma once

#include <filesystem>
#include <string>

#include "sheaf/storage/descriptor.hpp"
#include "sheaf/storage/sharing.hpp"

namespace sheaf {

/// Whether it belongs to this user, and nobody else may write to it.
bool IsOwnAlone(const struct stat& status);

/// A folder in which many processes create files at once.
class SharedFolder {
 public:
  SharedFolder(std::filesystem::path root, Sharing sharing) : root_(std::move(root)), sharing_(sharing) {}

  const std::filesystem::path& Root() const { return root_; }
  /// Creates the folders that `name` lies in, and in them an empty file with a name of its own, for the caller to
  /// rename. With `isDurable`, new folders survive a crash.
  Descriptor CreateTemporary(const std::string& name, bool isDurable) const;
  /// Opens a file that exists, but not through a link. Unless it is shared, throws if others could have written it.
  Descriptor Open(const std::string& name, int flags) const;

 private:
  void MakeFolder(const std::filesystem::path& below, bool isDurable) const;
  /// The permissions that the root passes on to folders, or 0.
  mode_t SharedMode() const;

  std::filesystem::path root_;
  Sharing sharing_;
};

/// The name that a temporary file of CreateTemporary was to get; any other name as it is.
std::string WithoutTemporaryEnding(const std::string& name);

}  // namespace sheaf

#pragma once

#include <filesystem>
#include <string>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// A folder in which many processes create files at once. If its group or everyone may write to it, so may they to
/// all that is created below it, whatever the creator's umask.
class SharedFolder {
 public:
  explicit SharedFolder(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& Root() const { return root_; }
  /// Creates the folders that `name` lies in, and in them an empty file with a name of its own, for the caller to
  /// rename. With `isDurable`, new folders survive a crash.
  Descriptor CreateTemporary(const std::string& name, bool isDurable) const;

 private:
  void MakeFolder(const std::filesystem::path& below, bool isDurable) const;
  /// The permissions that the root passes on, or 0.
  mode_t SharedMode() const;

  std::filesystem::path root_;
};

}  // namespace sheaf

#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf::baselines {

/// A new folder beside `path`, which goes with all that is in it.
class Scratch {
 public:
  explicit Scratch(const std::string& path) : folder_(path + ".parts-XXXXXX") {
    if (mkdtemp(folder_.data()) != nullptr) return;
    throw SystemError(Format("cannot create a folder beside '{}'", path), errno);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string Path(const std::string& name) const { return std::filesystem::absolute(folder_) / name; }

 private:
  std::string folder_;
};

}  // namespace sheaf::baselines

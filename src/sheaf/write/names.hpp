#pragma once

#include <map>
#include <string>

namespace sheaf {

/// The names of a file's datasets, objects and folders.
class Names {
 public:
  /// Throws UsageError if the name, or a folder on its way, is something else already. Objects may share a name.
  void Require(const std::string& path, bool isDataset) const;
  void Add(const std::string& path, bool isDataset);
  bool Has(const std::string& path) const { return taken_.contains(path); }

 private:
  struct Owner {
    std::string path;  ///< For a folder, that of the first thing in it.
    bool isDataset = false;
  };

  std::map<std::string, Owner> taken_;
};

}  // namespace sheaf

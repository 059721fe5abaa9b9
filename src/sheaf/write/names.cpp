#include "sheaf/write/names.hpp"

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {

void Names::Require(const std::string& path, bool isDataset) const {
  for (std::size_t end = path.find('/');; end = path.find('/', end + 1)) {
    const bool wantsFolder = end != std::string::npos;
    const auto found = taken_.find(path.substr(0, end));
    if (found == taken_.end()) return;
    const Owner& owner = found->second;
    const bool isFolder = owner.path != found->first;
    if (wantsFolder != isFolder || (!isFolder && (isDataset || owner.isDataset))) {
      throw UsageError(Format("the name '{}' collides with '{}', which is in the file already", path, owner.path));
    }
    if (!wantsFolder) return;
  }
}

void Names::Add(const std::string& path, bool isDataset) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    taken_.try_emplace(path.substr(0, end), Owner{.path = path, .isDataset = isDataset});
  }
}

}  // namespace sheaf

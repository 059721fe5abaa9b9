#pragma once

#include <algorithm>
#include <map>

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Some ranges of a source, in memory.
class Excerpt {
 public:
  void Add(std::uint64_t offset, Bytes bytes) {
    auto next = ranges_.upper_bound(offset);
    if (next != ranges_.begin() && EndOf(*std::prev(next)) >= offset) --next;
    for (; next != ranges_.end() && next->first <= offset + bytes.size(); next = ranges_.erase(next)) {
      const std::uint64_t end = offset + bytes.size();
      if (EndOf(*next) > end) bytes.append(next->second, end - next->first);
      if (next->first < offset) bytes.insert(0, next->second, 0, offset - next->first);
      offset = std::min(offset, next->first);
    }
    ranges_.emplace(offset, std::move(bytes));
  }

  /// Fills the part if all of it is here.
  bool Fill(const ReadPart& part) const {
    const auto next = ranges_.upper_bound(part.offset);
    if (next == ranges_.begin() || EndOf(*std::prev(next)) < part.End()) return false;
    std::prev(next)->second.copy(part.to.data(), part.to.size(), part.offset - std::prev(next)->first);
    return true;
  }

  /// By offset. None touches another.
  const std::map<std::uint64_t, Bytes>& Ranges() const { return ranges_; }

 private:
  static std::uint64_t EndOf(const std::pair<const std::uint64_t, Bytes>& range) {
    return range.first + range.second.size();
  }

  std::map<std::uint64_t, Bytes> ranges_;
};

}  // namespace sheaf

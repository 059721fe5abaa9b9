#include "sheaf/format/magic_finder.hpp"

#include <algorithm>
#include <cstring>

#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {

std::optional<std::uint64_t> MagicFinder::Next(std::uint64_t from, std::uint64_t to) {
  // The next record is usually a key header away, so windows start small. They grow across holes.
  for (std::uint64_t size = 8 * kKiB; from < to && from + magic_.size() <= source_->Size();
       size = std::min(4 * size, kMiB)) {
    ThrowIfStopped();
    if (from < start_ || from + magic_.size() > start_ + window_.size()) {
      start_ = from;
      window_ = buffer_.Reserve(std::min(size, source_->Size() - from));
      source_->ReadAt(from, window_);
    }
    const std::span<char> rest = window_.subspan(from - start_);
    if (const void* found = memmem(rest.data(), rest.size(), magic_.data(), magic_.size())) {
      from += static_cast<const char*>(found) - rest.data();
      return from < to ? std::optional(from) : std::nullopt;
    }
    from += rest.size() - magic_.size() + 1;
  }
  return std::nullopt;
}

}  // namespace sheaf

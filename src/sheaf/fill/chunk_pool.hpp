#pragma once

#include <algorithm>
#include <vector>

#include "sheaf/base/buffer.hpp"

namespace sheaf {

/// Lends pieces of memory of one size. It keeps them for good, as touching fresh memory costs more than filling it.
class ChunkPool {
 public:
  /// The size becomes an odd number of cache lines, so that columns which grow in step do not evict each other.
  explicit ChunkPool(std::size_t size) : size_(((size / kLine) | 1U) * kLine) {}

  std::size_t ChunkSize() const { return size_; }
  std::size_t LentBytes() const { return (made_ - free_.size()) * size_; }

  char* Take() {
    if (free_.empty()) AddSlab();
    char* chunk = free_.back();
    free_.pop_back();
    return chunk;
  }
  void GiveBack(const std::vector<char*>& chunks) { free_.insert(free_.end(), chunks.rbegin(), chunks.rend()); }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr std::size_t kHugePage = std::size_t{2} << 20U;

  void AddSlab() {
    const std::size_t count = std::clamp(made_, std::size_t{8}, 2 * kHugePage / size_);
    char* slab = slabs_.emplace_back().Reserve(count * size_).data();
    for (std::size_t i = count; i-- > 0; ++made_) free_.push_back(slab + (i * size_));
  }

  std::size_t size_;
  std::size_t made_ = 0;
  std::vector<Buffer> slabs_;
  std::vector<char*> free_;
};

}  // namespace sheaf

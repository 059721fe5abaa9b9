#include "sheaf/base/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kSmallAlignment = 4 * kKiB;
constexpr std::size_t kHugePage = 2 * kMiB;

}  // namespace

void Buffer::Release::operator()(char* memory) const { std::free(memory); }

std::span<char> Buffer::Reserve(std::size_t size) {
  if (size > capacity_ || !memory_) {
    const std::size_t alignment = size >= kHugePage ? kHugePage : kSmallAlignment;
    const std::size_t capacity = RoundUp(std::max<std::size_t>(size, 1), alignment);
    capacity_ = 0;
    memory_.reset();
    memory_.reset(static_cast<char*>(std::aligned_alloc(alignment, capacity)));
    if (!memory_) throw std::bad_alloc();
    if (alignment == kHugePage) madvise(memory_.get(), capacity, MADV_HUGEPAGE);  // Only a hint.
    capacity_ = capacity;
  }
  return {memory_.get(), size};
}

std::span<char> Arena::Reserve(std::size_t size) {
  if (used_ > 0 && size > blocks_[current_].Capacity() - used_) {
    ++current_;
    used_ = 0;
  }
  if (current_ == blocks_.size()) blocks_.emplace_back();
  if (used_ == 0) {
    // Blocks double up to 32 MiB: a small cluster stays small, and a large one wastes little at the block ends.
    blocks_[current_].Reserve(std::max(size, kMiB << std::min<std::size_t>(current_, 5)));
  }
  return blocks_[current_].Reserve(used_ + size).subspan(used_);
}

}  // namespace sheaf

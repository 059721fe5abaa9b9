#include "sheaf/base/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kSmallAlignment = 4 * kKiB;
constexpr std::size_t kHugePage = 2 * kMiB;
/// Larger buffers are gone through from end to end, and gain little. A virtual machine may give its free huge pages
/// back to its host, and then takes four times as long to touch them as small ones.
constexpr std::size_t kMostInHugePages = 8 * kMiB;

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
    if (alignment == kHugePage && capacity <= kMostInHugePages)
      madvise(memory_.get(), capacity, MADV_HUGEPAGE);  // Only a hint.
    capacity_ = capacity;
  }
  return {memory_.get(), size};
}

std::span<char> Arena::Reserve(std::size_t size) {
  if (blocks_.empty() || (used_ > 0 && size > blocks_.back().Capacity() - used_)) {
    used_ = 0;
    if (spare_.empty()) {
      const std::size_t usual = blocks_.empty() ? std::min<std::size_t>(kMiB, blockSize_) : blockSize_;
      spare_.emplace_back().Reserve(std::max(size, usual));
    }
    blocks_.push_back(std::move(spare_.back()));
    spare_.pop_back();
  }
  return blocks_.back().Reserve(used_ + size).subspan(used_);
}

std::vector<Buffer> Arena::Lend() {
  used_ = 0;
  return std::exchange(blocks_, {});
}

void Arena::TakeBack(std::vector<Buffer> blocks) {
  spare_.insert(spare_.end(), std::make_move_iterator(blocks.rbegin()), std::make_move_iterator(blocks.rend()));
}

}  // namespace sheaf

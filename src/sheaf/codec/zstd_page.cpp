// A zstd frame is a header and a row of blocks, so the blocks of separately compressed stretches can share one. Only
// the three offsets that matches used last carry over from block to block. Blocks without matches leave them alone, so
// a frame takes any number of those, and one stretch that was searched.
#include "sheaf/codec/zstd_page.hpp"

#define ZSTD_STATIC_LINKING_ONLY  // For ZSTD_compressSequences.
#include <zstd.h>

#include <algorithm>
#include <new>

#include "sheaf/base/format.hpp"

static_assert(ZSTD_VERSION_NUMBER >= 10500, "sheaf needs zstd 1.5 or later");

namespace sheaf {
namespace {

constexpr std::size_t kRootHeaderSize = 9;
constexpr std::size_t kBlockHeaderSize = 3;
constexpr int kCarefulLevel = 8;
enum BlockType : std::uint8_t { kRawBlock = 0, kRunBlock = 1 };

void Store(std::uint64_t value, char* to, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) to[i] = static_cast<char>(value >> (8 * i));
}

std::size_t Checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw Error(Format("zstd failed: {}", ZSTD_getErrorName(result)));
  return result;
}

/// A ROOT block with its frame, while it is being filled.
class Frame {
 public:
  /// It will hold `contentSize` bytes, and must take less than that.
  Frame(std::span<char> to, std::size_t contentSize) : to_(to.first(std::min(to.size(), contentSize))) {
    constexpr std::size_t kShortBias = 256;
    constexpr unsigned kOneSegment = 0x20;
    const unsigned sizeCode =
        contentSize < kShortBias ? 0 : 1 + static_cast<unsigned>(contentSize > 0xffff + kShortBias);
    char* header = Take(kRootHeaderSize + 5 + (1U << sizeCode));
    if (header == nullptr) return;
    Store(unsigned{'Z'} | (unsigned{'S'} << 8U) | (1U << 16U), header, 3);
    Store(contentSize, header + 6, 3);
    Store(ZSTD_MAGICNUMBER, header + kRootHeaderSize, 4);
    Store((sizeCode << 6U) | kOneSegment, header + kRootHeaderSize + 4, 1);
    Store(contentSize - (sizeCode == 1 ? kShortBias : 0), header + kRootHeaderSize + 5, 1U << sizeCode);
  }

  void AddPlain(ByteView bytes, BlockType type) {
    for (std::size_t done = 0; done < bytes.size(); done += ZSTD_BLOCKSIZE_MAX) {
      const ByteView part = bytes.substr(done, ZSTD_BLOCKSIZE_MAX);
      const std::size_t stored = type == kRunBlock ? 1 : part.size();
      last_ = Take(kBlockHeaderSize + stored);
      if (last_ == nullptr) return;
      Store((part.size() << 3U) | (unsigned{type} << 1U), last_, kBlockHeaderSize);
      part.copy(last_ + kBlockHeaderSize, stored);
    }
  }

  /// Takes all the blocks of another frame.
  void AddBlocks(std::span<const char> blocks) {
    char* block = Take(blocks.size());
    if (block == nullptr) return;
    std::ranges::copy(blocks, block);
    while (true) {
      std::uint32_t header = 0;
      for (std::size_t i = 0; i < kBlockHeaderSize; ++i)
        header |= std::uint32_t{static_cast<unsigned char>(block[i])} << (8 * i);
      if ((header & 1U) != 0) {
        Store(header - 1, last_ = block, 1);
        return;
      }
      block += kBlockHeaderSize + (((header >> 1U) & 3U) == kRunBlock ? 1 : header >> 3U);
    }
  }

  std::optional<std::size_t> Finish() {
    if (size_ >= to_.size()) return std::nullopt;
    Store(static_cast<unsigned char>(*last_) | 1U, last_, 1);
    Store(size_ - kRootHeaderSize, &to_[3], 3);
    return size_;
  }

 private:
  /// Null once the frame has grown too large.
  char* Take(std::size_t size) {
    size_ += size;
    return size_ < to_.size() ? &to_[size_ - size] : nullptr;
  }

  std::span<char> to_;
  std::size_t size_ = 0;
  char* last_ = nullptr;  ///< The header of the last block, which is marked as such at the end.
};

/// How many of the stretches the next frame takes.
std::size_t CountForFrame(std::span<const Stretch> stretches, std::size_t& contentSize) {
  std::size_t count = 0;
  for (bool hasSearch = false; count < stretches.size(); ++count) {
    const bool isSearch = stretches[count].method >= Method::kLongMatches;
    if ((isSearch && hasSearch) || contentSize + stretches[count].bytes.size() > ZstdPageWriter::kLargestStretch) break;
    hasSearch |= isSearch;
    contentSize += stretches[count].bytes.size();
  }
  return count;
}

}  // namespace

void ZstdPageWriter::FreeContext::operator()(ZSTD_CCtx_s* context) const { ZSTD_freeCCtx(context); }

ZstdPageWriter::ZstdPageWriter(int level) : level_(level), entropy_(ZSTD_createCCtx()), search_(ZSTD_createCCtx()) {
  if (!entropy_ || !search_) throw std::bad_alloc();
  // It searches nothing, so its table is kept too small to cost anything.
  Checked(ZSTD_CCtx_setParameter(entropy_.get(), ZSTD_c_compressionLevel, 1));
  Checked(ZSTD_CCtx_setParameter(entropy_.get(), ZSTD_c_hashLog, ZSTD_HASHLOG_MIN));
  Checked(ZSTD_CCtx_setParameter(search_.get(), ZSTD_c_compressionLevel, std::max(1, level)));
}

std::span<char> ZstdPageWriter::Compress(const Stretch& stretch) {
  const ByteView bytes = stretch.bytes;
  if (stretch.method < Method::kEntropy) return {};
  const std::span<char> to = scratch_.Reserve(ZSTD_compressBound(bytes.size()));
  std::size_t size = 0;
  if (stretch.method == Method::kEntropy) {
    Checked(ZSTD_CCtx_reset(entropy_.get(), ZSTD_reset_session_only));
    size =
        Checked(ZSTD_compressSequences(entropy_.get(), to.data(), to.size(), nullptr, 0, bytes.data(), bytes.size()));
  } else {
    const bool isShort = stretch.method == Method::kShortMatches;
    if (level_ == 0) {
      Checked(ZSTD_CCtx_setParameter(search_.get(), ZSTD_c_minMatch, isShort ? 4 : 7));
      Checked(ZSTD_CCtx_setParameter(search_.get(), ZSTD_c_hashLog, isShort ? 15 : 12));
    }
    size = Checked(ZSTD_compress2(search_.get(), to.data(), to.size(), bytes.data(), bytes.size()));
    // Varied bytes that shrink this much, such as names, are nearly all matches. Better ones save another third.
    if (level_ == 0 && isShort && size < bytes.size() / 8 && size > std::max<std::size_t>(200, bytes.size() / 100)) {
      size = Checked(ZSTD_compressCCtx(search_.get(), to.data(), to.size(), bytes.data(), bytes.size(), kCarefulLevel));
    }
  }
  const std::span<char> blocks = to.first(size).subspan(Checked(ZSTD_frameHeaderSize(to.data(), size)));
  return blocks.size() < bytes.size() ? blocks : std::span<char>();
}

std::optional<std::size_t> ZstdPageWriter::Write(std::span<const Stretch> stretches, std::span<char> to) {
  std::size_t size = 0;
  while (!stretches.empty()) {
    std::size_t contentSize = 0;
    const std::size_t count = CountForFrame(stretches, contentSize);
    Frame frame(to.subspan(size), contentSize);
    for (const Stretch& stretch : stretches.first(count)) {
      if (const std::span<char> blocks = Compress(stretch); !blocks.empty()) {
        frame.AddBlocks(blocks);
      } else {
        frame.AddPlain(stretch.bytes, stretch.method == Method::kConstant ? kRunBlock : kRawBlock);
      }
    }
    const std::optional<std::size_t> frameSize = frame.Finish();
    if (!frameSize) return std::nullopt;  // ROOT refuses a block that is not smaller than its contents.
    size += *frameSize;
    stretches = stretches.subspan(count);
  }
  return size;
}

}  // namespace sheaf

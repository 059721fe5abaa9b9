#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"

struct ZSTD_CCtx_s;

namespace sheaf {

/// How a stretch of a page is stored. The searches are in the order of their effort.
enum class Method : std::uint8_t { kConstant, kRaw, kEntropy, kLongMatches, kShortMatches };

struct Stretch {
  ByteView bytes;
  Method method = Method::kRaw;
};

/// Compresses each stretch of a page in its own way, into ordinary ROOT blocks of one standard zstd frame each.
/// It keeps its contexts and memory from page to page. For one thread at a time.
class ZstdPageWriter {
 public:
  /// The most that a ROOT block holds, and so a stretch.
  static constexpr std::size_t kLargestStretch = 0xffffff;

  /// Unless it is 0, every search has this level of zstd.
  explicit ZstdPageWriter(int level);

  /// The stretches follow one another in memory, and `to` is as long as all of them. Returns the size, or nothing if
  /// they do not shrink.
  std::optional<std::size_t> Write(std::span<const Stretch> stretches, std::span<char> to);

 private:
  struct FreeContext {
    void operator()(ZSTD_CCtx_s* context) const;
  };

  /// The zstd blocks of a stretch, without a frame. They are in the scratch memory, or empty if it stays raw.
  std::span<char> Compress(const Stretch& stretch);

  int level_;
  std::unique_ptr<ZSTD_CCtx_s, FreeContext> entropy_;
  std::unique_ptr<ZSTD_CCtx_s, FreeContext> search_;
  Buffer scratch_;
};

}  // namespace sheaf

#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/cache/cache.hpp"
#include "sheaf/cache/identity.hpp"
#include "sheaf/read/meter.hpp"

namespace sheaf {

/// An input behind a cache.
class CachedInput final : public VectorSource<ByteSource> {
 public:
  /// The outline is the origin's word of today, so it is read from memory, and the cache is made to agree with it.
  CachedInput(std::shared_ptr<const ByteSource> origin, Excerpt outline, std::unique_ptr<Cache::Entry> entry,
              std::shared_ptr<Meter> meter);
  /// Without an origin. If the size is not known, the cached file header tells it.
  CachedInput(std::string name, std::optional<std::uint64_t> size, std::unique_ptr<Cache::Entry> entry,
              std::shared_ptr<Meter> meter);

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override;
  /// Takes the span out of the cache, and warns if the origin has other bytes. Throws if there is no origin.
  bool Distrust(Span span) const override;

  bool IsOffline() const { return !origin_; }
  bool ReadFromOutline(const ReadPart& part) const { return outline_.Fill(part); }
  /// Fills what the cache holds of the parts, and returns the rest.
  std::vector<ReadPart> ReadHeld(std::span<const ReadPart> parts) const;
  /// Waits until the cache holds what has been read.
  void Settle() const { entry_->Settle(); }
  std::string CacheTitle() const { return entry_->Title(); }
  /// Only the first time.
  void WarnOnce(const std::string& text) const;

 private:
  void KeepOutline() const;
  void KeepStreamerInfo() const;
  void CompleteFirstRelease();

  std::shared_ptr<const ByteSource> origin_;
  std::string name_;
  std::uint64_t size_;
  Excerpt outline_;
  std::unique_ptr<Cache::Entry> entry_;
  std::shared_ptr<Meter> meter_;
  mutable std::atomic<bool> hasWarned_ = false;
};

}  // namespace sheaf

#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sheaf/read/meter.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// Turns the parts that a reader asks for, in any order, into metered requests to an origin.
class Fetcher final : public VectorSource<ByteSource> {
 public:
  struct Settings {
    bool vectorReads = true;
    std::uint64_t gapSize = 0;
    bool isRemote = false;  ///< Then it keeps small reads: opening a dataset asks for the same metadata several times.
  };

  Fetcher(std::shared_ptr<const Origin> origin, std::shared_ptr<Meter> meter, const Settings& settings)
      : origin_(std::move(origin)), meter_(std::move(meter)), settings_(settings) {}

  const std::string& Name() const override { return origin_->Name(); }
  std::uint64_t Size() const override { return origin_->Size(); }
  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override;
  /// The way from a server or store may have damaged the bytes.
  bool Distrust(Span span) const override;

 private:
  void Fetch(std::span<const ReadPart> parts) const;
  void Request(std::span<const ReadPart> parts) const;

  std::shared_ptr<const Origin> origin_;
  std::shared_ptr<Meter> meter_;
  Settings settings_;
  mutable std::mutex mutex_;  ///< Guards what follows.
  mutable std::map<Span, Bytes> remembered_;
  mutable std::uint64_t rememberedBytes_ = 0;
};

}  // namespace sheaf

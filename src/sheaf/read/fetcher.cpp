#include "sheaf/read/fetcher.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kMostRemembered = 2 * kMiB;

/// Parts that are fetched as one range into memory of its own, as they overlap or have gaps between them.
struct Detour {
  std::uint64_t offset = 0;
  Bytes bytes;
  std::span<const ReadPart> parts;
};

}  // namespace

std::uint64_t Fetcher::ReadParts(std::span<const ReadPart> parts) const {
  if (!settings_.isRemote || parts.size() != 1) {
    Fetch(parts);
    return 0;
  }
  const std::span<char> to = parts.front().to;
  const Span span{.offset = parts.front().offset, .length = to.size()};
  std::unique_lock lock(mutex_);
  if (const auto known = remembered_.find(span); known != remembered_.end()) {
    std::ranges::copy(known->second, to.begin());
    return 0;
  }
  lock.unlock();
  Fetch(parts);
  lock.lock();
  if (rememberedBytes_ + span.length + kKiB <= kMostRemembered) {
    remembered_.try_emplace(span, to.data(), to.size());
    rememberedBytes_ += span.length + kKiB;
  }
  return 0;
}

bool Fetcher::Distrust(Span span) const {
  const std::scoped_lock lock(mutex_);
  std::erase_if(remembered_,
                [&](const auto& known) { return known.first.offset < span.End() && span.offset < known.first.End(); });
  return settings_.isRemote;
}

void Fetcher::Fetch(std::span<const ReadPart> parts) const {
  std::vector<ReadPart> sorted;
  for (const ReadPart& part : parts) {
    Require({.offset = part.offset, .length = part.to.size()});
    if (!part.to.empty()) sorted.push_back(part);
  }
  std::ranges::sort(sorted, {}, &ReadPart::offset);

  std::vector<ReadPart> ranges;
  std::list<Detour> detours;
  for (std::span<const ReadPart> rest = sorted; !rest.empty();) {
    const ReadPart& first = rest.front();
    std::uint64_t end = first.End();
    bool isDirect = true;
    std::size_t count = 1;
    for (; count < rest.size(); ++count) {
      const ReadPart& next = rest[count];
      const bool continues = next.offset == end && next.to.data() == first.to.data() + (end - first.offset);
      const bool isNear = next.offset < end || (settings_.gapSize > 0 && next.offset - end <= settings_.gapSize);
      if (!continues && !isNear) break;
      isDirect &= continues;
      end = std::max(end, next.End());
    }
    std::span<char> to(first.to.data(), end - first.offset);
    if (!isDirect) to = detours.emplace_back(first.offset, Bytes(to.size(), '\0'), rest.first(count)).bytes;
    ranges.push_back({.offset = first.offset, .to = to});
    rest = rest.subspan(count);
  }

  const std::size_t step = settings_.vectorReads ? ranges.size() : 1;
  for (std::size_t first = 0; first < ranges.size(); first += step) Request({&ranges[first], step});
  for (const Detour& detour : detours) {
    for (const ReadPart& part : detour.parts) {
      detour.bytes.copy(part.to.data(), part.to.size(), part.offset - detour.offset);
    }
  }
}

void Fetcher::Request(std::span<const ReadPart> parts) const {
  const double start = meter_->Now();
  origin_->ReadParts(parts);
  meter_->Note(Meter::From::kOrigin, Name(), start, parts);
}

}  // namespace sheaf

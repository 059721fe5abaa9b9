#include "sheaf/read/cached_input.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/seals.hpp"

namespace sheaf {
namespace {

/// Whether any of `hits`, which lie in the range that `right` holds from `offset` on, has other bytes.
bool Differ(std::span<const ReadPart> hits, std::uint64_t offset, ByteView right) {
  return std::ranges::any_of(hits, [&](const ReadPart& hit) {
    return ByteView(hit.to.data(), hit.to.size()) != right.substr(hit.offset - offset, hit.to.size());
  });
}

}  // namespace

CachedInput::CachedInput(std::shared_ptr<const ByteSource> origin, Excerpt outline, std::unique_ptr<Cache::Entry> entry,
                         std::shared_ptr<Meter> meter)
    : origin_(std::move(origin)),
      name_(origin_->Name()),
      size_(origin_->Size()),
      outline_(std::move(outline)),
      entry_(std::move(entry)),
      meter_(std::move(meter)) {
  KeepOutline();
  KeepStreamerInfo();
}

CachedInput::CachedInput(std::string name, std::optional<std::uint64_t> size, std::unique_ptr<Cache::Entry> entry,
                         std::shared_ptr<Meter> meter)
    : name_(std::move(name)), size_(size.value_or(UINT64_MAX)), entry_(std::move(entry)), meter_(std::move(meter)) {
  if (!size) CompleteFirstRelease();
}

// 0.1.0 kept neither the size, nor the headers of keys, of which their list has copies.
void CachedInput::CompleteFirstRelease() {
  const Head head = ReadHead(*this);
  size_ = head.end;
  const Bytes list = Read(head.keyList);
  Decoder in(list);
  DecodeKey(in);
  for (std::uint32_t count = in.U32(); count > 0; --count) {
    Decoder copy = in;
    const Key key = DecodeKey(in);
    if (!key.className.starts_with("TDirectory")) outline_.Add(key.span.offset, Bytes(copy.Raw(key.headerSize)));
  }
}

void CachedInput::KeepOutline() const {
  std::vector<Bytes> held;
  held.reserve(outline_.Ranges().size());
  std::vector<ReadPart> parts;
  for (const auto& [offset, bytes] : outline_.Ranges()) {
    parts.push_back({.offset = offset, .to = held.emplace_back(bytes.size(), '\0')});
  }
  SourceIndex::Served served = entry_->Serve(parts);
  for (const ReadPart& hit : served.hits) {
    const auto& [offset, bytes] = *std::prev(outline_.Ranges().upper_bound(hit.offset));
    if (!Differ({&hit, 1}, offset, bytes)) continue;
    entry_->Drop({.offset = hit.offset, .length = hit.to.size()});
    served.misses.push_back(hit);
  }
  for (const ReadPart& miss : served.misses) outline_.Fill(miss);
  entry_->Add(served.misses);
}

// TFile reads it at every open, so without it, what other readers have cached would be of no use to ROOT offline.
void CachedInput::KeepStreamerInfo() const {
  try {
    const Span span = ReadHead(*this).streamerInfo;
    if (span.offset == 0) return;
    Insist(*this, span, [&] {
      const Bytes bytes = Read(span);
      Decoder in(bytes);
      const Key key = DecodeKey(in);
      in = Decoder(bytes);
      in.Raw(key.headerSize);
      if (key.span.offset != span.offset || !Decompresses(in.Raw(key.Payload().length), key.objectSize)) {
        throw Error("the streamer info is damaged");
      }
    });
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return;  // A reader that needs it says so.
  }
}

std::vector<ReadPart> CachedInput::ReadHeld(std::span<const ReadPart> parts) const {
  const double start = meter_->Now();
  SourceIndex::Served served = entry_->Serve(parts);
  meter_->Note(Meter::From::kCache, name_, start, served.hits);
  return std::move(served.misses);
}

std::uint64_t CachedInput::ReadParts(std::span<const ReadPart> parts) const {
  std::uint64_t cached = 0;
  for (const ReadPart& part : parts) {
    Require({.offset = part.offset, .length = part.to.size()});
    cached += part.to.size();
  }
  if (std::ranges::all_of(parts, [&](const ReadPart& part) { return outline_.Fill(part); })) return cached;
  const std::vector<ReadPart> misses = ReadHeld(parts);
  if (misses.empty()) return cached;
  if (IsOffline()) {
    throw IoError(Format("{} lacks the {} bytes at offset {} of '{}', and the read is offline", entry_->Title(),
                         misses.front().to.size(), misses.front().offset, name_));
  }
  origin_->ReadParts(misses);
  entry_->Add(misses);
  for (const ReadPart& miss : misses) cached -= miss.to.size();
  return cached;
}

bool CachedInput::Distrust(Span span) const {
  if (span.length == 0 || !span.FitsIn(size_)) return false;
  if (IsOffline()) {
    throw IoError(Format("{} holds a damaged copy of the {} bytes at offset {} of '{}', and the read is offline",
                         entry_->Title(), span.length, span.offset, name_));
  }
  Settle();
  Bytes held(span.length, '\0');
  const ReadPart part{.offset = span.offset, .to = held};
  const std::vector<ReadPart> hits = entry_->Serve({&part, 1}).hits;
  origin_->Distrust(span);
  if (hits.empty()) return true;  // Another thread may have dropped it, and this one's bytes came from there.
  entry_->Drop(span);
  if (!Differ(hits, span.offset, origin_->Read(span))) return true;
  WarnOnce(Format("the {} bytes at offset {} of '{}' were damaged on their way into {}; they are fetched again",
                  span.length, span.offset, name_, entry_->Title()));
  return true;
}

void CachedInput::WarnOnce(const std::string& text) const {
  if (!hasWarned_.exchange(true)) entry_->Warn(text);
}

}  // namespace sheaf

#include "sheaf/cache/source_index.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"

namespace sheaf {

/// A part that lies in one range of a record. Only whole blocks can be checked, so those that it covers are read
/// straight into its memory, and one that it cuts at either end into memory of its own.
class SourceIndex::Hit {
 public:
  Hit(ReadPart part, Stretch stretch) : part_(part), stretch_(std::move(stretch)) {}

  const ReadPart& Part() const { return part_; }
  const CacheRecord& Record() const { return *stretch_.record; }

  /// Adds its reads to the last request if they can follow that one's. Returns which request has them.
  std::size_t Ask(std::vector<Get>& gets) {
    const CacheRecord::Range& range = *stretch_.range;
    const std::uint64_t from = part_.offset - range.source.offset;
    const std::uint64_t to = from + part_.to.size();
    for (std::uint64_t next = from / kCacheBlockSize * kCacheBlockSize; next < to;) {
      const std::uint64_t wholeEnd = to == range.source.length ? to : to / kCacheBlockSize * kCacheBlockSize;
      if (next >= from && next < wholeEnd) {
        pieces_.push_back({.offset = next, .to = part_.to.subspan(next - from, wholeEnd - next)});
      } else {
        std::vector<char>& edge = edges_.emplace_back(std::min(kCacheBlockSize, range.source.length - next));
        pieces_.push_back({.offset = next, .to = edge});
      }
      next = pieces_.back().End();
    }
    const std::uint64_t position = range.position + pieces_.front().offset;
    if (gets.empty() || gets.back().id.name != Record().blob || gets.back().parts.back().End() > position) {
      gets.push_back({.id = {.name = Record().blob}});
    }
    for (const ReadPart& piece : pieces_) {
      gets.back().parts.push_back({.offset = range.position + piece.offset, .to = piece.to});
    }
    return gets.size() - 1;
  }

  /// Returns whether all checksums are right. Only then is the part filled.
  bool Finish() const {
    const std::uint64_t from = part_.offset - stretch_.range->source.offset;
    for (const ReadPart& piece : pieces_) {
      const ByteView bytes(piece.to.data(), piece.to.size());
      for (std::size_t done = 0; done < bytes.size(); done += kCacheBlockSize) {
        const std::size_t block = stretch_.range->firstChecksum + ((piece.offset + done) / kCacheBlockSize);
        if (Checksum(bytes.substr(done, kCacheBlockSize)) != Record().checksums[block]) return false;
      }
      const std::uint64_t first = std::max(from, piece.offset);
      const ByteView wanted = bytes.substr(first - piece.offset, from + part_.to.size() - first);
      if (wanted.data() != &part_.to[first - from]) std::ranges::copy(wanted, &part_.to[first - from]);
    }
    return true;
  }

 private:
  ReadPart part_;
  Stretch stretch_;
  std::vector<ReadPart> pieces_;  ///< Offsets count from the start of the range.
  std::vector<std::vector<char>> edges_;
};

void SourceIndex::SplitAt(std::uint64_t offset) {
  const auto next = stretches_.lower_bound(offset);
  if (next == stretches_.begin()) return;
  const auto stretch = std::prev(next);
  if (stretch->second.end <= offset) return;
  stretches_.emplace(offset, stretch->second);
  stretch->second.end = offset;
}

void SourceIndex::Erase(Span span) {
  SplitAt(span.offset);
  SplitAt(span.End());
  stretches_.erase(stretches_.lower_bound(span.offset), stretches_.lower_bound(span.End()));
}

void SourceIndex::Insert(CacheRecord record) {
  const auto shared = records_.emplace_back(std::make_shared<const CacheRecord>(std::move(record)));
  for (const CacheRecord::Range& range : shared->ranges) {
    Erase(range.source);
    stretches_[range.source.offset] = {.end = range.source.End(), .record = shared, .range = &range};
  }
}

void SourceIndex::Forget(const CacheRecord& record) {
  std::unique_lock lock(mutex_);
  std::erase_if(stretches_, [&](const auto& entry) { return entry.second.record.get() == &record; });
  const auto count = std::erase_if(records_, [&](const auto& known) { return known.get() == &record; });
  lock.unlock();
  if (count > 0) shelf_->Discard(record);
}

std::vector<std::shared_ptr<const CacheRecord>> SourceIndex::RecordsAt(const ReadPart& part) {
  const std::scoped_lock lock(mutex_);
  for (CacheRecord& record : shelf_->Discover({&part, 1})) Insert(std::move(record));
  const auto overlaps = [&](const CacheRecord::Range& range) {
    return range.source.offset < part.End() && part.offset < range.source.End();
  };
  std::vector<std::shared_ptr<const CacheRecord>> found;
  for (const auto& record : records_) {
    if (std::ranges::any_of(record->ranges, overlaps)) found.push_back(record);
  }
  return found;
}

void SourceIndex::Hide(Span span) {
  const std::scoped_lock lock(mutex_);
  Erase(span);
}

std::vector<SourceIndex::Hit> SourceIndex::Find(std::span<const ReadPart> parts, std::vector<ReadPart>& misses) {
  const std::scoped_lock lock(mutex_);
  for (CacheRecord& record : shelf_->Discover(parts)) Insert(std::move(record));
  std::vector<Hit> hits;
  for (ReadPart part : parts) {
    auto stretch = stretches_.upper_bound(part.offset);
    if (stretch != stretches_.begin() && std::prev(stretch)->second.end > part.offset) --stretch;
    while (!part.to.empty()) {
      const bool isHit = stretch != stretches_.end() && stretch->first <= part.offset;
      std::uint64_t end = part.End();
      if (stretch != stretches_.end()) end = std::min(end, isHit ? stretch->second.end : stretch->first);
      const ReadPart piece{.offset = part.offset, .to = part.to.first(end - part.offset)};
      if (isHit) {
        hits.emplace_back(piece, (stretch++)->second);
      } else {
        misses.push_back(piece);
      }
      part = {.offset = end, .to = part.to.subspan(piece.to.size())};
    }
  }
  return hits;
}

SourceIndex::Served SourceIndex::Serve(std::span<const ReadPart> parts) {
  Served served;
  if (parts.empty()) return served;
  std::vector<Hit> hits = Find(parts, served.misses);
  std::vector<Get> gets;
  std::vector<std::size_t> requests(hits.size());
  std::ranges::transform(hits, requests.begin(), [&](Hit& hit) { return hit.Ask(gets); });
  shelf_->Read(gets);
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const bool isGood = !gets[requests[i]].isMissing && hits[i].Finish();
    (isGood ? served.hits : served.misses).push_back(hits[i].Part());
    if (!isGood) Forget(hits[i].Record());
  }
  return served;
}

void SourceIndex::Add(ByteView header, ByteView data) {
  std::optional<CacheRecord> record = shelf_->Add(header, data);
  const std::scoped_lock lock(mutex_);
  if (record) Insert(std::move(*record));
}

}  // namespace sheaf

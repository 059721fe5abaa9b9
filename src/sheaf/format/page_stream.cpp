#include "sheaf/format/page_stream.hpp"

#include <algorithm>
#include <future>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"

namespace sheaf {
namespace {

/// A page or column counts this much towards a request beside its bytes, for the memory that describes it.
constexpr std::uint64_t kItemWeight = 256;

std::map<Span, Bytes> FindRepeated(std::span<const PageStream::SlotPage> pages) {
  std::vector<Span> spans;
  for (const auto& [slot, page] : pages) {
    if (page->span.length > 0) spans.push_back(page->span);
  }
  std::ranges::sort(spans);
  std::map<Span, Bytes> repeated;
  for (std::size_t i = 1; i < spans.size(); ++i) {
    if (spans[i] == spans[i - 1]) repeated.try_emplace(spans[i]);
  }
  return repeated;
}

}  // namespace

PageStream::PageStream(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns, ReadAhead ahead,
                       MayCut mayCut)
    : walk_(dataset, columns), ahead_(ahead), mayCut_(std::move(mayCut)) {}

void PageStream::Run(std::uint64_t first, std::uint64_t last, const std::function<bool(const Slice&)>& take) {
  next_ = first;
  last_ = last;
  requestSize_ = ahead_.first;
  open_.reset();
  Piece piece;
  std::future<Piece> coming;
  for (std::size_t turn = 0; coming.valid() || HasMore();) {
    piece = coming.valid() ? coming.get() : Fetch(readers_.at(turn));
    if (ahead_.most > 0 && HasMore()) {
      turn = 1 - turn;
      // It is deferred only if no thread can be had.
      coming =
          std::async(std::launch::async | std::launch::deferred, [this, turn] { return Fetch(readers_.at(turn)); });
    }
    if (!std::ranges::all_of(piece.slices, take)) return;
  }
}

void PageStream::OpenNext() {
  open_ = std::make_shared<OpenCluster>(OpenCluster{.cluster = walk_.Locate(next_++)});
  std::vector<StoredColumn>& columns = open_->cluster.columns;
  open_->pages.reserve(columns.size());
  for (std::size_t slot = 0; slot < columns.size(); ++slot) {
    for (StoredPage& page : columns[slot].pages) open_->pages.push_back({.slot = slot, .page = &page});
  }
}

PageStream::Slice PageStream::CutSlice(std::uint64_t& weight) {
  const std::span<const SlotPage> pages = open_->pages;
  const std::size_t first = open_->planned;
  std::size_t end = first;
  const auto mayEnd = [&] {
    if (ahead_.most == 0 || end == first) return false;
    return !mayCut_ || (pages[end].slot != pages[end - 1].slot && mayCut_(open_->cluster, pages[end].slot));
  };
  for (; end < pages.size(); ++end) {
    const std::uint64_t more = kItemWeight + pages[end].page->span.length;
    if (weight + more > requestSize_ && mayEnd()) break;
    weight += more;
  }
  open_->planned = end;
  const bool isLast = end == pages.size();
  if (first == 0 && !isLast) open_->repeated = FindRepeated(pages);
  return {.cluster = &open_->cluster,
          .pages = pages.subspan(first, end - first),
          .endSlot = isLast ? open_->cluster.columns.size() : pages[end].slot,
          .isFirst = first == 0,
          .isLast = isLast};
}

PageStream::Piece PageStream::Plan() {
  Piece piece;
  std::uint64_t weight = 0;
  // Another cluster is begun only if one like the last would still fit.
  for (std::uint64_t last = 0; HasMore() && weight + last <= requestSize_;) {
    const std::uint64_t before = weight;
    if (!open_) {
      OpenNext();
      weight += kItemWeight + (open_->cluster.columns.size() * sizeof(StoredColumn));
    }
    piece.clusters.push_back(open_);
    if (!piece.slices.emplace_back(CutSlice(weight)).isLast) break;
    open_.reset();
    last = weight - before;
  }
  requestSize_ = std::min(2 * requestSize_, ahead_.most);
  return piece;
}

PageStream::Piece PageStream::Fetch(BlobReader& reader) {
  Piece piece = Plan();
  std::vector<Span> spans;
  for (std::size_t i = 0; i < piece.slices.size(); ++i) {
    const std::map<Span, Bytes>& repeated = piece.clusters[i]->repeated;
    for (const auto& [slot, page] : piece.slices[i].pages) {
      const auto copy = repeated.find(page->span);
      if (copy != repeated.end()) page->bytes = copy->second;
      spans.push_back(page->bytes.empty() ? page->span : Span());
    }
  }
  const StoredDataset& dataset = walk_.Dataset();
  for (int reading = 1;; ++reading) {
    if (Deliver(piece, reader.Read(dataset.Source(), spans, dataset.MaxKeySize()), reading < kMostReadings)) break;
  }
  if (!open_ || open_->repeated.empty()) return piece;
  for (const auto& [slot, page] : piece.slices.back().pages) {
    const auto copy = open_->repeated.find(page->span);
    if (copy != open_->repeated.end() && copy->second.empty()) copy->second = page->bytes;
  }
  return piece;
}

bool PageStream::Deliver(const Piece& piece, std::span<const ByteView> blobs, bool mayRepeat) const {
  auto next = blobs.begin();
  bool isSound = true;
  for (const Slice& slice : piece.slices) {
    for (const auto& [slot, page] : slice.pages) {
      const ByteView blob = *next++;
      if (blob.empty()) continue;
      page->bytes = blob.substr(0, blob.size() - (page->hasChecksum ? kChecksumSize : 0));
      if (!page->hasChecksum || HasValidChecksum(blob)) continue;
      isSound = false;
      if (walk_.Dataset().Source().Distrust(page->span) && mayRepeat) continue;
      const StoredCluster& cluster = *slice.cluster;
      throw Error(Format("the checksum of the page at offset {} is wrong (field '{}', entries {} to {})",
                         page->span.offset, walk_.FieldOf(slot), cluster.firstEntry,
                         cluster.firstEntry + cluster.entries - 1));
    }
  }
  return isSound;
}

}  // namespace sheaf

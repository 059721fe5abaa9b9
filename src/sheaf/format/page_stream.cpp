#include "sheaf/format/page_stream.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/reader_number.hpp"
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

/// Orders pages by how far into their column they start, as that is about when the reader comes to them.
void Interleave(const StoredCluster& cluster, std::span<PageStream::SlotPage> pages) {
  if (pages.empty() || pages.front().slot == pages.back().slot) return;
  std::vector<std::pair<double, PageStream::SlotPage>> placed;
  for (std::size_t slot = pages.front().slot; slot <= pages.back().slot; ++slot) {
    double total = 1;
    for (const StoredPage& page : cluster.columns[slot].pages) total += page.elements;
    double before = 0;
    for (const StoredPage& page : cluster.columns[slot].pages) {
      placed.emplace_back(before / total, pages[placed.size()]);
      before += page.elements;
    }
  }
  std::ranges::stable_sort(placed, {}, [](const auto& one) { return one.first; });
  std::ranges::transform(placed, pages.begin(), [](const auto& one) { return one.second; });
}

}  // namespace

struct PageStream::Reading::OpenCluster {
  StoredCluster cluster;
  std::vector<SlotPage> pages;
  std::size_t planned = 0;             ///< Of the pages.
  std::size_t endSlot = 0;             ///< The first column that has a page beyond these.
  std::vector<std::size_t> plannedOf;  ///< By slot.
  /// If it takes several requests: the pages that it lists more than once, and a copy of those that have come.
  std::map<Span, Bytes> repeated;
};

PageStream::PageStream(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns, ReadAhead ahead,
                       FindRuns findRuns)
    : walk_(dataset, columns), ahead_(ahead), findRuns_(std::move(findRuns)) {}

void PageStream::Run(std::uint64_t first, std::uint64_t last, const std::function<bool(const Slice&)>& take) {
  Reading reading(*this, first, last);
  while (const Slice* slice = reading.Next()) {
    if (!take(*slice)) return;
  }
}

std::uint64_t PageStream::BytesRead() const {
  return std::transform_reduce(readers_.begin(), readers_.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&BlobReader::BytesRead));
}

std::uint64_t PageStream::CachedBytes() const {
  return std::transform_reduce(readers_.begin(), readers_.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&BlobReader::CachedBytes));
}

std::shared_ptr<BlobReader> PageStream::IdleReader() {
  const auto idle = std::ranges::find(readers_, 1, &std::shared_ptr<BlobReader>::use_count);
  return idle == readers_.end() ? readers_.emplace_back(std::make_shared<BlobReader>()) : *idle;
}

PageStream::Reading::Reading(PageStream& stream, std::uint64_t first, std::uint64_t last)
    : stream_(&stream), next_(first), last_(last), requestSize_(stream.ahead_.first) {}

const PageStream::Slice* PageStream::Reading::Next() {
  if (taken_ < piece_.slices.size()) return &piece_.slices[taken_++];
  piece_ = {};
  if (!coming_.valid() && !HasMore()) return nullptr;
  piece_ = coming_.valid() ? coming_.get() : Fetch(stream_->IdleReader());
  taken_ = 1;
  if (stream_->ahead_.most > 0 && HasMore()) {
    // It is deferred only if no thread can be had.
    coming_ = std::async(std::launch::async | std::launch::deferred,
                         [this, reader = stream_->IdleReader(), number = ReaderNumber::Get()] {
                           ReaderNumber::Take(number);
                           return Fetch(reader);
                         });
  }
  return &piece_.slices.front();
}

void PageStream::Reading::OpenNext() {
  open_ = std::make_shared<OpenCluster>(OpenCluster{.cluster = stream_->walk_.Locate(next_++)});
  std::vector<StoredColumn>& columns = open_->cluster.columns;
  open_->plannedOf.resize(columns.size());
  std::vector<SlotPage>& pages = open_->pages;
  pages.reserve(columns.size());
  std::size_t slot = 0;
  for (const std::size_t end : stream_->findRuns_ ? stream_->findRuns_(open_->cluster) : std::vector{columns.size()}) {
    const std::size_t first = pages.size();
    for (; slot < end; ++slot) {
      for (StoredPage& page : columns[slot].pages) pages.push_back({.slot = slot, .page = &page});
    }
    if (stream_->findRuns_) Interleave(open_->cluster, std::span(pages).subspan(first));
  }
}

PageStream::Slice PageStream::Reading::CutSlice(std::uint64_t& weight) {
  OpenCluster& open = *open_;
  const std::span<const SlotPage> pages = open.pages;
  const std::size_t first = open.planned;
  for (; open.planned < pages.size(); ++open.planned) {
    const std::uint64_t more = kItemWeight + pages[open.planned].page->span.length;
    if (weight + more > requestSize_ && requestSize_ > 0 && open.planned > first) break;
    weight += more;
    ++open.plannedOf[pages[open.planned].slot];
  }
  const std::vector<StoredColumn>& columns = open.cluster.columns;
  while (open.endSlot < columns.size() && open.plannedOf[open.endSlot] == columns[open.endSlot].pages.size()) {
    ++open.endSlot;
  }
  const bool isLast = open.planned == pages.size();
  if (first == 0 && !isLast) open.repeated = FindRepeated(pages);
  return {.cluster = &open.cluster,
          .pages = pages.subspan(first, open.planned - first),
          .endSlot = open.endSlot,
          .isFirst = first == 0,
          .isLast = isLast};
}

PageStream::Reading::Piece PageStream::Reading::Plan() {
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
  requested_ += weight;
  const ReadAhead& ahead = stream_->ahead_;
  if (requested_ >= 2 * requestSize_ * ahead.patience) requestSize_ = std::min(2 * requestSize_, ahead.most);
  return piece;
}

PageStream::Reading::Piece PageStream::Reading::Fetch(const std::shared_ptr<BlobReader>& reader) {
  Piece piece = Plan();
  std::vector<Span> spans;
  for (std::size_t i = 0; i < piece.slices.size(); ++i) {
    piece.slices[i].memory = reader;
    const std::map<Span, Bytes>& repeated = piece.clusters[i]->repeated;
    for (const auto& [slot, page] : piece.slices[i].pages) {
      const auto copy = repeated.find(page->span);
      if (copy != repeated.end()) page->bytes = copy->second;
      spans.push_back(page->bytes.empty() ? page->span : Span());
    }
  }
  const StoredDataset& dataset = stream_->walk_.Dataset();
  const std::vector<ByteView> blobs = reader->Read(dataset.Source(), spans, dataset.MaxKeySize());
  for (auto blob = blobs.begin(); const Slice& slice : piece.slices) {
    for (const SlotPage& page : slice.pages) Deliver(*slice.cluster, page, *blob++);
  }
  if (!open_ || open_->repeated.empty()) return piece;
  for (const auto& [slot, page] : piece.slices.back().pages) {
    const auto copy = open_->repeated.find(page->span);
    if (copy != open_->repeated.end() && copy->second.empty()) copy->second = page->bytes;
  }
  return piece;
}

void PageStream::Reading::Deliver(const StoredCluster& cluster, const SlotPage& to, ByteView blob) const {
  if (blob.empty()) return;
  StoredPage& page = *to.page;
  page.bytes = blob.substr(0, blob.size() - (page.hasChecksum ? kChecksumSize : 0));
  const StoredDataset& dataset = stream_->walk_.Dataset();
  for (int reading = 1; page.hasChecksum && !HasValidChecksum(blob); ++reading) {
    if (!dataset.Source().Distrust(page.span) || reading == kMostReadings) {
      throw Error(Format("the checksum of the page at offset {} is wrong (field '{}', entries {} to {})",
                         page.span.offset, stream_->walk_.FieldOf(to.slot), cluster.firstEntry,
                         cluster.firstEntry + cluster.entries - 1));
    }
    ReadBlob(dataset.Source(), page.span.offset, dataset.MaxKeySize(), {const_cast<char*>(blob.data()), blob.size()});
  }
}

}  // namespace sheaf

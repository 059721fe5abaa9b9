#include "sheaf/merge/cluster_joiner.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/base/text.hpp"

namespace sheaf::merge {
namespace {

// From these sizes on, what describes a cluster and its pages is a few percent of it.
constexpr std::uint64_t kLargeCluster = kMiB;
constexpr std::uint64_t kLargeColumn = 2 * kKiB;

constexpr std::uint64_t kUsualFactor = 4;
/// A cluster that shrinks more than this is large by what it holds.
constexpr std::uint64_t kHighestFactor = 128;

}  // namespace

ClusterJoiner::ClusterJoiner(ByteView header, std::size_t columns, const rootio::FillSettings& settings,
                             PageReceiver& receiver)
    : fields_(rootio::DecodeFieldTree(header)),
      settings_(settings),
      receiver_(&receiver),
      smallest_(std::min(settings.clusterSize / 8, std::max(kLargeCluster, columns * kLargeColumn))) {}

void ClusterJoiner::Expect(const Wish& wish) {
  wish_ = wish;
  seen_ = 0;
}

void ClusterJoiner::Flush() {
  if (const auto alone = std::exchange(alone_, {})) PassWhole(*alone);
  if (cutter_) cutter_->Flush();
}

/// None is larger than the page size, and if any column has several, some page comes near it.
bool ClusterJoiner::HasWantedPages(const HeldCluster& cluster) const {
  if (!wish_.cutsPages) return true;
  std::size_t largest = 0;
  std::set<std::uint32_t> columns;
  for (const HeldCluster::Page& page : cluster.pages) {
    largest = std::max(largest, page.packedSize);
    columns.insert(page.column);
  }
  return largest <= settings_.pageSize && (largest > settings_.pageSize / 2 || columns.size() == cluster.pages.size());
}

void ClusterJoiner::PassPages(const HeldCluster& cluster) {
  for (const HeldCluster::Page& page : cluster.pages) {
    if (page.isCompressed) {
      receiver_->AddCompressedPage(page.column, page.elements, page.bytes, page.packedSize);
      continue;
    }
    page.bytes.copy(receiver_->BeginPage(page.packedSize).data(), page.packedSize);
    receiver_->EndPage(page.column, page.elements);
  }
  for (const std::uint32_t column : cluster.suppressed) receiver_->SuppressColumn(column);
}

void ClusterJoiner::PassWhole(const HeldCluster& cluster) {
  PassPages(cluster);
  receiver_->EndCluster(cluster.entries, cluster.streamedTypes);
}

void ClusterJoiner::Cut(const HeldCluster& cluster, Span entries) {
  if (!cutter_) cutter_.emplace(fields_, settings_, *receiver_);
  if (const auto alone = std::exchange(alone_, {})) cutter_->Add(*alone, {.offset = 0, .length = alone->entries});
  cutter_->Add(cluster, entries);
}

bool ClusterJoiner::Passes(std::uint64_t storedSize, std::uint64_t packedSize) {
  if (isPassing_) return true;
  storedBytes_ += std::max(storedSize, packedSize / kHighestFactor);
  if ((storedBytes_ < smallest_ && !wish_.joinsNone) || wish_.cutsClusters || wish_.cutsPages || wish_.entries)
    return false;
  Flush();
  PassPages(std::exchange(open_, {}));
  return isPassing_ = true;
}

std::span<char> ClusterJoiner::BeginPage(std::size_t packedSize) {
  isGuessed_ |= settings_.compression != 0;
  if (Passes(packedSize / (settings_.compression == 0 ? 1 : kUsualFactor), packedSize)) {
    return receiver_->BeginPage(packedSize);
  }
  open_.pages.push_back({.packedSize = packedSize, .bytes = Bytes(packedSize, '\0')});
  return open_.pages.back().bytes;
}

void ClusterJoiner::EndPage(std::uint32_t column, std::uint32_t elements) {
  if (isPassing_) {
    receiver_->EndPage(column, elements);
    return;
  }
  open_.pages.back().column = column;
  open_.pages.back().elements = elements;
}

void ClusterJoiner::AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes,
                                      std::size_t packedSize) {
  if (Passes(bytes.size(), packedSize)) {
    receiver_->AddCompressedPage(column, elements, bytes, packedSize);
    return;
  }
  open_.pages.push_back(
      {.column = column, .elements = elements, .packedSize = packedSize, .isCompressed = true, .bytes = Bytes(bytes)});
}

void ClusterJoiner::SuppressColumn(std::uint32_t column) {
  isPassing_ ? receiver_->SuppressColumn(column) : void(open_.suppressed.insert(column));
}

std::uint64_t ClusterJoiner::EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) {
  const std::uint64_t stored = std::exchange(storedBytes_, 0);
  const bool isGuessed = std::exchange(isGuessed_, false);
  if (std::exchange(isPassing_, false)) return receiver_->EndCluster(entries, streamedTypes);

  HeldCluster cluster = std::exchange(open_, {});
  cluster.entries = entries;
  cluster.streamedTypes = streamedTypes;
  if (wish_.entries) {
    const std::uint64_t start = std::exchange(seen_, seen_ + entries);
    const std::uint64_t first = std::clamp(wish_.entries->offset, start, seen_);
    Cut(cluster, {.offset = first - start, .length = std::clamp(wish_.entries->End(), start, seen_) - first});
    return stored;
  }
  const std::uint64_t size = settings_.clusterSize;
  const bool isSmall = !wish_.joinsNone && stored < (wish_.cutsClusters ? size / 2 : smallest_);
  const bool mayBeTooLarge = wish_.cutsClusters && (isGuessed ? kUsualFactor * stored : stored) > size + (size / 4);
  const bool hasCompany = alone_ || (cutter_ && !cutter_->IsEmpty());
  if (mayBeTooLarge || !HasWantedPages(cluster) || (isSmall && hasCompany)) {
    Cut(cluster, {.offset = 0, .length = entries});
  } else if (isSmall) {
    alone_ = std::move(cluster);
  } else {
    Flush();
    PassWhole(cluster);
  }
  return stored;
}

}  // namespace sheaf::merge

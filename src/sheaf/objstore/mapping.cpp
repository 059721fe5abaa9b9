#include "sheaf/objstore/mapping.hpp"

#include <algorithm>
#include <numeric>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/objstore/request_limit.hpp"

namespace sheaf {
namespace {

/// A cluster of one column still has several requests in flight, and a retry repeats little.
constexpr std::uint64_t kLargestRequest = kLargestBlob / 4;

class Mapper {
 public:
  explicit Mapper(const Mapping& mapping) : mapping_(mapping) {}

  void StartColumn(std::uint64_t column) {
    column_ = column;
    values_ = 0;
  }

  void Add(Span bytes) {
    const bool mayJoin = !mapping_.hasObjectPerPage && values_ > 0 && bytes.offset == end_ &&
                         blobSize_ + bytes.length <= kLargestRequest;
    end_ = bytes.End();
    blobSize_ += bytes.length;
    // The checksums are not counted, so that sixteen pages of 64 KiB make a value of 1 MiB.
    const std::uint64_t payload = bytes.length - std::min(bytes.length, kChecksumSize);
    if (mayJoin && valuePayload_ + payload <= mapping_.spliceSize) {
      blobs_.back().valueSizes.back() += bytes.length;
      valuePayload_ += payload;
      return;
    }
    if (!mayJoin || !mapping_.coalesces || blobs_.back().valueSizes.size() == kMostValues) {
      const Coordinates at = mapping_.hasObjectPerPage ? Coordinates{.object = blobs_.size()}
                                                       : Coordinates{.dkey = column_, .akey = values_};
      blobs_.push_back({.offset = bytes.offset, .at = at});
      blobSize_ = bytes.length;
    }
    blobs_.back().valueSizes.push_back(bytes.length);
    valuePayload_ = payload;
    ++values_;
  }

  std::uint64_t End() const { return end_; }
  std::vector<PageBlob> Take() { return std::move(blobs_); }

 private:
  Mapping mapping_;
  std::vector<PageBlob> blobs_;
  std::uint64_t column_ = 0;
  std::uint64_t values_ = 0;  ///< Of the column.
  std::uint64_t end_ = 0;
  std::uint64_t blobSize_ = 0;
  std::uint64_t valuePayload_ = 0;
};

/// So a cluster of 16 MiB takes three blobs at most, also with its checksums, and a large one has several in flight.
constexpr std::uint64_t kLargestPacked = 8 * kMiB;

/// The ranges that a cluster's pages fill. There is one, unless the cluster has several keys.
std::vector<Span> RunsOfPages(const ClusterPages& cluster) {
  std::vector<Span> runs;
  for (const ColumnPages& column : cluster.columns) {
    for (const Page& page : column.pages) {
      if (runs.empty() || page.offset > runs.back().End()) runs.push_back({.offset = page.offset, .length = 0});
      if (page.offset == runs.back().End()) runs.back().length += page.size + kChecksumSize;
    }
  }
  return runs;
}

std::vector<PageBlob> Pack(const ClusterPages& cluster) {
  std::vector<PageBlob> blobs;
  for (Span rest : RunsOfPages(cluster)) {
    for (std::uint64_t count = RoundUp(rest.length, kLargestPacked) / kLargestPacked; count > 0; --count) {
      const auto size = static_cast<std::uint32_t>(rest.length / count);
      blobs.push_back({.offset = rest.offset, .at = {.dkey = blobs.size()}, .valueSizes = {size}});
      rest = {.offset = rest.offset + size, .length = rest.length - size};
    }
  }
  return blobs;
}

}  // namespace

std::uint64_t PageBlob::Size() const { return std::reduce(valueSizes.begin(), valueSizes.end(), std::uint64_t{0}); }

std::vector<PageBlob> MapCluster(const ClusterPages& cluster, const Mapping& mapping) {
  if (mapping.isPacked) return Pack(cluster);
  Mapper mapper(mapping);
  for (std::size_t column = 0; column < cluster.columns.size(); ++column) {
    mapper.StartColumn(column);
    for (const Page& page : cluster.columns[column].pages) {
      if (page.offset < mapper.End()) continue;
      const std::uint64_t end = page.offset + page.size + kChecksumSize;
      for (std::uint64_t offset = page.offset; offset < end; offset += kLargestRequest) {
        mapper.Add({.offset = offset, .length = std::min(kLargestRequest, end - offset)});
      }
    }
  }
  return mapper.Take();
}

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sheaf/format/container.hpp"
#include "sheaf/format/shared_loads.hpp"
#include "sheaf/rootio/page_list_decoder.hpp"

namespace sheaf {

/// An RNTuple in any ROOT file. It holds the header and the footer, and reads a page list only when it is asked for.
/// No dictionary is needed. Thread-safe.
class StoredDataset {
 public:
  struct ClusterGroup {
    std::uint64_t firstEntry = 0;
    std::uint64_t entries = 0;
    std::uint64_t firstCluster = 0;
    std::uint64_t clusters = 0;
    rootio::EnvelopeLink pageList;
  };

  /// `container` must outlive the dataset.
  StoredDataset(const Container& container, const Key& anchor);

  const ByteSource& Source() const { return *source_; }
  /// It knows no cluster.
  const ROOT::RNTupleDescriptor& Descriptor() const { return *descriptor_; }
  std::uint64_t Entries() const;
  std::uint64_t MaxKeySize() const { return anchor_.maxKeySize; }
  /// In entry order.
  const std::vector<ClusterGroup>& Groups() const { return groups_; }
  std::uint64_t CountClusters() const;
  /// The physical ones.
  std::vector<std::uint64_t> AllColumns() const;
  /// The checksum of the header, which is the schema hash of sheaf's records.
  std::uint64_t SchemaHash() const;
  /// Where header, footer and page lists are stored.
  std::vector<Span> Envelopes() const;

  /// These physical columns, which ascend, of a group's page list. Threads that want the same share it.
  std::shared_ptr<const rootio::DecodedPageList> LoadPageList(std::size_t group,
                                                              const std::vector<std::uint64_t>& columns) const;

 private:
  const ByteSource* source_;
  rootio::Anchor anchor_;
  std::shared_ptr<const ROOT::RNTupleDescriptor> descriptor_;
  std::vector<ClusterGroup> groups_;
  SharedLoads<std::pair<std::size_t, std::vector<std::uint64_t>>, rootio::DecodedPageList> pageLists_{false};
};

}  // namespace sheaf

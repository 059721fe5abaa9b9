#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/format/blob_reader.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/rootio/envelopes.hpp"

namespace sheaf {

struct StoredPage {
  Span span;  ///< With its checksum, if it has one.
  /// Without it. Empty for the default values of a column that was added after the page's entries were written.
  ByteView bytes;
  std::uint32_t elements = 0;
  std::uint64_t packedSize = 0;
  bool hasChecksum = false;

  /// The packed bytes, in `scratch` if need be. Throws unless they are as many as its elements take.
  ByteView Unzip(Buffer& scratch) const;
};

struct StoredColumn {
  bool suppressed = false;
  std::uint32_t compression = 0;
  std::vector<StoredPage> pages;
};

/// An RNTuple in any ROOT file, as checked pages. No dictionary is needed. For one thread at a time.
class StoredDataset {
 public:
  struct Cluster {
    std::uint64_t id = 0;
    std::uint64_t firstEntry = 0;
    std::uint64_t entries = 0;
  };

  /// `container` must outlive the dataset.
  StoredDataset(const Container& container, const Key& anchor);

  const ROOT::RNTupleDescriptor& Descriptor() const { return *descriptor_; }
  std::uint64_t Entries() const;
  std::uint64_t MaxKeySize() const { return maxKeySize_; }
  /// In entry order.
  const std::vector<Cluster>& Clusters() const { return clusters_; }
  std::uint64_t CountColumns() const;
  /// The checksum of the header, which is the schema hash of sheaf's records.
  std::uint64_t SchemaHash() const;
  /// Where header, footer and page lists are stored.
  const std::vector<Span>& Envelopes() const { return envelopes_; }

  /// Where the pages of a physical column are. Their bytes are not read.
  StoredColumn Locate(const Cluster& cluster, std::uint64_t column) const;
  /// Reads these physical columns of a cluster, and throws if a checksum is wrong. Valid until the next call.
  std::vector<StoredColumn> Load(const Cluster& cluster, std::span<const std::uint64_t> columns);
  const BlobReader& Reader() const { return reader_; }

 private:
  const ByteSource* source_;
  std::uint64_t maxKeySize_ = 0;
  std::shared_ptr<const ROOT::RNTupleDescriptor> descriptor_;
  std::vector<Cluster> clusters_;
  std::vector<Span> envelopes_;
  BlobReader reader_;
};

}  // namespace sheaf

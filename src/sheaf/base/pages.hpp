#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// Where a sealed page lies. Its checksum follows it and is not counted in `size`.
struct Page {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t elements = 0;
};

struct ColumnPages {
  bool suppressed = false;  ///< Another representation of the field holds this cluster's values.
  std::vector<Page> pages;
};

/// A cluster's entry in the page list.
struct ClusterPages {
  std::uint64_t entries = 0;
  std::uint32_t compression = 0;
  std::vector<ColumnPages> columns;
};

/// Serialised TStreamerInfo objects, by class name, version and checksum. Merging them needs no dictionary.
using TypeSet = std::map<std::string, Bytes>;

/// A dataset's schema as it is stored.
struct Schema {
  Bytes header;   ///< The RNTuple header envelope, uncompressed.
  TypeSet types;  ///< The classes that its fields name.
};

/// Takes the pages of one cluster after another: from ROOT's fields, or from an input that is being copied.
class PageReceiver {
 public:
  virtual ~PageReceiver() = default;

  /// Room for a page's packed, uncompressed bytes. EndPage follows once they are there.
  virtual std::span<char> BeginPage(std::size_t packedSize) = 0;
  virtual void EndPage(std::uint32_t column, std::uint32_t elements) = 0;
  /// The page that ended last, once more for another column. False if it must be given again.
  virtual bool RepeatPage(std::uint32_t /*column*/) { return false; }
  /// A page that is already compressed with the dataset's setting, without its checksum.
  virtual void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes,
                                 std::size_t packedSize) = 0;
  virtual void SuppressColumn(std::uint32_t column) = 0;
  /// `streamedTypes` are the classes that streamer fields have met. Returns the bytes that the pages take.
  virtual std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) = 0;
};

}  // namespace sheaf

#pragma once

#include <cstdint>

#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/stored_extent.hpp"

namespace sheaf {

/// Moves a packed record and its blobs from offset 0 to `offset`. Returns the extent's bytes that are not pages.
Bytes LayDown(Record& record, std::span<PageBlob> blobs, std::uint64_t offset);

/// For recovery. Lays extents end to end as a file would have them, and keeps all of that file that is not their pages.
class Assembly {
 public:
  /// Makes room for the `expected` extents.
  Assembly(const Head& head, std::span<const StoredExtent> expected);

  /// Returns the record with its final offsets.
  Record Append(StoredExtent extent);
  /// Adds the tail of a sealed catalog of those records. Without it, the file is a partial one. The rest
  /// says where their pages are, in case some must be read.
  void Finish(const Catalog& catalog, const std::string& url, const StoreSettings& settings, std::uint64_t generation);
  const Head& GetHead() const { return head_; }
  /// Call it last.
  StoreImage TakeImage(std::uint64_t generation, std::uint64_t edition = 0);

 private:
  Head head_;
  std::uint64_t end_;
  Bytes skeleton_;
  Bytes index_;
};

}  // namespace sheaf

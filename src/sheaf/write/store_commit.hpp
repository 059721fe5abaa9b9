#pragma once

#include <mutex>
#include <vector>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/format/stager.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/metadata_writer.hpp"

namespace sheaf {

/// Makes the metadata of a dataset in a store, at commit and in recovery: it lays the ranks' extents end to end as a
/// file would have them, and stores all of that file that is not pages. Each rank stores the records of its own
/// extents; only their index, the first blob and the last ones go through rank 0.
class StoreCommit {
 public:
  /// `anchor` has the generation and the edition.
  StoreCommit(const Group& group, std::string url, StoreSettings settings, Head head, const StoreAnchor& anchor,
              MetadataWriter::Write write);

  /// Of an extent at offset 0. Thread-safe.
  void Note(Record record, std::span<const PageBlob> blobs);

  // These are as in Destination.
  std::vector<Record> Finish(Failure& failure);
  void WriteLists(Catalog& catalog, std::span<const Record> held);
  /// On rank 0. Stores the rest, and returns the anchor that makes it the dataset.
  StoreAnchor End(const Catalog& catalog);
  const Head& GetHead() const { return head_; }

 private:
  struct Noted {
    Record record;
    Bytes index;
  };

  /// For what follows the extents.
  WriteAt TailWriter();
  std::shared_ptr<const ByteSource> OpenPages(ByteView index) const;

  Group group_;
  std::string url_;
  StoreSettings settings_;
  Head head_;
  StoreAnchor anchor_;
  MetadataWriter metadata_;
  std::mutex mutex_;  ///< Guards the two members below.
  std::vector<Noted> noted_;
  std::uint64_t pageBytes_ = 0;  ///< This rank's, and after Finish those of all.
  std::uint64_t end_ = 0;        ///< Of the extents, after Finish.
  Bytes index_;                  ///< On rank 0.
};

}  // namespace sheaf

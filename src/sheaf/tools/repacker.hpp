#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sheaf/format/shared_scan.hpp"
#include "sheaf/tools/recovery_output.hpp"

// How recovery copies intact records, with their pages and without padding, into a new file.
namespace sheaf {

/// A record of the input that is to be copied.
struct Taken {
  std::uint64_t offset = 0;
  std::uint64_t place = 0;  ///< In the order of entries, if it is a task's. The copy is not.
  std::string owner;        ///< As for Catalog::Add.
};

/// Of the record's extent in a copy.
std::uint64_t RepackedLength(const Record& record, std::span<const ByteView> pages);

/// Appends records to a new file, one after the other.
class Repacker {
 public:
  using Write = std::function<void(Extent& extent, std::uint64_t offset)>;
  /// `write` is as in RecoveryOutput.
  Repacker(const Uuid& uuid, std::uint64_t offset, Write write) : uuid_(uuid), end_(offset), write_(std::move(write)) {}

  /// Both return the record of the copy.
  Record Append(Record record, std::span<const ByteView> pages);
  Record Append(const ByteSource& source, const Uuid& uuid, const Taken& taken);
  std::uint64_t End() const { return end_; }

 private:
  Uuid uuid_;
  std::uint64_t end_;
  Write write_;
  BlobReader reader_;
};

/// Copies records in the same order, with a run of them for each rank and thread. Every call is collective.
class SharedRepacker {
 public:
  /// Rank 0 has the `output`, which is a file. If the others cannot open it, it copies alone.
  SharedRepacker(const SharedInput& input, RecoveryOutput* output);

  /// `taken` and their `lengths` are rank 0's, and so is the `catalog` that gets them.
  void Copy(const Uuid& uuid, std::span<const Taken> taken, std::span<const std::uint64_t> lengths, Catalog& catalog);
  /// Once it is sealed. Writes the page lists, if they are worth sharing.
  void WriteLists(Catalog& catalog, std::uint32_t compression);
  /// Of the extents, on rank 0.
  std::uint64_t End() const { return end_; }

 private:
  std::vector<Bytes> Plan(std::span<const Taken> taken, std::span<const std::uint64_t> lengths);
  void CopyOwn(const Uuid& uuid, ByteView plan);

  const SharedInput* input_;
  std::unique_ptr<OutputFile> joined_;
  OutputFile* file_ = nullptr;  ///< Null on the ranks that take no part.
  Uuid uuid_{};
  int ranks_ = 1;
  std::uint64_t alignment_ = 1;
  std::uint64_t end_ = 0;
  std::vector<Record> held_;
  bool sharesLists_ = false;
};

}  // namespace sheaf

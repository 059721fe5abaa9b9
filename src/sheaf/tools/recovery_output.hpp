#pragma once

#include <memory>
#include <string>

#include "sheaf/format/catalog.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/storage/output_file.hpp"
#include "sheaf/storage/write_back.hpp"
#include "sheaf/summary.hpp"

namespace sheaf {

/// Writes one thread's extents into a file, as RecoveryOutput::Write does.
class ExtentWriter {
 public:
  explicit ExtentWriter(OutputFile& output) : output_(&output) {}
  void operator()(Extent& extent, std::uint64_t offset);

 private:
  OutputFile* output_;
  Buffer staging_;
  WriteBack writeBack_;
};

/// What a recovery copies extents into, one after the other: a file, a file on a server, or a dataset in a store.
class RecoveryOutput {
 public:
  RecoveryOutput() = default;
  RecoveryOutput(const RecoveryOutput&) = delete;
  RecoveryOutput& operator=(const RecoveryOutput&) = delete;
  virtual ~RecoveryOutput() = default;

  virtual const Head& GetHead() const = 0;
  /// Null for a URL.
  virtual OutputFile* File() { return nullptr; }
  /// Stores an extent that has not been moved yet, and leaves its record with the offsets that it has at `offset`.
  virtual void Write(Extent& extent, std::uint64_t offset) = 0;
  virtual Summary Publish(const Catalog& catalog, std::uint32_t compression, std::uint64_t end) = 0;
  /// Removes what was written.
  virtual void GiveUp() noexcept = 0;
};

/// `original` is the path of the input, or empty. A file keeps the one that it replaces; a store cannot, and so refuses
/// unless it `mayReplace`. So many `ranks` may write a file.
std::unique_ptr<RecoveryOutput> OpenRecoveryOutput(const std::string& output, const std::string& original,
                                                   bool mayReplace, const Warn& warn, int ranks);

}  // namespace sheaf

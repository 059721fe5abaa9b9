#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/storage/output_file.hpp"
#include "sheaf/storage/write_back.hpp"

namespace sheaf {

/// What a strategy works with. Everything pointed to outlives it.
struct PlacementContext {
  Group group;
  OutputFile* output = nullptr;
  Failure* failure = nullptr;  ///< For errors in threads that have no caller.
  Geometry geometry;
  Uuid uuid{};
  std::uint64_t firstOffset = 0;
  Span counterBlock;  ///< The block of the output that lock-output may use.
  std::uint64_t bufferSize = 0;
  bool syncsEachExtent = false;
  bool releasesPages = false;    ///< As in WriteBack.
  bool writesUnderLock = false;  ///< For local.
  std::filesystem::path lockDir;
};

/// What one thread brings to each placement: its staging memory, and where its time went.
struct Lane {
  Buffer staging;
  WriteBack writeBack;
  double reserveSeconds = 0;
  double writeSeconds = 0;
};

/// Decides who reserves an extent, who writes it, and on which rank its record waits for the commit.
/// Construction and Finish are collective, and construction has the same outcome on every rank.
class Strategy {
 public:
  explicit Strategy(PlacementContext context) : context_(std::move(context)) {}
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  /// Makes no collective call: without Finish, MPI handles leak.
  virtual ~Strategy() = default;

  /// Throws UsageError if the calling thread may not place extents.
  virtual void CheckThread() const {}
  /// Moves the extent to a place of its own, has it written, and takes its record. Any thread, any time.
  virtual void Place(Extent& extent, Lane& lane) = 0;
  /// Called once no rank is inside Place. Returns the records that are on this rank, packed.
  std::vector<Record> Finish();

 protected:
  virtual void Release() {}

  const PlacementContext& Context() const { return context_; }
  /// Writes a moved extent from `skip` bytes on.
  void Write(const Extent& extent, Lane& lane, std::uint64_t skip = 0) const;
  /// Called after each write, and after the last to an extent.
  void NoteWrite(Span written, Lane& lane) const;
  void Settle(Lane& lane) const;
  void Keep(Record record);

 private:
  PlacementContext context_;
  std::mutex recordsMutex_;
  std::vector<Record> records_;
};

/// Writers share nothing but the next free offset, and their records travel at commit.
class OffsetStrategy : public Strategy {
 public:
  using Strategy::Strategy;
  void Place(Extent& extent, Lane& lane) override;

 protected:
  /// Advances the shared offset, and returns what it was. Thread-safe.
  virtual std::uint64_t Reserve(std::uint64_t length) = 0;
};

/// Throws UsageError, naming both levels, unless MPI was started with MPI_THREAD_MULTIPLE.
void RequireThreadMultiple(const std::string& why);
bool HasThreadMultiple();

}  // namespace sheaf

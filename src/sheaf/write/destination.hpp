#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/placement/strategy.hpp"
#include "sheaf/summary.hpp"
#include "sheaf/write/object_pile.hpp"
#include "sheaf/write/resume.hpp"

namespace sheaf {

/// One rank's side of where extents go: a file with its strategy, or an object store.
class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  /// Of what is being written, for messages.
  virtual std::string Name() const = 0;
  /// Throws UsageError if the calling thread may not place extents.
  virtual void CheckThread() const {}
  /// Any thread, any time.
  virtual void Place(Extent& extent, Lane& lane) = 0;
  /// Whether the file was removed or moved, but can still be written. GiveUp then saves it.
  virtual bool HasLostName() const { return false; }
  /// Makes durable what this rank has placed. With `evenIfClean`, also what others wrote to the file for it.
  virtual void Sync(bool /*evenIfClean*/) {}
  /// Instead of all that follows, when the File is dropped.
  virtual void Leave() noexcept {}

  /// Collective, once no rank is inside Place. Returns the records that are on this rank, packed and with their final
  /// offsets. What fails is remembered, not thrown.
  virtual std::vector<Record> Finish() = 0;
  /// Collective. Whether all ranks write the page lists of those records, so that their pages need not go to rank 0.
  virtual bool SharesLists(std::span<const Record> /*records*/) const { return false; }
  /// Collective, before Publish, if they do. The arguments are as for WriteListsTogether and Publish.
  virtual void WriteLists(Catalog& /*catalog*/, std::vector<Record> /*held*/, std::uint64_t /*end*/) {}
  /// On the other ranks, once they write nothing more. It may be repeated.
  virtual void Close() {}
  /// On rank 0, before Publish.
  virtual void TakeObjects(ObjectPile& objects, Catalog& catalog, const Warn& warn) { objects.MoveTo(catalog, warn); }
  /// On rank 0. The catalog's extents reach to `end`.
  virtual Summary Publish(const Catalog& catalog, std::uint64_t end) = 0;
  /// On rank 0, instead of Publish or after it has failed. Returns where something remains to be recovered, or an
  /// empty text.
  virtual std::string GiveUp(bool hasClusters) noexcept = 0;
};

/// An output that every rank has open.
struct Opening {
  WriteOptions options;  ///< With "auto" resolved, and `onWarning` set.
  Head head;
  Layout layout;
  Geometry geometry;
  std::unique_ptr<Destination> destination;

  Bytes charter;
  std::uint64_t attempt = 0;  ///< As in Record.
  bool isTask = false;
  /// Where the extents of this run start, if it resumes others, and what those have done.
  std::uint64_t resumedAt = 0;
  Coverage coverage;
};

// Both are collective. They take `opening.options`, fill in the rest, and throw on all ranks together, leaving
// nothing behind. `failure` outlives the destination.
void OpenFileDestination(const Group& group, const std::string& path, Opening& opening, Failure& failure);
void OpenStoreDestination(const Group& group, const std::string& url, Opening& opening, Failure& failure);

}  // namespace sheaf

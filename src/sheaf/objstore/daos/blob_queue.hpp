#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "sheaf/objstore/daos/event_queue.hpp"
#include "sheaf/objstore/daos/layout.hpp"
#include "sheaf/objstore/store.hpp"

namespace sheaf::daos {

/// Some of the marks that a store has written, to spare their repeats. Thread-safe.
class KnownMarks {
 public:
  /// A generation, and the start of a MarkedBlock.
  using Marks = std::set<std::pair<std::uint64_t, std::uint64_t>>;

  void DropKnown(Marks& marks);
  void Add(const Marks& marks);
  void Forget();

 private:
  std::mutex mutex_;
  Marks marks_;
};

/// Turns each Put into one update and each Get into one fetch, which DAOS makes atomic.
class BlobQueue : public Queue {
 public:
  BlobQueue(Layout& layout, KnownMarks& marks)
      : layout_(&layout), marks_(&marks), events_(layout.GetContainer(), layout.GetPatience()) {}

  void Write(std::span<const Put> puts) override;
  void Read(std::span<Get> gets) override;

 private:
  /// Records which objects are about to exist. DAOS lists objects only from a snapshot of the whole container.
  void Mark(std::span<const Put> puts);
  /// Lets Store::Names find the cached blobs.
  void Index(std::span<const Put> puts);
  Request Update(const Put& put);
  std::optional<Request> FetchKeyed(Get& get);
  Request FetchNamed(Get& get);
  std::shared_ptr<const Object> OpenPages(const Coordinates& at);
  std::shared_ptr<const Object> OpenBlobs(Layout::Access access);

  Layout* layout_;
  KnownMarks* marks_;
  EventQueue events_;
  // Requests in flight keep their objects open, and the next one borrows them.
  std::weak_ptr<const Object> pages_;
  std::weak_ptr<const Object> blobs_;
  char unwanted_ = 0;  ///< Takes a byte that is fetched only to learn whether it exists.
};

}  // namespace sheaf::daos

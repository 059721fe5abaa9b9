#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/format/scanner.hpp"

namespace sheaf {

/// A file whose reading the ranks and their threads share.
struct SharedInput {
  Group group;
  std::shared_ptr<const ByteSource> source;  ///< Null on the ranks that take no part.
  int ranks = 1;                             ///< That do: all, or only rank 0.
  int threads = 1;

  /// Runs `work` on each thread of this rank, with its part of [0, size) and a flag that another has failed. Rethrows
  /// the error of the first.
  void InThreads(std::uint64_t size, const std::function<void(Span part, const std::atomic<bool>& stop)>& work) const;
};

/// Collective. `source` is rank 0's, and the others `open` theirs. Unless all find the same file, as on a node's own
/// disk, rank 0 works alone.
SharedInput ShareInput(const Group& group, int threads, std::shared_ptr<const ByteSource> source,
                       const std::function<std::shared_ptr<const ByteSource>()>& open);

struct ScannedShare {
  std::vector<Record> records;  ///< Intact and packed, in file order.
  std::uint64_t damaged = 0;
};

/// Sees a record before it is packed, on any thread.
using RecordInspector = std::function<void(const Record& record, std::span<const ByteView> pages)>;

/// ScanRecords, of those that start in this rank's part of the file. The parts follow each other as the ranks do.
ScannedShare ScanShare(const SharedInput& input, const Uuid& uuid, const RecordInspector& inspect = {});

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/read_options.hpp"
#include "workloads/common/bound_columns.hpp"
#include "workloads/common/remaining.hpp"
#include "workloads/common/team.hpp"
#include "workloads/skim/event.hpp"

namespace sheaf::workloads {

struct SkimInput {
  std::string partition;  ///< Empty for the one without a name.
  std::string path;
};

/// The entries [first, last) of an input.
struct SkimPiece {
  std::string url;
  std::string version;
  const ReadOptions* options = nullptr;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t position = 0;  ///< Of `first` among the entries of its partition.
};

/// Inputs whose skim goes into one output, in their order.
struct SkimPartition {
  std::string output;
  std::vector<SkimPiece> inputs;

  /// Cuts from the inputs what an earlier run has done, and returns how many entries that was.
  std::uint64_t LeaveOut(const std::vector<Range>& covered);
};

struct SkimPlan {
  std::vector<SkimPartition> partitions;
  std::uint64_t entries = 0;

  /// Names the outputs. The inputs have no entries until they are examined.
  static SkimPlan Make(const std::vector<SkimInput>& inputs, const std::string& output);
  /// Collective. Checks that each input has the columns, and counts its entries. `options` must outlive the plan.
  void Examine(const Group& group, const ReadOptions& options);

  std::vector<std::string> Outputs() const;
  /// A plan in which each input is a partition, and "out.root" has become "out.0.root", "out.1.root" and so on.
  SkimPlan Separated() const;
  /// By partition, the worker's equal share of all entries.
  std::vector<std::vector<SkimPiece>> ShareOf(const Worker& worker) const;
};

/// Calls `fill` whenever `event` holds one that is kept, with how many it has passed over since the last, until the
/// worker must stop. Returns how often.
std::uint64_t SkimPieces(std::span<const SkimPiece> pieces, SkimEvent& event, Worker& worker,
                         const std::function<void(std::uint64_t)>& fill);

/// The same into a writer of ROOT's.
template <typename Target>
std::uint64_t SkimInto(Target& target, std::span<const SkimPiece> pieces, Worker& worker) {
  SkimEvent event;
  const auto entry = target.CreateEntry();
  Bind(*entry, event.Columns());
  return SkimPieces(pieces, event, worker, [&](std::uint64_t /*passed*/) { target.Fill(*entry); });
}

}  // namespace sheaf::workloads

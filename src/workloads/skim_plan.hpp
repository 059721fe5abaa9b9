#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "workloads/bound_columns.hpp"
#include "workloads/skim_event.hpp"
#include "workloads/team.hpp"

namespace sheaf::workloads {

struct SkimInput {
  std::string partition;  ///< Empty for the one without a name.
  std::string path;
};

/// The entries [first, last) of an input.
struct SkimPiece {
  std::string path;
  std::string rootName;  ///< What ROOT opens.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// Inputs whose skim goes into one output, in their order.
struct SkimPartition {
  std::string output;
  std::vector<SkimPiece> inputs;
};

struct SkimPlan {
  std::vector<SkimPartition> partitions;
  std::uint64_t entries = 0;

  std::vector<std::string> Outputs() const;
  /// A plan in which each input is a partition, and "out.root" has become "out.0.root", "out.1.root" and so on.
  SkimPlan Separated() const;
  /// By partition, the worker's equal share of all entries.
  std::vector<std::vector<SkimPiece>> ShareOf(const Worker& worker) const;
  /// Throws if an output would replace an input.
  void RequireDistinct() const;
};

/// Collective. Checks that each input has the columns.
SkimPlan PlanSkim(const Group& group, const std::vector<SkimInput>& inputs, const std::string& output);

/// Calls `fill` whenever `event` holds one that is kept, until the worker must stop. Returns how often.
std::uint64_t SkimPieces(std::span<const SkimPiece> pieces, SkimEvent& event, Worker& worker,
                         const std::function<void()>& fill);

/// The same into a sheaf::Writer, or into one of ROOT's.
template <typename Target>
std::uint64_t SkimInto(Target& target, std::span<const SkimPiece> pieces, Worker& worker) {
  SkimEvent event;
  const auto entry = target.CreateEntry();
  Bind(*entry, event.Columns());
  return SkimPieces(pieces, event, worker, [&] { target.Fill(*entry); });
}

}  // namespace sheaf::workloads

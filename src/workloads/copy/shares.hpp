#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "workloads/copy/merge_plan.hpp"

namespace sheaf::workloads {

/// A place between the inputs, or inside one.
struct Cut {
  std::size_t input = 0;
  std::uint64_t entries = 0;  ///< Of its longest dataset. The others are cut in proportion.

  auto operator<=>(const Cut&) const = default;
};

/// What one output takes of the inputs.
struct Window {
  Cut first;
  Cut last;

  static Window Whole(const MergePlan& plan) { return {.first = {}, .last = {.input = plan.inputs.size()}}; }
  /// Whether it has the start of this input, and with that its objects.
  bool Starts(std::size_t input) const { return first <= Cut{input} && Cut{input} < last; }
  /// How much of the inputs' files that is.
  double Bytes(const MergePlan& plan) const;
  std::string Encode() const;
};

/// The entries [first, last) of one part of a dataset.
struct Piece {
  std::size_t dataset = 0;
  std::size_t part = 0;
  std::size_t input = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t position = 0;  ///< Of the first, among the entries that the output's dataset gets.
};

/// Dataset by dataset, in input order.
std::vector<Piece> ListPieces(const MergePlan& plan, const Window& window);
std::uint64_t CountEntries(const std::vector<Piece>& pieces);

/// The entries [first, last) of a piece.
struct Share {
  Piece whole;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// A worker's equal part of each dataset. It goes input by input, through `atOnce` datasets at a time.
std::vector<Share> ShareOf(const std::vector<Piece>& pieces, std::uint64_t worker, std::uint64_t workers,
                           std::size_t atOnce);

}  // namespace sheaf::workloads

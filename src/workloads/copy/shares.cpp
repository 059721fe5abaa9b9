#include "workloads/copy/shares.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace sheaf::workloads {
namespace {

/// How many of `amount` things of an input lie before the cut.
std::uint64_t AmountBefore(const Cut& cut, const MergePlan& plan, std::size_t input, std::uint64_t amount) {
  if (cut.input != input) return cut.input > input ? amount : 0;
  const std::uint64_t longest = plan.inputs[input].entries;
  if (cut.entries == 0 || amount == longest) return cut.entries;
  const double part = static_cast<double>(cut.entries) / static_cast<double>(longest);
  return std::min(amount, static_cast<std::uint64_t>(std::ceil(part * static_cast<double>(amount))));
}

}  // namespace

double Window::Bytes(const MergePlan& plan) const {
  std::uint64_t bytes = 0;
  for (std::size_t input = first.input; input <= last.input && input < plan.inputs.size(); ++input) {
    const std::uint64_t all = plan.inputs[input].isSkipped ? 0 : plan.inputs[input].bytes;
    bytes += AmountBefore(last, plan, input, all) - AmountBefore(first, plan, input, all);
  }
  return static_cast<double>(bytes);
}

std::string Window::Encode() const {
  return Encoder().U64(first.input).U64(first.entries).U64(last.input).U64(last.entries).Take();
}

std::vector<Piece> ListPieces(const MergePlan& plan, const Window& window) {
  std::vector<Piece> pieces;
  for (std::size_t dataset = 0; dataset < plan.datasets.size(); ++dataset) {
    std::uint64_t position = 0;
    const std::vector<MergedDataset::Part>& parts = plan.datasets[dataset].parts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const std::size_t input = parts[part].input;
      const std::uint64_t first = AmountBefore(window.first, plan, input, parts[part].entries);
      const std::uint64_t last = AmountBefore(window.last, plan, input, parts[part].entries);
      if (first < last) pieces.push_back({dataset, part, input, first, last, position});
      position += last - first;
    }
  }
  return pieces;
}

std::uint64_t CountEntries(const std::vector<Piece>& pieces) {
  std::uint64_t entries = 0;
  for (const Piece& piece : pieces) entries += piece.last - piece.first;
  return entries;
}

std::vector<Share> ShareOf(const std::vector<Piece>& pieces, std::uint64_t worker, std::uint64_t workers,
                           std::size_t atOnce) {
  if (worker >= workers) return {};
  const std::function<bool()> unused;
  const Worker sharer(0, worker, workers, unused);
  std::map<std::size_t, std::uint64_t> totals;
  for (const Piece& piece : pieces) totals[piece.dataset] += piece.last - piece.first;
  std::map<std::size_t, std::uint64_t> starts;
  std::vector<Share> shares;
  for (const Piece& piece : pieces) {
    const std::uint64_t count = piece.last - piece.first;
    const auto [first, last] = sharer.ShareWithin(totals[piece.dataset], starts[piece.dataset], count);
    starts[piece.dataset] += count;
    if (first < last) shares.push_back({.whole = piece, .first = piece.first + first, .last = piece.first + last});
  }
  std::ranges::stable_sort(
      shares, {}, [&](const Share& share) { return std::pair(share.whole.dataset / atOnce, share.whole.input); });
  return shares;
}

}  // namespace sheaf::workloads

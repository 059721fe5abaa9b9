#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace sheaf::workloads {

/// [first, last) of a job's input, counted through all its files.
using Range = std::pair<std::uint64_t, std::uint64_t>;

/// What is left of `whole` beside the ranges of Dataset::GetCovered.
inline std::vector<Range> Remaining(Range whole, const std::vector<Range>& covered) {
  std::vector<Range> left;
  auto [next, last] = whole;
  for (auto done = std::ranges::upper_bound(covered, next, {}, &Range::second);
       done != covered.end() && done->first < last; ++done) {
    if (next < done->first) left.emplace_back(next, done->first);
    next = done->second;
  }
  if (next < last) left.emplace_back(next, last);
  return left;
}

}  // namespace sheaf::workloads

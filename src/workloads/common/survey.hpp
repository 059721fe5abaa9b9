#pragma once

#include <functional>
#include <vector>

#include "sheaf/base/group.hpp"

namespace sheaf::workloads {

/// What the ranks have found in the inputs. Most inputs are alike, so each text is sent and kept once.
struct Survey {
  std::vector<Bytes> texts;
  std::vector<std::vector<std::size_t>> answers;  ///< For each input, indices of texts.

  const Bytes& At(std::size_t input, std::size_t index) const { return texts[answers[input].at(index)]; }
};

/// Collective. Runs `look` for each input in one thread of one rank, and returns all answers to all.
Survey SurveyInputs(const Group& group, int threads, std::size_t inputs,
                    const std::function<std::vector<Bytes>(std::size_t)>& look);

}  // namespace sheaf::workloads

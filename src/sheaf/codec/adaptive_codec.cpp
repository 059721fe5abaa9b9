#include "sheaf/codec/adaptive_codec.hpp"

#include <algorithm>

#include "sheaf/base/text.hpp"
#include "sheaf/codec/plane_survey.hpp"

namespace sheaf {
namespace {

/// ROOT's header, a frame's and one block's.
constexpr std::size_t kOverhead = 19;
constexpr std::uint8_t kPagesPerTrial = 32;
constexpr std::size_t kSmallestForTrial = 64 * kKiB;

// The shares of a plane that a method must save to repay its work.
constexpr double kEntropyPrice = 0.012;
constexpr double kQuickSearchPrice = 0.016;
constexpr double kTrialGain = 0.05;
/// The slower search is for planes with many matches that the quick one does not reduce to nearly nothing.
constexpr double kSearchGain = 0.1;
constexpr double kSearchLeftover = 0.05;
/// What a block spends on having matches at all, in bytes.
constexpr double kSearchOverhead = 8;

bool IsConstant(ByteView plane) { return plane.substr(1) == plane.substr(0, plane.size() - 1); }

Method Judge(ByteView plane) {
  const auto size = static_cast<double>(plane.size());
  const PlaneSurvey survey = Survey(plane);
  const double entropy = survey.entropyCoded + (kEntropyPrice * size);
  const double search = survey.searched + (kQuickSearchPrice * size) + kSearchOverhead;
  if (search >= std::min(size, entropy)) return entropy < size ? Method::kEntropy : Method::kRaw;
  const double gain = std::min(size, survey.entropyCoded) - survey.searched;
  return gain > kSearchGain * size && survey.searched > kSearchLeftover * size ? Method::kSearch : Method::kQuickSearch;
}

SearchLevels LevelsFor(unsigned level) {
  const int asRoot = 2 * static_cast<int>(level);
  if (level > AdaptiveCodec::kUsualLevel) return {.quick = asRoot, .thorough = asRoot};
  return {.quick = 1, .thorough = std::min(asRoot, 4)};
}

}  // namespace

AdaptiveCodec::AdaptiveCodec(const std::vector<std::uint8_t>& planes, unsigned level)
    : columns_(planes.begin(), planes.end()), writer_(LevelsFor(level)) {}

Method AdaptiveCodec::Choose(ByteView plane, History& history) {
  if (IsConstant(plane)) return Method::kConstant;
  const Method method = Judge(plane);
  if (method >= Method::kQuickSearch || plane.size() < kSmallestForTrial) return method;

  // The survey sees neither repeats that are far apart nor a plane that changes its ways, so now and then a real
  // search is tried.
  if (history.pagesUntilTrial-- == 0) {
    const ByteView sample = plane.substr(0, kMiB);
    const auto plain = static_cast<double>(writer_.Measure({.bytes = sample, .method = method}));
    const auto searched = static_cast<double>(writer_.Measure({.bytes = sample, .method = Method::kQuickSearch}));
    history = {.hasFarRepeats = plain - searched > kTrialGain * static_cast<double>(sample.size()),
               .pagesUntilTrial = kPagesPerTrial - 1};
  }
  return history.hasFarRepeats ? Method::kQuickSearch : method;
}

void AdaptiveCodec::Add(ByteView bytes, Method method) {
  if (!stretches_.empty()) {
    Stretch& last = stretches_.back();
    const bool areSearched = last.method >= Method::kQuickSearch && method >= Method::kQuickSearch;
    const bool joins = (method == Method::kRaw && last.method == method) || areSearched ||
                       (method == Method::kConstant && last.method == method && last.bytes[0] == bytes[0]);
    if (joins && last.bytes.size() + bytes.size() <= ZstdPageWriter::kLargestStretch) {
      last = {.bytes = {last.bytes.data(), last.bytes.size() + bytes.size()}, .method = std::max(last.method, method)};
      return;
    }
  }
  stretches_.push_back({.bytes = bytes, .method = method});
}

std::size_t AdaptiveCodec::Compress(std::uint32_t column, ByteView page, std::span<char> to) {
  std::vector<History>& planes = columns_.at(column);
  const std::size_t planeSize = page.size() / planes.size();
  if (page.size() > kOverhead && page.size() % planes.size() == 0) {
    stretches_.clear();
    for (std::size_t i = 0; i < planes.size(); ++i) {
      const ByteView plane = page.substr(i * planeSize, planeSize);
      const Method method = Choose(plane, planes[i]);
      for (std::size_t done = 0; done < planeSize; done += ZstdPageWriter::kLargestStretch) {
        Add(plane.substr(done, ZstdPageWriter::kLargestStretch), method);
      }
    }
    if (const auto size = writer_.Write(stretches_, to)) return *size;
  }
  return page.copy(to.data(), page.size());
}

}  // namespace sheaf

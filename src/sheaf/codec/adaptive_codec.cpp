#include "sheaf/codec/adaptive_codec.hpp"

#include <algorithm>

#include "sheaf/base/text.hpp"
#include "sheaf/codec/plane_survey.hpp"

namespace sheaf {
namespace {

/// ROOT's header, a frame's and one block's.
constexpr std::size_t kOverhead = 19;

// The shares of a plane that a method must save to repay its work.
constexpr double kEntropyPrice = 0.018;  // zstd discards a gain of less than a 64th.
constexpr double kSearchPrice = 0.04;
/// Where a byte takes more than this share of one without a search, a match of four bytes pays.
constexpr double kDearByte = 0.4;
/// What a block spends on having matches at all, in bytes.
constexpr double kSearchOverhead = 8;

Method Judge(ByteView plane) {
  const auto size = static_cast<double>(plane.size());
  const PlaneSurvey survey = Survey(plane);
  const double entropy = survey.entropyCoded + (kEntropyPrice * size);
  const double search = survey.searched + (kSearchPrice * size) + kSearchOverhead;
  if (search < std::min(size, entropy) || survey.hasFarRepeats) {
    return survey.entropyCoded > kDearByte * size ? Method::kShortMatches : Method::kLongMatches;
  }
  return entropy < size ? Method::kEntropy : Method::kRaw;
}

}  // namespace

AdaptiveCodec::AdaptiveCodec(unsigned level) : writer_(level > kUsualLevel ? 2 * static_cast<int>(level) : 0) {}

void AdaptiveCodec::Add(ByteView bytes, Method method) {
  if (!stretches_.empty()) {
    Stretch& last = stretches_.back();
    const bool areSearched = last.method >= Method::kLongMatches && method >= Method::kLongMatches;
    const bool joins = (method == Method::kRaw && last.method == method) || areSearched ||
                       (method == Method::kConstant && last.method == method && last.bytes[0] == bytes[0]);
    if (joins && last.bytes.size() + bytes.size() <= ZstdPageWriter::kLargestStretch) {
      last = {.bytes = {last.bytes.data(), last.bytes.size() + bytes.size()}, .method = std::max(last.method, method)};
      return;
    }
  }
  stretches_.push_back({.bytes = bytes, .method = method});
}

std::size_t AdaptiveCodec::Compress(ByteView page, std::size_t planes, std::span<char> to) {
  const std::size_t planeSize = page.size() / planes;
  if (page.size() > kOverhead && page.size() % planes == 0) {
    stretches_.clear();
    for (std::size_t i = 0; i < planes; ++i) {
      const ByteView plane = page.substr(i * planeSize, planeSize);
      const Method method = IsConstant(plane) ? Method::kConstant : Judge(plane);
      for (std::size_t done = 0; done < planeSize; done += ZstdPageWriter::kLargestStretch) {
        Add(plane.substr(done, ZstdPageWriter::kLargestStretch), method);
      }
    }
    if (const auto size = writer_.Write(stretches_, to)) return *size;
    // One frame that does not shrink spoils the others.
    const auto isSearched = [](const Stretch& stretch) { return stretch.method >= Method::kLongMatches; };
    if (std::ranges::count_if(stretches_, isSearched) > 1 && page.size() <= ZstdPageWriter::kLargestStretch) {
      stretches_ = {{.bytes = page, .method = Method::kShortMatches}};
      if (const auto size = writer_.Write(stretches_, to)) return *size;
    }
  }
  return page.copy(to.data(), page.size());
}

}  // namespace sheaf

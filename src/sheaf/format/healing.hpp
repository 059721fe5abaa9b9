#pragma once

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// How often bytes that fail a check are read: from a cache, and from the origin over a way that may damage them too.
constexpr int kMostReadings = 3;

/// Returns what `step` makes of `span`. If that finds the bytes damaged, and the source may have better ones, it runs
/// again. The source hears of the last failure too, so that no cache keeps them.
template <typename Step>
auto Insist(const ByteSource& source, Span span, const Step& step) {
  for (int reading = 1;; ++reading) {
    try {
      return step();
    } catch (const IoError&) {
      throw;
    } catch (const Error&) {
      if (!source.Distrust(span) || reading == kMostReadings) throw;
    }
  }
}

}  // namespace sheaf

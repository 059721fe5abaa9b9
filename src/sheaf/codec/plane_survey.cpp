#include "sheaf/codec/plane_survey.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

namespace sheaf {
namespace {

constexpr std::size_t kSampleSize = 2048;
constexpr unsigned kHashBits = 10;
constexpr std::uint32_t kSpread = 2654435761U;
constexpr std::size_t kShortestMatch = 4;
// About what zstd spends, in bytes.
constexpr double kMatchSize = 2;
constexpr double kTableSize = 14;
constexpr double kTableSizePerSymbol = 0.4;

/// In 256ths of a bit. Rounded, so that no choice depends on the last digit of a machine's logarithm.
const std::array<std::uint16_t, kSampleSize + 1>& Logarithms() {
  static const auto table = [] {
    std::array<std::uint16_t, kSampleSize + 1> logarithms{};
    for (std::size_t i = 1; i < logarithms.size(); ++i) logarithms[i] = std::lround(256 * std::log2(i));
    return logarithms;
  }();
  return table;
}

std::uint32_t WordAt(ByteView bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof(word));
  return word;
}

struct Code {
  double bytesPerByte = 0;
  double tableSize = 0;
  int symbols = 0;
  double constantShare = 0;  ///< Of the windows.
};

/// From windows all over the plane.
Code EstimateCode(ByteView plane) {
  const std::size_t sampled = std::min(plane.size(), kSampleSize);
  const std::size_t windows = plane.size() > kSampleSize ? 16 : 1;
  std::array<std::uint16_t, 256> counts{};
  double constant = 0;
  for (std::size_t i = 0; i < windows; ++i) {
    const ByteView window = plane.substr(i * (plane.size() / windows), sampled / windows);
    for (const char byte : window) ++counts[static_cast<unsigned char>(byte)];
    constant += static_cast<double>(IsConstant(window));
  }
  const auto& logarithms = Logarithms();
  const int all = logarithms[sampled];
  int bits = 0;
  int symbols = 0;
  for (const int count : counts) {
    bits += count * std::max(256, all - logarithms[count]);  // No Huffman code is shorter than a bit.
    symbols += static_cast<int>(count > 0);
  }
  return {.bytesPerByte = bits / (256.0 * 8 * static_cast<double>(sampled)),
          .tableSize = kTableSize + (kTableSizePerSymbol * symbols),
          .symbols = symbols,
          .constantShare = constant / static_cast<double>(windows)};
}

/// What a greedy search saves, where a literal takes `literalSize`.
double EstimateSavings(ByteView sample, double literalSize) {
  std::array<std::uint16_t, 1U << kHashBits> seen{};
  double savings = 0;
  for (std::size_t next = 1; next + kShortestMatch <= sample.size();) {
    const std::uint32_t word = WordAt(sample, next);
    const std::size_t earlier = std::exchange(seen[(word * kSpread) >> (32 - kHashBits)], next);
    if (WordAt(sample, earlier) != word) {
      ++next;
      continue;
    }
    std::size_t length = kShortestMatch;
    while (next + length + 4 <= sample.size() && WordAt(sample, earlier + length) == WordAt(sample, next + length))
      length += 4;
    while (next + length < sample.size() && sample[earlier + length] == sample[next + length]) ++length;
    savings += std::max(0.0, (static_cast<double>(length) * literalSize) - kMatchSize);
    next += length;
  }
  return savings;
}

/// Notes places at even distances, and tries every place of a few stretches that are as long as that distance.
bool HasFarRepeats(ByteView plane) {
  constexpr std::size_t kLength = 64;
  constexpr std::size_t kStretches = 4;
  if (plane.size() < 2 * kSampleSize) return false;
  const std::size_t last = plane.size() - kLength;
  const std::size_t distance = std::max<std::size_t>(kLength, last >> (kHashBits - 1));
  std::array<std::uint32_t, 2U << kHashBits> noted{};
  const auto slotOf = [&](std::size_t place) -> std::uint32_t& {
    return noted[((WordAt(plane, place) * kSpread) + WordAt(plane, place + 4)) * kSpread >> (31 - kHashBits)];
  };
  for (std::size_t place = 0; place < last; place += distance) slotOf(place) = place;
  for (std::size_t stretch = 0; stretch < kStretches; ++stretch) {
    const std::size_t first = (last - distance) * ((2 * stretch) + 1) / (2 * kStretches);
    for (std::size_t place = first; place < first + distance; ++place) {
      const std::size_t other = slotOf(place);
      if (WordAt(plane, other) == WordAt(plane, place) && other != place &&
          plane.substr(other, kLength) == plane.substr(place, kLength)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

PlaneSurvey Survey(ByteView plane) {
  const ByteView sample = plane.substr((plane.size() - std::min(plane.size(), kSampleSize)) / 2, kSampleSize);
  const auto size = static_cast<double>(plane.size());
  const Code code = EstimateCode(plane);
  // A sample looks more orderly than its plane, by half a nat for each symbol (Miller and Madow).
  const double bias = (code.symbols - 1) / (16 * std::numbers::ln2) * ((size / static_cast<double>(sample.size())) - 1);
  const double entropyCoded = (code.bytesPerByte * size) + bias + code.tableSize;
  const double literals = std::min(size, entropyCoded);
  const double savings = EstimateSavings(sample, literals / size) * size / static_cast<double>(sample.size());
  const double runs = code.constantShare * size / 8;  // They may lie outside the sample, and take a bit for each byte.
  return {.entropyCoded = entropyCoded,
          .searched = literals - std::max(savings, runs),
          .hasFarRepeats = literals > size / 4 && HasFarRepeats(plane)};
}

}  // namespace sheaf

#include "sheaf/codec/adaptive_codec.hpp"

#include <gtest/gtest.h>

#include <random>

#include "sheaf/rootio/compression.hpp"

namespace {

enum class Kind : std::uint8_t { kConstant, kNoise, kSkewed, kRuns, kNearRepeats, kFarRepeats };

std::string MakePlane(Kind kind, std::size_t size, std::mt19937& random) {
  std::string plane(size, static_cast<char>(random() % 2));
  for (std::size_t i = 0; i < size && kind != Kind::kConstant; ++i) {
    plane[i] = static_cast<char>(random());
    if (kind == Kind::kSkewed) plane[i] = static_cast<char>(random() % 13);
    if (kind == Kind::kRuns && i > 0 && random() % 50 != 0) plane[i] = plane[i - 1];
    if (kind == Kind::kNearRepeats && i >= 100 && i % 40 < 20) plane[i] = plane[i - 100];
    if (kind == Kind::kFarRepeats && i >= 20000) plane[i] = plane[i - 20000];
  }
  return plane;
}

/// Fails the test unless ROOT's own routine gives the page back.
std::string Compress(sheaf::AdaptiveCodec& codec, const std::string& page, std::size_t planes = 1) {
  std::string stored(page.size(), '\0');
  stored.resize(codec.Compress(page, planes, stored));
  EXPECT_TRUE(sheaf::rootio::Unzip(stored, page.size()) == page);
  return stored;
}

TEST(AdaptiveCodec, AnyMixOfPlanesIsReadByRootAndRepeatable) {
  std::mt19937 random(1);
  for (const std::uint8_t planes : {1, 2, 4, 8}) {
    sheaf::AdaptiveCodec codec;
    // Around the limits of a frame's header, and of a block.
    for (const std::size_t size : {0, 8, 24, 32, 248, 256, 264, 4000, 65784, 65792, 131072, 131080, 300000}) {
      for (int round = 0; round < (size < 5000 ? 60 : 3); ++round) {
        std::string page;
        while (page.size() < size) page += MakePlane(static_cast<Kind>(random() % 6), size / planes, random);
        sheaf::AdaptiveCodec fresh;
        EXPECT_TRUE(Compress(codec, page, planes) == Compress(fresh, page, planes));
      }
    }
  }
}

TEST(AdaptiveCodec, EachKindOfPlaneIsNearlyAsSmallAsRootMakesIt) {
  std::mt19937 random(2);
  for (int kind = 0; kind < 6; ++kind) {
    sheaf::AdaptiveCodec codec;
    const std::string page = MakePlane(static_cast<Kind>(kind), 200000, random);
    EXPECT_LE(Compress(codec, page).size(), sheaf::rootio::Zip(page, 505).size() + 2000) << kind;
  }
}

TEST(AdaptiveCodec, NoticesAPlaneThatChangesItsWays) {
  std::mt19937 random(3);
  sheaf::AdaptiveCodec codec;
  for (const std::size_t start : {0, 45000, 90000}) {
    const std::string page = std::string(100000, 'a').replace(start, 10000, MakePlane(Kind::kNoise, 10000, random));
    EXPECT_LT(Compress(codec, page).size(), 10500) << start;
  }
}

TEST(AdaptiveCodec, APageBeyondOneRootBlockTakesSeveral) {
  sheaf::AdaptiveCodec codec;
  std::string page(40'000'000, 'a');
  page[123456] = 'b';
  EXPECT_LT(Compress(codec, page, 2).size(), 5000);
}

}  // namespace

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

#include "sheaf/cache/tally.hpp"
#include "sheaf/caches.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/read/opener.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace {

using namespace test;
namespace fs = std::filesystem;

constexpr std::uint64_t kEntries = 20000;

void Write(const std::string& path, std::uint64_t first = 0) {
  auto file = sheaf::File::Create(path, {.alignment = 1, .compression = 0, .clusterSize = 200000, .pageSize = 16000});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, first, kEntries);
  file.Commit();
}

/// Reads random parts, which may overlap, and compares them with the file.
void ReadAtRandom(const sheaf::ByteSource& source, const std::string& file, unsigned seed) {
  std::mt19937 random(seed);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::string> memory(1 + (random() % 6));
    std::vector<sheaf::ReadPart> parts;
    for (std::string& to : memory) {
      to.resize(random() % (round % 2 == 0 ? 200 : 200000));
      parts.push_back({.offset = random() % (file.size() - to.size() + 1), .to = to});
    }
    source.ReadParts(parts);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      ASSERT_TRUE(memory[i] == file.substr(parts[i].offset, memory[i].size())) << "seed " << seed;
    }
  }
}

class Caches : public InFolder, public testing::WithParamInterface<const char*> {
 protected:
  Caches() { Write(path); }

  sheaf::ReadResult Read(const std::string& input, const std::vector<std::string>& columns = {},
                         std::uint64_t last = kEntries) const {
    const sheaf::Inputs inputs(options);
    const sheaf::ReadResult result = inputs.Open(input, "Events", columns).Read(0, last);
    inputs.Finish();
    EXPECT_EQ(result.digest, sheaf::Source::Open(input, "Events", columns).Read(0, last).digest);
    return result;
  }

  std::vector<fs::path> Records() const {
    std::vector<fs::path> records;
    for (const auto& entry : fs::recursive_directory_iterator(options.cache)) {
      const std::string name = entry.path().filename();
      if (name == "journal" || (entry.is_regular_file() && std::ranges::count(name, '-') == 3)) {
        records.push_back(entry.path());
      }
    }
    return records;
  }

  std::uint64_t CacheSize() const {
    std::uint64_t bytes = 0;
    for (const auto& source : sheaf::ListCache(options.cache)) bytes += source.bytes;
    return bytes;
  }

  std::vector<std::string> warnings;
  sheaf::ReadOptions options{.cache = folder / "cache",
                             .cacheKind = GetParam(),
                             .onWarning = [this](const std::string& text) { warnings.push_back(text); }};
};

TEST_P(Caches, ServesSubsetsAndAddsWhatIsMissing) {
  const auto cold = Read(path, {"id"}, 1);
  EXPECT_EQ(cold.cacheBytes, 0);
  const auto more = Read(path, {"id"});
  EXPECT_EQ(more.cacheBytes, cold.sourceBytes);
  const auto all = Read(path);
  EXPECT_EQ(all.cacheBytes, more.cacheBytes + more.sourceBytes);
  EXPECT_GT(all.sourceBytes, 0);
  EXPECT_EQ(Read(path).sourceBytes, 0);
  EXPECT_EQ(Read(path, {"values"}, 1).sourceBytes, 0);
  EXPECT_LT(CacheSize(), fs::file_size(path) * 101 / 100);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_P(Caches, NoticesAReplacementOfEqualSizeAndTime) {
  Read(path);
  const auto time = fs::last_write_time(path);
  const std::string before = ReadFile(path);
  Write(folder / "out.roo2", 7);
  WriteFile(path, ReadFile(folder / "out.roo2"));
  fs::last_write_time(path, time);
  ASSERT_EQ(fs::file_size(path), before.size());
  EXPECT_EQ(Read(path).cacheBytes, 0);
}

TEST_P(Caches, FetchesAgainWhatIsDamagedOrTorn) {
  std::mt19937 random(5);
  Read(path);
  for (int round = 0; round < 24; ++round) {
    const auto records = Records();
    const fs::path& record = records[random() % records.size()];
    std::string bytes = ReadFile(record);
    const std::size_t offset = round < 8 ? round * 9 : random() % bytes.size();  // Headers first.
    if (round % 3 == 2) {
      bytes.resize(offset + 1);
    } else {
      bytes[offset] = static_cast<char>(~static_cast<unsigned char>(bytes[offset]));
    }
    WriteFile(record, bytes);
    const auto mending = Read(path);
    EXPECT_TRUE(round > 0 || mending.sourceBytes > 0);
    Read(path);  // A record that was cut can claim the first appends after it.
    EXPECT_EQ(Read(path).sourceBytes, 0) << "round " << round;
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_P(Caches, ManyFillItAtOnceWithAnyRanges) {
  const std::string file = ReadFile(path);
  for (const bool isWarm : {false, true}) {
    const std::array openers{sheaf::Opener(options, 0), sheaf::Opener(options, 1)};
    {
      const std::array sources{openers[0].Open(path), openers[1].Open(path)};
      std::vector<std::jthread> threads;
      for (unsigned seed = 0; seed < 4; ++seed) {
        threads.emplace_back([&, seed] { ReadAtRandom(*sources.at(seed % 2), file, seed); });
      }
    }
    // What the origin still gives is the file's identity.
    EXPECT_EQ(openers[0].GetTraffic().originBytes + openers[1].GetTraffic().originBytes < 4000, isWarm);
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_P(Caches, EvictsTheLeastRecentlyUsed) {
  const std::string second = folder / "second.root";
  const std::string third = folder / "third.root";
  Write(second);
  Write(third);
  options.cacheLimit = fs::file_size(path) * 5 / 2;
  for (const std::string& input : {path, second, path, third}) Read(input);
  EXPECT_LE(CacheSize(), *options.cacheLimit);
  const auto sources = sheaf::ListCache(options.cache);
  ASSERT_EQ(sources.size(), 2);
  EXPECT_EQ(std::pair(sources[0].name, sources[1].name), std::pair(path, third));
  EXPECT_EQ(Read(path).sourceBytes, 0);

  WriteFile(folder / "cache/notes.txt", "mine");
  EXPECT_GT(sheaf::PruneCache(options.cache, fs::file_size(path) * 3 / 2), 0);
  EXPECT_EQ(sheaf::ListCache(options.cache).at(0).name, path);
  sheaf::PruneCache(options.cache, 0);
  EXPECT_THAT(ListFolder(options.cache), testing::ElementsAre("notes.txt"));
}

TEST_P(Caches, IsListedOnlyWhenItsTallyIsBeyondTheLimit) {
  const std::uint64_t limit = fs::file_size(path) * 5 / 2;
  options.cacheLimit = limit;
  Read(path, {"id"});
  // Only a listing finds it, and would evict it.
  const fs::path untold = fs::path(options.cache) / "sheaf-cache.1" / std::string(32, 'a') / "journal";
  fs::create_directories(untold.parent_path());
  WriteFile(untold, std::string(limit, 'x'));
  for (std::uint64_t last = 1; last < kEntries; last += 1000) Read(path, {}, last);
  EXPECT_EQ(Read(path).sourceBytes, 0);
  EXPECT_TRUE(fs::exists(untold));

  // Processes without a limit tell what they add.
  options.cacheLimit.reset();
  for (const char* name : {"second.root", "third.root"}) {
    Write(folder / name);
    Read(folder / name);
  }
  options.cacheLimit = limit;
  EXPECT_EQ(Read(path).sourceBytes, 0);
  EXPECT_FALSE(fs::exists(untold));
  EXPECT_LE(CacheSize(), limit);
}

TEST_P(Caches, ItsTallyStaysShortAndRight) {
  const auto store = sheaf::OpenStore("dir://" + options.cache);
  const auto queue = store->OpenQueue();
  EXPECT_EQ(sheaf::Tally(*store, "c/").Sum(), std::nullopt);
  sheaf::Tally listing(*store, "c/");
  sheaf::Tally(*store, "c/").Add(*queue, 7);
  listing.Reset(*queue, 1000);
  for (int i = 0; i < 100; ++i) sheaf::Tally(*store, "c/").Add(*queue, 10);
  EXPECT_EQ(sheaf::Tally(*store, "c/").Sum(), 2007);
  EXPECT_LE(store->Names("c/tally/").size(), 64);
}

TEST_P(Caches, KeepsTheStartOfASourceThatExceedsTheLimit) {
  options.cacheLimit = 300000;
  Read(path);
  const auto again = Read(path);
  EXPECT_GT(again.cacheBytes, 150000);
  EXPECT_GT(again.sourceBytes, 0);
  EXPECT_LE(CacheSize(), 300000);
}

TEST_P(Caches, AFullCacheWarnsOnceAndStillServes) {
  const auto cold = Read(path, {"id"});
  faults::Set("pwrite 28 0");
  const auto result = Read(path);
  faults::Set("");
  EXPECT_EQ(result.cacheBytes, cold.sourceBytes);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("No space left on device")));
}

TEST_P(Caches, AnUnwritableCacheWarnsOnce) {
  options.cache = path + "/cache";
  EXPECT_EQ(Read(path).cacheBytes, 0);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("Not a directory")));
}

TEST_P(Caches, PassesOnTheFoldersPermissionsOnlyIfAskedToShare) {
  const auto modeOf = [](const fs::path& some) { return static_cast<int>(fs::status(some).permissions()); };
  for (const bool isShared : {false, true}) {
    const mode_t mask = umask(isShared ? 077 : 0);
    options.cacheShared = isShared;
    for (const auto& [given, file, inner] : {std::tuple{0755, 0600, 0700}, {01777, 0644, 01777}, {0770, 0660, 0770}}) {
      fs::remove_all(options.cache);
      fs::create_directory(options.cache);
      fs::permissions(options.cache, static_cast<fs::perms>(given));
      Read(path);
      for (const auto& entry : fs::recursive_directory_iterator(options.cache)) {
        const auto expected = isShared ? std::pair(file, inner) : std::pair(0600, 0700);
        EXPECT_EQ(modeOf(entry), entry.is_directory() ? expected.second : expected.first) << entry;
      }
      EXPECT_EQ(Read(path).sourceBytes, 0);
    }
    umask(mask);
  }
}

TEST_P(Caches, APrivateOneServesNothingThatOthersCouldHaveWritten) {
  Read(path);
  for (const fs::path& record : Records()) fs::permissions(record, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(Read(path).cacheBytes, 0);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("others could have written")));
  options.cacheShared = true;
  EXPECT_EQ(Read(path).sourceBytes, 0);
}

class CachesOfTwoUsers : public Caches {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
    ASSERT_NE(mkdtemp(shared.data()), nullptr);
    input = shared + "/in.root";
    fs::copy_file(path, input);
    fs::permissions(input, fs::perms::all);
    fs::permissions(shared, fs::perms::all | fs::perms::sticky_bit);
    options.cache = shared;
  }
  void TearDown() override { fs::remove_all(shared); }

  static void As(uid_t user, const std::function<void()>& step) {
    ASSERT_EQ(seteuid(user), 0);
    EXPECT_EQ(ErrorOf(step), "no error");
    ASSERT_EQ(seteuid(0), 0);
  }

  std::string shared = "/tmp/sheaf-shared-XXXXXX";  // Other users may not reach the test's folder.
  std::string input;
};

TEST_P(CachesOfTwoUsers, AreApartInOneFolder) {
  As(61001, [&] {
    options.cacheShared = true;
    Read(input);
    options.cacheShared = false;
  });
  for (const uid_t user : {61002, 61003}) {
    As(user, [&] {
      EXPECT_EQ(Read(input).cacheBytes, 0);
      EXPECT_EQ(Read(input).sourceBytes, 0);
    });
  }
  EXPECT_THAT(warnings, testing::IsEmpty());

  fs::copy(shared + "/sheaf-cache.1", shared + "/sheaf-cache.1.61004", fs::copy_options::recursive);
  As(61004, [&] { EXPECT_EQ(Read(input).cacheBytes, 0); });
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("others could have written")));
}

TEST_P(CachesOfTwoUsers, AreOneIfShared) {
  fs::permissions(shared, fs::perms::all);
  options.cacheShared = true;
  As(61001, [&] { Read(input, {"id"}); });
  As(61002, [&] { EXPECT_GT(Read(input).cacheBytes, 0); });
  As(61001, [&] { EXPECT_EQ(Read(input).sourceBytes, 0); });
  As(61002, [&] { sheaf::PruneCache(shared, 0); });
  EXPECT_EQ(CacheSize(), 0);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_P(CachesOfTwoUsers, CannotReplaceEachOthersFilesInAStickyFolder) {
  options.cacheShared = true;
  As(61001, [&] { Read(input, {"id"}); });
  const std::vector<fs::path> records = Records();
  As(61002, [&] {
    EXPECT_GT(Read(input).cacheBytes, 0);
    for (const fs::path& record : records) {
      EXPECT_NE(truncate(record.c_str(), 0), 0);
      EXPECT_NE(unlink(record.c_str()), 0);
    }
  });
  EXPECT_THAT(warnings, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Kinds, CachesOfTwoUsers, testing::Values("pages", "journal"));
INSTANTIATE_TEST_SUITE_P(Kinds, Caches, testing::Values("pages", "journal"));

using Fetching = InFolder;

TEST_F(Fetching, AVectorReadTakesNoMoreThanAskedUnlessAGapIsAllowed) {
  Write(path);
  const std::string file = ReadFile(path);
  const auto fetch = [&](const sheaf::ReadOptions& options) {
    const sheaf::Opener opener(options, 0);
    std::array<std::string, 3> memory{std::string(10, ' '), std::string(20, ' '), std::string(30, ' ')};
    const std::array<sheaf::ReadPart, 3> parts{{{5000, memory[0]}, {1000, memory[1]}, {1120, memory[2]}}};
    opener.Open(path)->ReadParts(parts);
    EXPECT_EQ(memory[0] + memory[1] + memory[2], file.substr(5000, 10) + file.substr(1000, 20) + file.substr(1120, 30));
    ReadAtRandom(*sheaf::Opener(options, 0).Open(path), file, 1);
    return std::pair(opener.GetTraffic().originRequests, opener.GetTraffic().originBytes);
  };
  EXPECT_EQ(fetch({}), std::pair(1UL, 60UL));
  EXPECT_EQ(fetch({.gapSize = 99}), std::pair(1UL, 60UL));
  EXPECT_EQ(fetch({.gapSize = 100}), std::pair(1UL, 160UL));
  EXPECT_EQ(fetch({.vectorReads = false}), std::pair(3UL, 60UL));
}

}  // namespace

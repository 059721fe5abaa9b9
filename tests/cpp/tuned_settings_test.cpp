#include "sheaf/write/tuned_settings.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "sheaf/shared_file.hpp"
#include "support/support.hpp"

namespace test {
namespace {

class FolderSettings : public InFolder {
 protected:
  std::string Install(const std::string& settings, const std::string& below = ".") const {
    const std::filesystem::path place = std::filesystem::weakly_canonical(std::filesystem::path(folder) / below);
    std::filesystem::create_directories(place);
    const std::string file = place / ".sheaf-settings.json";
    WriteFile(file, settings);
    chmod(file.c_str(), 0644);
    return file;
  }

  /// What a file two folders down is written with.
  sheaf::WriteOptions Resolved(sheaf::WriteOptions options = {}) {
    std::filesystem::create_directories(std::filesystem::path(folder) / "a/b");
    options.onWarning = [this](const std::string& text) { warnings_ += text; };
    auto file = sheaf::File::Create(std::filesystem::path(folder) / "a/b/out.root", options);
    file.Commit();
    return file.GetOptions();
  }

  std::string warnings_;
};

TEST_F(FolderSettings, FillOnlyWhatIsLeftAtAutoAndOnlyFromTheList) {
  const std::string file = Install(
      "\xEF\xBB\xBF"
      R"({"settings": {"alignment": "8 KiB", "Direct-IO": true, "compression": 0, "pool": "x", "future": 1}})");
  const sheaf::WriteOptions tuned = Resolved();
  EXPECT_EQ(tuned.alignment, 8192);
  EXPECT_TRUE(tuned.directIo);
  EXPECT_EQ(tuned.compression, 505);
  EXPECT_EQ(tuned.origins.sources.at("alignment"), file);
  EXPECT_EQ(tuned.origins.passedOver.size(), 3);

  const sheaf::WriteOptions own = Resolved({.alignment = 4096, .directIo = false});
  EXPECT_EQ(own.alignment, 4096);
  EXPECT_FALSE(own.directIo);
  EXPECT_EQ(warnings_, "");
}

TEST_F(FolderSettings, ThatCannotApplyArePassedOverAndTheRestIsKept) {
  Install(R"({"settings": {"alignment": 8192, "direct_io": true, "stripe_count": 8, "strategy": "one-sided"}})");
  const sheaf::WriteOptions tuned = Resolved({.bufferSize = 5000});
  EXPECT_EQ(tuned.alignment, 8192);
  EXPECT_EQ(tuned.strategy, "local");
  EXPECT_FALSE(tuned.directIo);
  EXPECT_FALSE(tuned.striping.count);
  EXPECT_EQ(tuned.origins.passedOver.size(), 3);
  EXPECT_EQ(Resolved({.clusterSize = 65536}).alignment, 4096);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(std::filesystem::path(folder) / "a/b"), {}), 1);
  EXPECT_THAT(ErrorOf([&] { Resolved({.striping = {.count = 2}}); }), HasSubstr("cannot set stripes"));
}

TEST_F(FolderSettings, AreThoseOfTheNearestFileAndNumberOfWriters) {
  Install(R"({"settings": {"alignment": 8192}})");
  Install(R"({"settings": {"alignment": 12288}, "by_writers": [{"writers": 1, "settings": {}},
             {"writers": 16, "settings": {"alignment": 16384}}, {"writers": 256, "settings": {"alignment": 32768}}]})",
          "a");
  for (const auto& [writers, alignment] : std::map<int, int>{{3, 4096}, {5, 16384}, {60, 16384}, {9000, 32768}}) {
    EXPECT_EQ(Resolved({.writersPerRank = writers}).alignment, alignment) << writers;
  }
}

TEST_F(FolderSettings, ThatAreDamagedOrOpenToAllGiveWayToTheNext) {
  Install(R"({"settings": {"alignment": 8192}})");
  for (const std::string& text : {std::string("{"), std::string(200000, '['), std::string(R"({"by_writers": [3]})"),
                                  std::string(R"({"schema_version": 2, "settings": {"alignment": 16384}})")}) {
    warnings_.clear();
    Install(text, "a");
    EXPECT_EQ(Resolved().alignment, 8192);
    EXPECT_THAT(warnings_, HasSubstr("is passed over"));
  }
  chmod(Install(R"({"settings": {"alignment": 16384}})", "a").c_str(), 0666);
  EXPECT_EQ(Resolved().alignment, 8192);
}

TEST_F(FolderSettings, OfAStrangerCountOnlyInTheirOwnFolder) {
  constexpr uid_t kStranger = 54321;
  const std::filesystem::path file = Install(R"({"settings": {"alignment": 16384}})", "a");
  if (chown(file.c_str(), kStranger, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_EQ(Resolved().alignment, 4096);
  EXPECT_THAT(warnings_, HasSubstr("belongs neither"));
  ASSERT_EQ(chown(file.parent_path().c_str(), kStranger, -1), 0);
  EXPECT_EQ(Resolved().alignment, 16384);
}

TEST_F(FolderSettings, GiveWayToARecommendationWhichFollowsTheSameRules) {
  Install(R"({"settings": {"alignment": 8192}})");
  WriteFile(path, R"({"settings": {"strategy": "one-sided"},
                      "by_writers": [{"writers": 2, "settings": {"strategy": "one-sided", "alignment": 16384}}]})");
  sheaf::WriteOptions options;
  options.Load(path);
  const sheaf::WriteOptions tuned = Resolved(options);
  EXPECT_EQ(tuned.alignment, 16384);
  EXPECT_EQ(tuned.strategy, "local");
}

TEST_F(FolderSettings, FailNoTask) {
  Install(R"({"settings": {"alignment": 65536, "stripe_count": 8, "strategy": "one-sided", "direct_io": true}})");
  const auto shared = sheaf::SharedFile::Create(path);
  shared.Task(0).Commit();
  EXPECT_LT(shared.Commit({0}).fileBytes, 1 << 20);
}

}  // namespace
}  // namespace test

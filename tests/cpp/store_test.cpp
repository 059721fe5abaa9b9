// Datasets in a store, on the folder store. store_contract_test.cpp holds the other stores to the same behaviour.
#include <TNamed.h>

#include <ROOT/RNTupleReader.hxx>
#include <algorithm>
#include <thread>

#include "sheaf/inputs.hpp"
#include "sheaf/objstore/mapping.hpp"
#include "sheaf/objstore/request_limit.hpp"
#include "sheaf/recover.hpp"
#include "sheaf/route.hpp"
#include "sheaf/stores.hpp"
#include "sheaf/verify.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace {

using namespace test;
namespace fs = std::filesystem;
using Sizes = std::vector<std::vector<std::uint32_t>>;

sheaf::WriteOptions Small() { return {.compression = 0, .clusterSize = 20000, .pageSize = 1000}; }

sheaf::File Begin(const std::string& url, std::uint64_t first, std::uint64_t count,
                  const sheaf::WriteOptions& options = Small()) {
  auto file = sheaf::File::Create(url, options);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, first, count);
  return file;
}

class Stores : public InFolder {
 protected:
  std::vector<fs::path> Blobs() const {
    std::vector<fs::path> blobs;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) blobs.push_back(entry.path());
    }
    return blobs;
  }
  Ids Read() const { return ReadIds(sheaf::Route(url)); }

  std::string url = "dir://" + (folder / "a set").string();
};

TEST(Mapping, EachSwitchCutsAClusterItsWay) {
  // Two columns of three and two pages, of 100 bytes with the checksum. The last page is the first again.
  const auto page = [](std::uint64_t offset) { return sheaf::Page{.offset = offset, .size = 92, .elements = 1}; };
  const sheaf::ClusterPages cluster{
      .columns = {{.pages = {page(50), page(150), page(250)}}, {.pages = {page(350), page(50)}}}};
  const auto sizes = [&](const sheaf::Mapping& mapping) {
    Sizes all;
    for (const auto& blob : sheaf::MapCluster(cluster, mapping)) all.push_back(blob.valueSizes);
    return all;
  };
  EXPECT_EQ(sizes({}), (Sizes{{100, 100, 100}, {100}}));
  EXPECT_EQ(sizes({.spliceSize = 184}), (Sizes{{200, 100}, {100}}));
  EXPECT_EQ(sizes({.coalesces = false, .spliceSize = 184}), (Sizes{{200}, {100}, {100}}));
  EXPECT_EQ(sizes({.hasObjectPerPage = true, .spliceSize = 1000}), (Sizes{{100}, {100}, {100}, {100}}));

  const auto local = sheaf::MapCluster(cluster, {.coalesces = false});
  EXPECT_EQ(std::tuple(local[2].at.object, local[2].at.dkey, local[2].at.akey), std::tuple(0, 0, 2));
  EXPECT_EQ(std::tuple(local[3].at.object, local[3].at.dkey, local[3].at.akey), std::tuple(0, 1, 0));
  EXPECT_EQ(sheaf::MapCluster(cluster, {.hasObjectPerPage = true})[3].at.object, 3);
}

TEST(Mapping, PackedColumnsShareAFewBlobsOfEqualSize) {
  constexpr std::uint32_t kPage = (16U << 20U) / 891;
  sheaf::ClusterPages cluster;
  for (std::uint64_t i = 0; i < 891; ++i) cluster.columns.push_back({.pages = {{50 + (i * (kPage + 8)), kPage, 1}}});
  cluster.columns.back().pages.push_back(cluster.columns.front().pages.front());
  const auto blobs = sheaf::MapCluster(cluster, {.isPacked = true});
  ASSERT_EQ(blobs.size(), 3);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(std::pair(blobs[i].offset, blobs[i].Size()),
              std::pair(50 + (i * 297 * (kPage + 8)), 297UL * (kPage + 8)));
  }
  // The header of a second key lies between pages, and is no part of a blob.
  cluster.columns = {{.pages = {{50, 92, 1}}}, {.pages = {{200, 92, 1}, {300, 92, 1}}}};
  EXPECT_EQ(sheaf::MapCluster(cluster, {.isPacked = true}).at(1).valueSizes, std::vector<std::uint32_t>{200});
}

TEST(Mapping, ARequestHasOnlySoManyValues) {
  sheaf::ClusterPages cluster{.columns = {{}}};
  for (std::uint64_t i = 0; i <= 2 * sheaf::kMostValues; ++i) {
    cluster.columns[0].pages.push_back({.offset = 10 * i, .size = 2, .elements = 1});
  }
  std::vector<std::pair<std::uint64_t, std::size_t>> keys;
  for (const auto& blob : sheaf::MapCluster(cluster, {})) keys.emplace_back(blob.at.akey, blob.valueSizes.size());
  EXPECT_EQ(keys, (decltype(keys){{0, 256}, {256, 256}, {512, 1}}));
}

TEST(BoundedReads, CutABlobOfMoreValuesThanARequestHolds) {
  const std::vector<std::uint32_t> sizes(600, 2);
  sheaf::Bytes memory(1199, '?');
  std::vector<sheaf::Get> gets{{.valueSizes = sizes, .parts = {{1, memory}}}, {.isMissing = true}};
  std::vector<std::pair<std::uint64_t, std::size_t>> ranges;
  sheaf::ReadBounded(gets, [&](std::span<sheaf::Get> bounded) {
    ASSERT_EQ(bounded.size(), 4);
    for (const sheaf::Get& get : bounded.first(3)) {
      ranges.emplace_back(get.parts.at(0).offset, get.parts.at(0).to.size());
      EXPECT_EQ(get.parts.at(0).to.data(), &memory[get.parts.at(0).offset - 1]);
    }
    bounded[1].isMissing = true;
  });
  EXPECT_EQ(ranges, (decltype(ranges){{1, 511}, {512, 512}, {1024, 176}}));
  EXPECT_TRUE(gets[0].isMissing);
  EXPECT_FALSE(gets[1].isMissing);
}

TEST_F(Stores, EverySwitchGivesAValidFileFromTwoThreads) {
  std::vector<std::size_t> counts;
  for (const auto& [key, text] : {std::pair{"splice_size", "0"},
                                  {"coalesce", "no"},
                                  {"mapping", "page"},
                                  {"vector_writes", "no"},
                                  {"queue", "per-call"},
                                  {"compression", "505"}}) {
    auto options = Small();
    options.spliceSize = 3000;
    options.Set(key, text);
    auto file = sheaf::File::Create(url, options);
    const auto events = file.AddDataset("Events", EventModel());
    const auto fill = [&](std::uint64_t first) {
      auto writer = events.CreateWriter();
      writer.SetOrderKey({.major = first, .minor = 0});
      FillEvents(writer, first, 1500);
    };
    std::thread other(fill, 1500);
    fill(0);
    other.join();
    const sheaf::Summary summary = file.Commit();
    EXPECT_EQ(Read(), Sequence(0, 3000)) << key;
    EXPECT_EQ(sheaf::Verify(url).fileBytes, summary.fileBytes) << key;
    counts.push_back(Blobs().size());
  }
  EXPECT_LT(counts[0], counts[1]);
  EXPECT_LT(counts[1], counts[2]);
  EXPECT_EQ(counts[0], counts[3]);  // So nothing stays of what was replaced.
}

TEST_F(Stores, HoldsSeveralDatasetsStreamedClassesAndEmptyOnes) {
  auto file = Begin(url, 0, 10);
  auto writer = file.AddDataset("Drawings", DrawingModel()).CreateWriter();
  FillCircle(writer, 2.5);
  file.AddDataset("Nothing", EventModel());
  file.Commit();
  EXPECT_EQ(ReadCircle(sheaf::Route(url), "Drawings"), 2.5);
  EXPECT_EQ(sheaf::OpenReader("Nothing", url)->GetNEntries(), 0);
  EXPECT_EQ(sheaf::Verify(url).datasets.size(), 3);
}

TEST_F(Stores, APageLargerThanARequestIsCut) {
  auto file = sheaf::File::Create(url, {.compression = 0, .pageSize = 40'000'000});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  const auto entry = writer.CreateEntry();
  entry->GetPtr<std::vector<float>>("values")->assign(5'000'000, 1.5F);
  writer.Fill(*entry);
  file.Commit();
  EXPECT_EQ(sheaf::Verify(url).datasets.at(0).payloadBytes, 20'000'016);
  EXPECT_TRUE(std::ranges::all_of(Blobs(), [](const fs::path& blob) { return fs::file_size(blob) <= 16U << 20U; }));
}

TEST_F(Stores, ADatasetIsWholeOrAbsentAndTheOldOneStaysUntilCommit) {
  auto first = Begin(url, 0, 3000);
  EXPECT_THAT(ErrorOf([&] { sheaf::Verify(url); }), HasSubstr("there is no dataset"));
  first.Commit();
  const std::size_t blobs = Blobs().size();

  EXPECT_EQ(Begin(url, 100, 0).Abort("a test"), std::nullopt);
  EXPECT_EQ(Blobs().size(), blobs);

  auto second = Begin(url, 7, 3000);
  EXPECT_EQ(Read(), Sequence(0, 3000));
  auto old = sheaf::Source::Open(url, "Events");
  second.Commit();
  EXPECT_EQ(Read(), Sequence(7, 3000));
  EXPECT_THAT(ErrorOf([&] { old.Read(0, 3000); }), HasSubstr("was replaced while it was read"));
}

TEST_F(Stores, AFailedWriteKeepsTheOldDataset) {
  Begin(url, 0, 3000).Commit();
  for (const char* rule : {"pwrite 28 8 .tmp", "fsync 5 4 .tmp", "rename 5 6 .tmp"}) {
    faults::Set(rule);
    EXPECT_THAT(ErrorOf([&] { Begin(url, 5, 3000).Commit(); }), HasSubstr("cannot")) << rule;
    faults::Set("");
    EXPECT_EQ(Read(), Sequence(0, 3000));
    EXPECT_TRUE(sheaf::RemoveFromStore(url, true)) << rule;
  }
}

TEST_F(Stores, ListsAndRemovesOnlyItsOwn) {
  Begin(url, 0, 100).Commit();
  Begin(url + "/inner", 0, 100).Commit();
  WriteFile(folder / "a set/notes.txt", "mine");
  auto running = Begin(url, 5, 3000);

  const auto listed = sheaf::ListStore("dir://" + folder.string());
  ASSERT_EQ(listed.size(), 2);
  EXPECT_EQ(std::tuple(listed[0].url, listed[0].isReadable, listed[0].unfinished), std::tuple(url, true, 1));
  EXPECT_EQ(listed[1].url, url + "/inner");

  EXPECT_TRUE(sheaf::RemoveFromStore(url, true));
  EXPECT_THAT(ErrorOf([&] { running.Commit(); }), HasSubstr("removed by another process"));
  EXPECT_EQ(Read(), Sequence(0, 100));

  EXPECT_TRUE(sheaf::RemoveFromStore(url));
  EXPECT_FALSE(sheaf::RemoveFromStore(url));
  EXPECT_THAT(ListFolder(folder / "a set"), testing::UnorderedElementsAre("inner", "notes.txt"));
  EXPECT_EQ(ReadIds(sheaf::Route(url + "/inner")), Sequence(0, 100));
}

TEST_F(Stores, DamageToAnyBlobIsAnErrorOrHarmless) {
  Begin(url, 0, 1000).Commit();
  const auto digest = [&] { return sheaf::Source::Open(url, "Events").Read(0, 1000).digest; };
  const std::uint64_t expected = digest();
  for (const fs::path& blob : Blobs()) {
    const std::string whole = ReadFile(blob);
    std::string flipped = whole;
    flipped.back() = static_cast<char>(~static_cast<unsigned char>(flipped.back()));
    for (const std::string& damaged : {flipped, whole.substr(0, whole.size() / 2)}) {
      WriteFile(blob, damaged);
      const std::string error = ErrorOf([&] { EXPECT_EQ(digest(), expected); });
      const std::string name = blob.filename();
      EXPECT_EQ(error == "no error", name == "begun" || name == "committed" || name.starts_with("record."))
          << blob << error;
    }
    WriteFile(blob, whole);
  }
}

TEST_F(Stores, OptionsOfTheOtherKindAreRefused) {
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(url, {.directIo = true}); }), HasSubstr("direct-io is for files"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(path, {.mapping = "page"}); }),
              HasSubstr("mapping is for object stores"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(url, {.objectClass = "SX"}); }), HasSubstr("is for DAOS"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(url, {.mapping = "packed", .coalesce = false}); }),
              HasSubstr("are for the mapping locality"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create("rados:///name"); }), HasSubstr("rados://POOL/NAME"));
  EXPECT_THAT(ListFolder(folder), testing::IsEmpty());
}

class StoreRecovery : public Stores {
 protected:
  /// Leaves three clusters of 100 events. Returns the URL of what is left.
  std::string Fail(std::uint64_t first) { return WriteClusters(first).Abort("a test").value(); }
  sheaf::File WriteClusters(std::uint64_t first) {
    auto file = sheaf::File::Create(url);
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    for (std::uint64_t cluster = 0; cluster < 3; ++cluster) {
      FillEvents(writer, first + (100 * cluster), 100);
      writer.FlushCluster();
    }
    return file;
  }
  fs::path Blob(const std::string& name) const {
    const auto blobs = Blobs();
    return *std::ranges::find(blobs, name, [](const fs::path& blob) { return blob.filename().string(); });
  }
  sheaf::Recovery Recover(const std::string& input, const std::string& output = "", bool replace = false) {
    return sheaf::Recover(input, output,
                          {.onWarning = [&](const std::string& text) { warnings += text; }, .replace = replace});
  }

  std::string warnings;
};

TEST_F(StoreRecovery, TakesTheLatestWriteOrTheOneNamed) {
  const std::string earlier = Fail(1000);
  fs::last_write_time(Blob("begun"), fs::file_time_type::clock::now() - std::chrono::hours(1));
  const std::string later = Fail(0);
  EXPECT_EQ(sheaf::ListStore(url).at(0).unfinishedUrls, (std::vector{later, earlier}));
  Recover(earlier, url + "/copy");
  EXPECT_THAT(ErrorOf([&] { Recover(earlier, url + "/copy"); }), HasSubstr("holds a dataset"));
  Recover(url + "/copy", path);
  sheaf::RemoveFromStore(url + "/copy");
  EXPECT_EQ(ReadIds(path), Sequence(1000, 300));

  const std::uint64_t bytes = Recover(url).summary.fileBytes;
  EXPECT_EQ(bytes, sheaf::ListStore(url).at(0).bytes);
  EXPECT_THAT(warnings, HasSubstr("another job left '" + earlier));
  const std::size_t blobs = Blobs().size();
  Recover(url, url + "/", true);
  EXPECT_EQ(Read(), Sequence(0, 300));
  EXPECT_EQ(Blobs().size(), blobs);

  EXPECT_THAT(ErrorOf([&] { Recover(earlier); }), HasSubstr("holds a dataset of another job"));
  EXPECT_TRUE(sheaf::RemoveFromStore(earlier));
  EXPECT_EQ(sheaf::Verify(url).datasets.at(0).entries, 300);
  sheaf::RemoveFromStore(url);
  EXPECT_THAT(Blobs(), testing::ElementsAre(path));
}

TEST_F(StoreRecovery, LeavesOutAClusterWithAnyBlobMissingOrDamaged) {
  Ids kept = Sequence(0, 300);
  kept.erase(kept.begin() + 100, kept.begin() + 200);
  for (const auto& [name, isCut] : {std::pair{"1.0.0", true}, {"1.0.0", false}, {"record.2.0", true}}) {
    Fail(0);
    isCut ? fs::resize_file(Blob(name), 99) : WriteFile(Blob(name), std::string(fs::file_size(Blob(name)), 'x'));
    EXPECT_EQ(Recover(url, path).damagedClusters, 1);
    EXPECT_EQ(Recover(url).damagedClusters, 1);
    EXPECT_EQ(ReadIds(path), kept);
    EXPECT_EQ(Read(), kept);
    sheaf::Verify(url);
    sheaf::RemoveFromStore(url);
  }
}

TEST_F(StoreRecovery, RefusesALiveJobAndDoesNotHarmOneThatSeemsDead) {
  auto file = WriteClusters(0);
  EXPECT_THAT(ErrorOf([&] { Recover(url); }), HasSubstr("a job is still writing"));
  fs::remove(Blob("writer"));
  Recover(url);
  EXPECT_EQ(Read(), Sequence(0, 300));
  auto writer = file.AddDataset("More", EventModel()).CreateWriter();
  FillEvents(writer, 0, 5);
  file.Commit();
  EXPECT_EQ(Read(), Sequence(0, 300));
  EXPECT_EQ(ReadIds(sheaf::Route(url), "More"), Sequence(0, 5));
}

TEST_F(StoreRecovery, FinishesACommitThatLacksOnlyItsAnchorWithItsObjects) {
  auto file = WriteClusters(0);
  file.AddObject("note", TNamed("note", "kept"));
  file.Commit();
  fs::remove(Blob("sheaf.anchor"));
  Recover(url, path);
  Recover(url);
  for (const std::string& result : {path, url})
    EXPECT_THAT(sheaf::Verify(result).otherObjects, testing::ElementsAre("note"));

  fs::remove(Blob("metadata.0"));
  Recover(url);
  EXPECT_THAT(warnings, HasSubstr("any objects beside its RNTuples are lost"));
  EXPECT_EQ(Read(), Sequence(0, 300));
}

TEST_F(StoreRecovery, CanFailAtEachStepAndBeRepeated) {
  for (const char* rule : {"rename 5 0 .tmp", "rename 5 1 .tmp", "unlink 5 0 begun", "unlink 5 0 1.0.0"}) {
    WriteClusters(1000).Commit();
    fs::last_write_time(Blob("begun"), fs::file_time_type::clock::now() - std::chrono::hours(1));
    Fail(0);
    faults::Set(rule);
    ErrorOf([&] { Recover(url, "", true); });
    EXPECT_GT(faults::Strikes(), 0) << rule;
    faults::Set("");
    EXPECT_THAT(Read(), testing::AnyOf(Sequence(1000, 300), Sequence(0, 300))) << rule;
    Recover(url, "", true);
    EXPECT_EQ(Read(), Sequence(0, 300)) << rule;
    sheaf::RemoveFromStore(url);
  }
}

}  // namespace

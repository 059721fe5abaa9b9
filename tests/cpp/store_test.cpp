// Datasets in a store, on the folder store. store_contract_test.cpp holds the other stores to the same behaviour.
#include <ROOT/RNTupleReader.hxx>
#include <algorithm>
#include <thread>

#include "sheaf/inputs.hpp"
#include "sheaf/objstore/mapping.hpp"
#include "sheaf/objstore/request_limit.hpp"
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

  EXPECT_EQ(Begin(url, 100, 3000).Abort("a test"), std::nullopt);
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
  for (const char* rule : {"pwrite 28 20 .tmp", "fsync 5 4 .tmp", "rename 5 6 .tmp"}) {
    faults::Set(rule);
    EXPECT_THAT(ErrorOf([&] { Begin(url, 5, 3000).Commit(); }), HasSubstr("cannot")) << rule;
    faults::Set("");
    EXPECT_EQ(Read(), Sequence(0, 3000));
    EXPECT_EQ(sheaf::ListStore(url).at(0).unfinished, 0) << rule;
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
      EXPECT_EQ(error == "no error", blob.filename() == "begun") << blob << error;
    }
    WriteFile(blob, whole);
  }
}

TEST_F(Stores, OptionsOfTheOtherKindAreRefused) {
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(url, {.directIo = true}); }), HasSubstr("direct-io is for files"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(path, {.mapping = "page"}); }),
              HasSubstr("mapping is for object stores"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(url, {.objectClass = "SX"}); }), HasSubstr("is for DAOS"));
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create("rados:///name"); }), HasSubstr("rados://POOL/NAME"));
  EXPECT_THAT(ListFolder(folder), testing::IsEmpty());
}

}  // namespace

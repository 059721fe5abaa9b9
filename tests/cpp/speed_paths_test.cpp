// What makes writing fast must not change what is written: the codec, threads that seal, and writing behind.
#include <TROOT.h>

#include <ROOT/RNTupleReader.hxx>
#include <chrono>
#include <thread>

#include "sheaf/recover.hpp"
#include "sheaf/source.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace {

using namespace test;

using Codecs = InFolder;

TEST_F(Codecs, TheDefaultIsAdaptiveUnlessAnotherAlgorithmIsAskedFor) {
  for (const auto& [compression, codec] : {std::pair{505U, "adaptive"}, {0U, "adaptive"}, {404U, "stock"}}) {
    auto file = sheaf::File::Create(path, {.compression = compression});
    EXPECT_EQ(file.GetOptions().codec, codec);
    file.Commit();
  }
}

TEST_F(Codecs, SealOnSeveralThreadsWhatOneWould) {
  const auto threadsNow = [] { return ListFolder("/proc/self/task").size(); };
  const auto write = [&](std::uint32_t compression, std::optional<std::uint64_t> threads) {
    auto file = sheaf::File::Create(path, {.writeBehind = false,
                                           .compression = compression,
                                           .clusterSize = 300000,
                                           .pageSize = 20000,
                                           .sealThreads = threads});
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    const std::size_t before = threadsNow();
    FillEvents(writer, 0, 60000);
    const std::size_t started = threadsNow() - before;
    const sheaf::Summary summary = file.Commit();
    EXPECT_EQ(ReadIds(path), Sequence(0, 60000));
    return std::pair(std::pair(summary.payloadBytes, summary.clusters), started);
  };
  for (const std::uint32_t compression : {505, 404}) {
    const auto [alone, none] = write(compression, {});
    EXPECT_EQ(none, 0);
    EXPECT_EQ(write(compression, 4), std::pair(alone, std::size_t{3}));
  }
  ROOT::EnableImplicitMT(2);
  EXPECT_EQ(write(505, {}).second, ROOT::GetThreadPoolSize() - 1);
  ROOT::DisableImplicitMT();
}

/// Clusters of 1 MiB hold 37,450 events, and take 256 writes.
class WritingBehind : public InFolder {
 protected:
  sheaf::WriteOptions options{.bufferSize = 4096, .compression = 0, .clusterSize = 1U << 20U, .pageSize = 8192};
};

TEST_F(WritingBehind, LetsFillReturnAndFlushClusterWait) {
  for (const bool isBehind : {true, false}) {
    options.writeBehind = isBehind;
    auto file = sheaf::File::Create(path, options);
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    faults::Set("pwrite hold 0 .partial");
    std::atomic<bool> hasFilled = false;
    std::jthread filling([&] {
      FillEvents(writer, 0, 40000);
      hasFilled = true;
    });
    while (faults::Strikes() == 0 || (isBehind && !hasFilled))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(hasFilled, isBehind);
    faults::Set("");
    filling.join();
    FillEvents(writer, 40000, 30000);
    writer.FlushCluster();
    WriteFile(folder / "copy", ReadFile(path + ".partial"));
    file.Commit();
    sheaf::Recover(folder / "copy", folder / "recovered.root");
    EXPECT_EQ(ReadIds(folder / "recovered.root"), Sequence(0, 70000));
  }
}

TEST_F(WritingBehind, IsOffWhereAClusterMustBeInPlaceOrNothingWaits) {
  const auto isOn = [](const std::string& output, const sheaf::WriteOptions& asked) {
    auto file = sheaf::File::Create(output, asked);
    file.Commit();
    return file.GetOptions().writeBehind;
  };
  EXPECT_TRUE(isOn(path, {}));
  EXPECT_TRUE(isOn(path, {.syncInterval = 5}));
  EXPECT_TRUE(isOn("dir://" + (folder / "store").string(), {}));
  EXPECT_FALSE(isOn(path, {.syncInterval = 0}));
  EXPECT_FALSE(isOn(path, {.localLock = "cluster"}));
  EXPECT_FALSE(isOn("/dev/null", {}));
}

TEST_F(WritingBehind, KeepsTheOrderAndContentsOfManyThreadsClusters) {
  options.bufferSize = 100000;
  options.pageSize = 50000;
  auto file = sheaf::File::Create(path, options);
  const auto events = file.AddDataset("Events", EventModel());
  faults::Set("pwrite flaky 0 .partial");
  std::vector<std::jthread> threads;
  for (std::uint64_t thread = 0; thread < 2; ++thread) {
    threads.emplace_back([&, thread] {
      auto writer = events.CreateWriter();
      writer.SetOrderKey({.major = thread});
      FillEvents(writer, thread * 150000, 150000);
    });
  }
  threads.clear();
  EXPECT_GE(file.Commit().clusters, 8);
  EXPECT_EQ(ReadIds(path), Sequence(0, 300000));
}

TEST_F(WritingBehind, ReportsItsErrorAtCommit) {
  auto file = sheaf::File::Create(path, options);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  faults::Set("pwrite 28 300 .partial");
  FillEvents(writer, 0, 100000);
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("No space left"));
  faults::Set("");
  sheaf::Recover(path + ".partial", path);
  EXPECT_THAT(ReadIds(path).size(), AllOf(testing::Gt(30000), testing::Lt(40000)));
}

}  // namespace

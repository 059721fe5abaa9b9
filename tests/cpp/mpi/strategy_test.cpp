#include <TFile.h>
#include <sys/resource.h>

#include <ROOT/RNTupleReader.hxx>
#include <thread>

#include "mpi/world.hpp"
#include "sheaf/verify.hpp"
#include "support/classes.hpp"
#include "support/faults.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

double CpuSeconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec));
}

TEST_P(EachStrategy, ARankWritesWhileTheOthersAreOutsideMpiOrCommitting) {
  auto file = Create({.clusterSize = 2000});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  if (IsLast()) {
    FillEvents(writer, 0, 5000);
    writer.Close();
    WriteFile(folder / "done", "");
  }
  // Were anything collective, this would wait until the test's time limit.
  while (rank == 0 && !std::filesystem::exists(folder / "done")) std::this_thread::sleep_for(5ms);
  EXPECT_GT(file.Commit().clusters, 20);
  EXPECT_EQ(ReadIds(path), Sequence(0, 5000));
}

TEST_P(EachStrategy, WaitingTakesNoCore) {
  auto file = Create();
  const double before = CpuSeconds();
  if (rank == 0) std::this_thread::sleep_for(600ms);  // Its aggregator is idle, and the others wait in Commit.
  file.Commit();
  EXPECT_LT(CpuSeconds() - before, 0.2);
}

TEST_P(EachStrategy, OrderKeysGiveOneOrderWhoeverComesFirst) {
  auto file = Create({.clusterSize = 2000});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  for (std::uint64_t round = 3; round-- > 0;) {
    const std::uint64_t block = (round * ranks) + (ranks - 1 - rank);
    writer.SetOrderKey({.major = block});
    FillEvents(writer, block * 1000, 1000);
  }
  file.Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 3000 * ranks));
}

TEST_P(EachStrategy, ClassesThatOnlyRankOneFilledAreDescribed) {
  auto file = Create();
  auto model = ROOT::RNTupleModel::Create();
  model->MakeField<TestTrack>("track");
  auto tracks = file.AddDataset("Tracks", std::move(model)).CreateWriter();
  auto drawings = file.AddDataset("Drawings", DrawingModel()).CreateWriter();
  const TestTrack track{.label = "only", .hits = {{.energy = 1, .cells = {4}}}};
  if (rank == 1) {
    const auto entry = tracks.CreateEntry();
    *entry->GetPtr<TestTrack>("track") = track;
    tracks.Fill(*entry);
    FillCircle(drawings, 4.5);
  }
  file.Commit();
  EXPECT_EQ(ReadCircle(path, "Drawings"), 4.5);
  EXPECT_EQ(ROOT::RNTupleReader::Open("Tracks", path)->GetView<TestTrack>("track")(0), track);
  EXPECT_NE(TFile(path.c_str()).GetStreamerInfoCache()->FindObject("TestHit"), nullptr);
}

TEST_P(EachStrategy, KeysAndMessagesMayPassTheirLimits) {
  auto file = Create({.directIo = true,
                      .compression = 0,
                      .clusterSize = 30000,
                      .pageSize = 3000,
                      .maxKeySize = 2048,
                      .maxMessageSize = 500});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, rank * 3000, 3000);
  file.AddObject("long", std::string(5000, 'x'));
  file.Commit();
  EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, 3000 * ranks));
  const sheaf::Verification report = sheaf::Verify(MPI_COMM_WORLD, path);
  if (rank == 0) {
    EXPECT_GT(report.keys, 40 * ranks);
  }
}

/// Run with SHEAF_TEST_FUNNELED.
TEST_P(EachStrategy, DISABLED_ThreadLevelIsChecked) {
  const auto needsMore = AllOf(HasSubstr("needs MPI_THREAD_MULTIPLE"), HasSubstr("gives MPI_THREAD_FUNNELED"));
  if (GetParam().starts_with("send-") || GetParam() == "aggregator-key") {
    EXPECT_THAT(ErrorOf([&] { Create(); }), AllOf(needsMore, HasSubstr(GetParam())));
    if (rank == 0) {
      EXPECT_THAT(ListFolder(folder), testing::IsEmpty());
    }
    return;
  }
  auto file = Create();
  EXPECT_EQ(file.GetOptions().writeBehind, GetParam() != "one-sided");
  const auto events = file.AddDataset("Events", EventModel());
  std::string inThread;
  std::jthread([&] { inThread = ErrorOf([&] { events.CreateWriter(); }); }).join();
  if (GetParam() == "one-sided") {
    EXPECT_THAT(inThread, needsMore);
  } else {
    EXPECT_EQ(inThread, "no error");
  }
  auto writer = events.CreateWriter();
  FillEvents(writer, rank * 10, 10);
  file.Commit();
  EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, 10 * ranks));
}

/// Run with SHEAF_TEST_FUNNELED.
TEST_F(World, DISABLED_AutoSuitsTheThreadLevel) {
  for (const bool hasLocks : {true, false}) {
    faults::Set(hasLocks ? "" : "lock " + std::to_string(ENOSYS) + " 0 .lock");
    auto file = Create();
    EXPECT_EQ(file.GetOptions().strategy, hasLocks ? "lock-file" : "one-sided");
    EXPECT_EQ(file.GetOptions().writeBehind, hasLocks);
    const auto events = file.AddDataset("Events", EventModel());
    const auto fill = [&] {
      auto writer = events.CreateWriter();
      FillEvents(writer, rank * 10, 10);
      writer.Close();
    };
    hasLocks ? std::jthread(fill).join() : fill();
    file.Commit();
    EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, 10 * ranks));
    EXPECT_THAT(ListFolder(folder), testing::ElementsAre("out.root"));
    group.Barrier();
  }
}

}  // namespace
}  // namespace test

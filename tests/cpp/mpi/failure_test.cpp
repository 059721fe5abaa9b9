#include <format>
#include <iostream>

#include "mpi/world.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/recover.hpp"
#include "support/faults.hpp"

namespace test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t kClusters = 5;
constexpr std::uint64_t kEntries = 400;

void FillClusters(sheaf::File& file, int rank, const std::function<void()>& halfway = [] {}) {
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  for (std::uint64_t i = 0; i < kClusters; ++i) {
    if (i == 2) halfway();
    FillEvents(writer, ((rank * kClusters) + i) * kEntries, kEntries);
    writer.FlushCluster();
  }
}

/// On rank 0, what recovery returns; elsewhere nothing.
Ids Recovered(const sheaf::Group& group, const std::string& path) {
  faults::Set("");
  Ids ids;
  if (group.IsRoot()) {
    sheaf::Recover(path + ".partial", path + ".saved", {.inPlace = true});
    ids = Sorted(ReadIds(path + ".saved"));
  }
  group.Barrier();
  return ids;
}

TEST_P(EachStrategy, AbortFailsTheOthersCommitAndKeepsTheOldFile) {
  if (rank == 0) WriteFile(path, "the old file");
  auto file = Create();
  FillClusters(file, rank);
  if (rank == 1) {
    EXPECT_EQ(file.Abort("the detector is on fire"), path + ".partial");
  } else {
    EXPECT_THAT(ErrorOf([&] { file.Commit(); }),
                AllOf(HasSubstr("rank 1: the detector is on fire"), HasSubstr("sheaf recover")));
  }
  EXPECT_EQ(ReadFile(path), "the old file");
  EXPECT_EQ(Recovered(group, path), Sequence(0, rank == 0 ? ranks * kClusters * kEntries : 0));
}

TEST_P(EachStrategy, CommitAfterLeavesNoRankWaitingWhenOneThrows) {
  auto file = Create();
  const auto fill = [&] {
    FillClusters(file, rank);
    if (rank == 1) throw std::runtime_error("no calibration");
  };
  EXPECT_THAT(ErrorOf([&] { file.CommitAfter(fill); }), AllOf(HasSubstr("no calibration"), HasSubstr("sheaf recover")));
  EXPECT_EQ(Recovered(group, path), Sequence(0, rank == 0 ? ranks * kClusters * kEntries : 0));

  file = Create();
  EXPECT_THROW(file.CommitAfter([] { throw std::out_of_range("nothing to save"); }), std::out_of_range);
  file = Create();
  EXPECT_THROW(file.CommitAfter([] { throw 1; }), int);
  file = Create();
  EXPECT_EQ(file.CommitAfter([&] { FillClusters(file, rank); }).entries, ranks * kClusters * kEntries);
}

TEST_P(EachStrategy, AbortAlsoMeetsAddDataset) {
  auto file = Create();
  if (rank == 1) {
    EXPECT_EQ(file.Abort("no input"), std::nullopt);
  } else {
    EXPECT_EQ(ErrorOf([&] { file.AddDataset("Events", EventModel()); }), "rank 1: no input");
  }
  EXPECT_THAT(ListFolder(folder), IsEmpty());
  group.Barrier();

  file = Create();
  EXPECT_EQ(ErrorOf([&] { rank == 1 ? void(file.Commit()) : void(file.AddDataset("Events", EventModel())); }),
            "rank 1: it called Commit while other ranks called AddDataset");
}

TEST_P(EachStrategy, AnIoErrorIsReportedOnEveryRank) {
  struct Fault {
    const char* call;
    int code;
    const char* text;
  };
  for (const Fault& fault : {Fault{"pwrite", ENOSPC, "No space left on device"},
                             {"pwrite", EDQUOT, "quota exceeded"},
                             {"pwrite", EIO, "Input/output error"},
                             {"fallocate", ENOSPC, "cannot preallocate"},
                             {"fsync", EIO, "cannot sync"},
                             {"close", EIO, "cannot close"},
                             {"rename", EACCES, "cannot rename"}}) {
    for (const int culprit : {0, 1}) {
      const bool isRootsJob =
          std::string(fault.call) == "rename" || (GetParam() == "send-data" && std::string(fault.call) != "close");
      if (culprit != 0 && isRootsJob) continue;
      SCOPED_TRACE(std::format("{} on rank {}", fault.call, culprit));
      auto file = Create({.preallocate = true});
      FillClusters(file, rank, [&] {
        group.Barrier();
        if (rank == culprit) faults::Set(std::format("{} {} 0 .partial", fault.call, fault.code));
      });
      EXPECT_THAT(ErrorOf([&] { file.Commit(); }),
                  AllOf(HasSubstr(std::format("rank {}: ", culprit)), HasSubstr(fault.text), HasSubstr(path)));
      EXPECT_FALSE(std::filesystem::exists(path));

      const Ids saved = Recovered(group, path);
      for (int other = 0; rank == 0 && other < ranks; ++other) {
        EXPECT_TRUE(std::ranges::includes(saved, Sequence(other * kClusters * kEntries, 2 * kEntries)));
      }
    }
  }
}

TEST_P(EachStrategy, ShortAndInterruptedCallsAreContinued) {
  for (const char* call : {"pwrite", "fsync", "fallocate"}) {
    for (const bool isDirect : {false, true}) {
      faults::Set(std::format("{} flaky 0 .partial", call));
      auto file = Create({.directIo = isDirect, .preallocate = true, .compression = 0});
      FillClusters(file, rank);
      EXPECT_EQ(ErrorOf([&] { file.Commit(); }), "no error");
      EXPECT_GT(group.Sum(faults::Strikes()), 1);
      EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, ranks * kClusters * kEntries));
    }
  }
}

TEST_P(EachStrategy, AnEarlierPartialFileIsSetAsideAndALiveOneIsRespected) {
  if (rank == 0) {
    for (const char* suffix : {".partial", ".partial.1", ".partial.lock"}) WriteFile(path + suffix, suffix);
  }
  auto file = Create();
  EXPECT_THAT(ErrorOf([&] { Create(); }), HasSubstr("another job is writing"));
  FillClusters(file, rank);
  EXPECT_EQ(file.Commit().entries, ranks * kClusters * kEntries);
  EXPECT_EQ(ReadFile(path + ".partial.1"), ".partial.1");
  EXPECT_EQ(ReadFile(path + ".partial.2"), ".partial");
  if (rank == 0) {
    EXPECT_THAT(warnings, testing::Contains(HasSubstr("it is now '" + path + ".partial.2'")));
  }
}

TEST_P(EachStrategy, OpenFailsEverywhereWithoutASharedFolder) {
  path = folder / "missing" / "out.root";
  EXPECT_THAT(ErrorOf([&] { Create(); }), AllOf(HasSubstr(path), HasSubstr("No such file or directory")));

  const auto own = folder / std::to_string(rank);
  std::filesystem::create_directory(own);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(own);
  path = "out.root";
  EXPECT_THAT(ErrorOf([&] { Create(); }),
              AllOf(HasSubstr("rank 1: cannot open 'out.root.partial'"), HasSubstr("all ranks share")));
  EXPECT_THAT(ListFolder(own), IsEmpty());
  if (rank != 0) WriteFile("out.root.partial", std::string(5000, 'x'));
  EXPECT_THAT(ErrorOf([&] { Create(); }), HasSubstr("is not the file that rank 0 created"));
  EXPECT_EQ(ReadFile("out.root.partial"), rank == 0 ? "" : std::string(5000, 'x'));
  std::filesystem::current_path(before);
}

TEST_P(EachStrategy, OnlyLockStrategiesNeedLocks) {
  for (const auto& [action, reason] :
       {std::pair{std::to_string(ENOSYS), "offers no locks"}, {"mute", "do not reach from one rank"}}) {
    faults::Set(std::format("lock {} 0 {}", action, GetParam() == "lock-file" ? ".lock" : ".partial"));
    const std::string error = ErrorOf([&] { Create().Commit(); });
    if (!sheaf::FindStrategy(GetParam())->needsLocks) {
      EXPECT_EQ(error, "no error");
      continue;
    }
    EXPECT_THAT(error, AllOf(HasSubstr(reason), HasSubstr("send-length")));
    if (rank == 0) {
      EXPECT_THAT(ListFolder(folder), IsEmpty());
    }
  }
}

TEST_P(EachStrategy, DifferencesBetweenRanksAreNamed) {
  EXPECT_THAT(ErrorOf([&] { Create({.compression = rank == 1 ? 404U : 505U}); }),
              AllOf(HasSubstr("rank 1"), HasSubstr("has compression = 404 where rank 0 has compression = 505")));
  EXPECT_THAT(ErrorOf([&] { Create({.alignment = rank == 1 ? 0 : 4096}); }), HasSubstr("rank 1: option alignment"));

  auto file = Create();
  const auto errorWith = [&](const char* name, const char* first, const char* second, bool isHalf = false) {
    auto model = ROOT::RNTupleModel::Create();
    auto field = std::make_unique<ROOT::RField<float>>(rank == 1 ? first : "pt");
    if (rank == 1 && isHalf) field->SetHalfPrecision();
    model->AddField(std::move(field));
    model->MakeField<float>(rank == 1 ? second : "eta");
    return ErrorOf([&] { file.AddDataset(rank == 1 ? name : "Events", std::move(model)); });
  };
  EXPECT_THAT(errorWith("Events", "eta", "pt"),
              HasSubstr("has field 'eta' (float, SplitReal32) where rank 0 has field 'pt'"));
  EXPECT_THAT(errorWith("Events", "pt", "eta", true),
              HasSubstr("(float, Real16) where rank 0 has field 'pt' (float, SplitReal32)"));
  EXPECT_THAT(errorWith("Other", "pt", "eta"), HasSubstr("has 'Other' where rank 0 has 'Events'"));
  EXPECT_EQ(errorWith("Events", "pt", "eta"), "no error");
  file.Commit();
  EXPECT_THAT(ListFolder(folder), ElementsAre("out.root"));
}

/// These end the job, so they run alone.
TEST_P(EachStrategy, DISABLED_AnAbandonedFileEndsTheJob) {
  std::cerr << ErrorOf([&] {
                 auto file = Create();
                 FillClusters(file, rank);
                 if (rank == 1) throw std::runtime_error("not caught in time");
                 file.Commit();
               }) + "\n";
  // The barrier at the end of the test is never passed, as rank 0 waits in Commit.
}

TEST_F(World, DISABLED_ADisagreementIsPrintedBeforeTheJobEnds) {
  std::cerr << ErrorOf([&] {
                 auto file = Create();
                 file.AddDataset(rank == 0 ? "Events" : "Other", EventModel());
               }) + "\n";
}

TEST_P(EachStrategy, AWriterHearsThatItsClustersAreDropped) {
  auto file = Create();
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  faults::Set(std::format("pwrite {} 0 .partial", ENOSPC));
  group.Barrier();
  FillEvents(writer, 0, kEntries);
  writer.FlushCluster();
  EXPECT_THAT(ErrorOf([&] { writer.ThrowIfFailed(); }), testing::ContainsRegex("No space left|rank 0 has failed"));
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("No space left"));
}

}  // namespace
}  // namespace test

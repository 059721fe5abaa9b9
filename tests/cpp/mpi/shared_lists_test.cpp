// Page lists that are long enough for all ranks to write them, and the exchanges that this takes.
#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <format>

#include "mpi/world.hpp"
#include "sheaf/recover.hpp"
#include "sheaf/route.hpp"
#include "sheaf/verify.hpp"
#include "support/faults.hpp"

namespace test {
namespace {

class SharedLists : public World {
 protected:
  static constexpr std::uint64_t kBlocks = 4;
  static constexpr std::uint64_t kBlockSize = 10'000;

  static sheaf::WriteOptions WithTinyPages(sheaf::WriteOptions options = {}) {
    options.compression = 0;
    options.pageSize = 64;
    options.samePageMerging = false;
    return options;
  }

  /// The ranks' blocks alternate, so that each group of clusters has some of every rank.
  void FillBlocks(sheaf::Writer& writer) const {
    for (std::uint64_t round = kBlocks; round-- > 0;) {
      const std::uint64_t block = (round * ranks) + (ranks - 1 - rank);
      writer.SetOrderKey({.major = block});
      FillEvents(writer, block * kBlockSize, kBlockSize);
    }
    writer.Close();
  }

  /// The ranks take turns in reading.
  void ExpectWhole(const std::string& file) {
    if (checks_++ % ranks != rank) return;
    EXPECT_EQ(ReadIds(sheaf::Route(file)), Sequence(0, ranks * kBlocks * kBlockSize)) << file;
    EXPECT_EQ(ROOT::RNTupleReader::Open("Events", sheaf::Route(file))->GetDescriptor().GetNClusterGroups(), ranks)
        << file;
    EXPECT_EQ(ErrorOf([&] { sheaf::Verify(file); }), "no error");
  }

 private:
  int checks_ = 0;
};

TEST_F(SharedLists, ExchangesWorkForAnyNumberOfRanksAndInPieces) {
  for (int size = 1; size <= ranks; ++size) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
    if (rank >= size) continue;
    sheaf::Group some(comm);
    some.SetMaxMessageSize(5);
    const auto textOf = [](int from, int to) { return std::format("from {} to {}", from, to); };
    const std::uint64_t own = rank;
    EXPECT_EQ(some.SumsBefore({1, own + 1}), (Ids{own, own * (own + 1) / 2}));

    std::vector<std::string> parts;
    std::map<int, std::string> parcels;
    std::map<int, std::string> expected;
    std::string all;
    for (int other = 0; other < size; ++other) {
      parts.push_back(textOf(0, other));
      if ((rank + other) % 3 != 1) parcels[other] = textOf(rank, other);
      if ((rank + other) % 3 != 1) expected[other] = textOf(other, rank);
      all += textOf(other, 0);
    }
    EXPECT_EQ(some.Scatter(parts), textOf(0, rank));
    EXPECT_EQ(some.Exchange(parcels), expected);
    std::string gathered;
    some.Gather(textOf(rank, 0), [&](std::string_view text) { gathered += text; });
    EXPECT_EQ(gathered, rank == 0 ? all : "");
    std::string folded = textOf(rank, 0);
    some.Fold([&](std::string_view text) { folded += text; }, [&] { return folded; });
    EXPECT_TRUE(rank != 0 || folded == all);
    const auto refuse = [&] { return rank == size - 1 ? throw std::runtime_error("no") : std::string(); };
    EXPECT_EQ(ErrorOf([&] { some.Fold([](std::string_view /*text*/) {}, refuse); }),
              size == 1 ? "no error" : std::format("rank {}: no", size - 1));
    some.Free();
    MPI_Comm_free(&comm);
  }
}

TEST_F(SharedLists, AreWrittenByEveryRankWhereverTheRecordsAre) {
  for (const char* name : {"auto", "send-metadata"}) {
    strategy = name;
    path = folder / name;
    auto file = Create(WithTinyPages({.directIo = true, .maxKeySize = 100'000}));
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    auto other = file.AddDataset("Other", EventModel()).CreateWriter();
    FillEvents(other, rank, 1);
    other.Close();
    FillBlocks(writer);
    faults::Set("pwrite slow 0 .partial");
    const sheaf::Summary summary = file.Commit();
    if (rank == 0) {
      EXPECT_EQ(summary.paddingBytes, sheaf::Verify(path).paddingBytes);
    }
    EXPECT_GT(faults::Strikes(), 0);
    faults::Set("");
    ExpectWhole(path);
    EXPECT_EQ(Sorted(ReadIds(path, "Other")), Sequence(0, ranks));
  }
}

TEST_F(SharedLists, FailOnAllRanksAndAreThenRecoveredByAll) {
  const std::string partial = path + ".partial";
  for (const std::string rule : {"pwrite 28 0", "pwrite drop 0", "fsync 5 1", "close 5 0"}) {
    if (rank == 0) std::filesystem::remove(partial);
    auto file = Create(WithTinyPages());
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    FillBlocks(writer);
    if (rank == 1) faults::Set(rule + " .partial");
    EXPECT_THAT(ErrorOf([&] { file.Commit(); }), AllOf(HasSubstr("rank 1: "), HasSubstr("sheaf recover"))) << rule;
    faults::Set("");
    EXPECT_FALSE(std::filesystem::exists(path));
  }

  for (const bool inPlace : {false, true}) {
    const std::string saved = folder / (inPlace ? "finished.root" : "copied.root");
    const auto recover = [&] {
      return sheaf::Recover(MPI_COMM_WORLD, partial, saved, {.inPlace = inPlace, .threads = 2});
    };
    if (IsLast()) faults::Set(inPlace ? "pwrite 28 0 .partial" : "pwrite 28 0 .recovering");
    EXPECT_THAT(ErrorOf(recover), AllOf(HasSubstr("cannot recover"), HasSubstr("No space left")));
    faults::Set("");
    EXPECT_EQ(recover().summary.clusters, rank == 0 ? ranks * kBlocks : 0);
    ExpectWhole(saved);
  }
  EXPECT_THAT(ListFolder(folder), testing::ElementsAre("copied.root", "finished.root"));
}

TEST_F(SharedLists, OfAStoreAreWrittenByAllWhenItIsRecovered) {
  path = "dir://" + (folder / "store").string();
  auto file = Create(WithTinyPages());
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillBlocks(writer);
  file.Abort("it is to be recovered");

  const auto recover = [&] { return sheaf::Recover(MPI_COMM_WORLD, path, "", {.threads = 2}); };
  if (IsLast()) faults::Set("pread 5 0 */store/sheaf.");  // It does not see the store, so rank 0 tries alone.
  if (rank == 0) faults::Set("rename 28 0 *metadata");
  EXPECT_THAT(ErrorOf(recover), AllOf(HasSubstr("cannot recover"), HasSubstr("No space left")));
  faults::Set("");
  EXPECT_EQ(recover().summary.clusters, rank == 0 ? ranks * kBlocks : 0);
  ExpectWhole(path);
}

TEST_F(SharedLists, AreNotWrittenIntoACopyOnAnotherNodesDisk) {
  auto file = Create(WithTinyPages());
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillBlocks(writer);
  file.Abort("it is to be recovered");
  const auto own = folder / std::to_string(rank);
  std::filesystem::create_directory(own);
  std::filesystem::copy(path + ".partial", own / "in.root");
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(own);
  sheaf::Recover(MPI_COMM_WORLD, "in.root", "copied.root");
  sheaf::Recover(MPI_COMM_WORLD, "in.root", "finished.root", {.inPlace = true});
  std::filesystem::current_path(before);
  if (rank > 1) return;
  EXPECT_EQ(ReadIds(folder / "0" / (rank == 0 ? "copied.root" : "finished.root")),
            Sequence(0, ranks * kBlocks * kBlockSize));
}

}  // namespace
}  // namespace test

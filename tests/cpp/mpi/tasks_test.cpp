#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleReader.hxx>

#include "mpi/world.hpp"
#include "sheaf/recover.hpp"
#include "sheaf/shared_file.hpp"

namespace test {
namespace {

using Tasks = World;

template <typename T>
void FillLate(const sheaf::Dataset& dataset, const std::string& name, T value) {
  auto model = EventModel();
  model->MakeField<T>(name);
  auto writer = dataset.WithFields(std::move(model)).CreateWriter();
  const auto entry = writer.CreateEntry();
  *entry->GetPtr<T>(name) = value;
  writer.Fill(*entry);
}

TEST_F(Tasks, OfSingleRanksAndOfAllAreCommittedTogether) {
  const auto shared = sheaf::SharedFile::Create(MPI_COMM_WORLD, path);
  const auto fill = [](sheaf::File task, std::uint64_t first) {
    auto writer = task.AddDataset("Events", EventModel()).CreateWriter();
    writer.SetOrderKey({.major = first});
    FillEvents(writer, first, 10);
    return task.Commit().entries;
  };
  EXPECT_EQ(fill(shared.Task(MPI_COMM_WORLD, "all"), 10UL * (ranks + rank)), 10 * ranks);
  EXPECT_EQ(fill(shared.Task(rank), 10UL * rank), 10);
  std::vector<sheaf::TaskKey> keys;
  keys.reserve(ranks);
  for (int key = 0; key < ranks; ++key) keys.emplace_back(key);
  keys.emplace_back("all");
  EXPECT_THAT(ErrorOf([&] { shared.Commit({77}); }), HasSubstr("run them again: 77"));
  EXPECT_EQ(shared.Commit(keys).entries, 20 * ranks);
  EXPECT_EQ(shared.Done().size(), ranks + 1);
  EXPECT_EQ(ReadIds(path), Sequence(0, 20UL * ranks));
}

TEST_P(EachStrategy, LetsAnyRankAddFields) {
  auto file = Create({.schemas = "union"});
  auto model = EventModel();
  if (rank == 1) model->MakeField<bool>("early");
  const auto dataset = file.AddDataset("Events", std::move(model));
  auto writer = dataset.CreateWriter();
  writer.SetOrderKey({.major = static_cast<std::uint64_t>(rank)});
  FillEvents(writer, 5UL * rank, 5);
  if (IsLast()) FillLate(dataset, "late", 2.5);
  const sheaf::Summary summary = file.Commit();

  EXPECT_EQ(summary.filled.size(), 2);
  EXPECT_EQ(summary.filled.at(1).field, "late");
  EXPECT_EQ(summary.filled.at(1).entries, 5 * ranks);
  Ids ids = Sequence(0, 5UL * ranks);
  ids.push_back(0);
  EXPECT_EQ(ReadIds(path), ids);
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  auto late = reader->GetView<double>("late");
  for (const auto entry : reader->GetEntryRange()) EXPECT_EQ(late(entry), entry + 1 == ids.size() ? 2.5 : 0);
}

TEST_F(Tasks, TwoTypesOnTwoRanksFailTheCommitAndAreRecoveredApart) {
  auto file = Create({.schemas = "union"});
  const auto dataset = file.AddDataset("Events", EventModel());
  if (rank == 0) FillLate(dataset, "late", 1.0F);
  if (IsLast()) FillLate(dataset, "late", 2.0);
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }),
              AllOf(HasSubstr("'late' has two types"), HasSubstr("(float,"), HasSubstr("(double,")));
  if (rank != 0) return;
  std::string warned;
  const auto recovery =
      sheaf::Recover(path + ".partial", path, {.onWarning = [&](const auto& text) { warned += text; }});
  EXPECT_THAT(warned, HasSubstr("'Events_1' to 'Events_3'"));
  EXPECT_EQ(recovery.summary.entries, 2);
  EXPECT_EQ(ReadIds(path, "Events_3"), Ids{0});
}

}  // namespace
}  // namespace test

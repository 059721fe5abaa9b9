#include <ROOT/REntry.hxx>
#include <thread>

#include "sheaf/batch.hpp"
#include "sheaf/recover.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace test {
namespace {

class Flushing : public InFolder {
 protected:
  /// What a kill at this moment would leave.
  Ids Survivors() {
    const std::string copy = folder / "copy";
    WriteFile(copy, ReadFile(path + ".partial"));
    sheaf::Recover(copy, folder / "saved.root", {.onWarning = [](const std::string& /*text*/) {}});
    return ReadIds(folder / "saved.root");
  }

  static void FillBatchOfOne(sheaf::Writer& writer, std::uint64_t id) {
    const Ids ids{id};
    const std::vector<float> values = ValuesOf(id);
    const Ids offsets{0, values.size()};
    writer.FillBatch(sheaf::Batch(1).Values("id", ids).Offsets("values", offsets).Values("values", values));
  }
};

TEST_F(Flushing, WritesBatchesAtOnceAndEntriesAtTheNext) {
  auto file = sheaf::File::Create(path);
  EXPECT_EQ(file.GetOptions().flushInterval, 600);
  const auto dataset = file.AddDataset("Events", EventModel());
  auto batches = dataset.CreateWriter();
  auto entries = dataset.CreateWriter();
  FillBatchOfOne(batches, 0);
  FillEvents(entries, 1, 2);
  EXPECT_EQ(Survivors(), Ids{});
  file.Flush();
  EXPECT_EQ(Survivors(), Ids{0});
  FillEvents(entries, 3, 2);
  EXPECT_EQ(Survivors(), Sequence(0, 4));
  EXPECT_EQ(file.GetBytesWritten(), std::filesystem::file_size(path + ".partial"));
  EXPECT_EQ(entries.GetEntries(), 4);
  file.Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 5));
}

TEST_F(Flushing, ByTimeReachesAWriterThatIsIdleAndSyncs) {
  auto file = sheaf::File::Create(path, {.flushInterval = 0.01});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  const std::uint64_t before = file.GetBytesWritten();
  FillBatchOfOne(writer, 0);
  while (file.GetBytesWritten() == before) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(Survivors(), Ids{0});
  faults::Set("fsync 5 0 .partial");
  while (!file.GetFailure()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  faults::Set("");
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("cannot sync"));
}

TEST_F(Flushing, ByTimeLosesNothingOfWritersThatAreBusy) {
  auto file = sheaf::File::Create(path, {.flushInterval = 0.001});
  const auto dataset = file.AddDataset("Events", EventModel());
  {
    const std::jthread other([&] {
      auto writer = dataset.CreateWriter();
      for (std::uint64_t id = 0; id < 2000; ++id) FillBatchOfOne(writer, id);
    });
    auto writer = dataset.CreateWriter();
    FillEvents(writer, 2000, 20'000);
  }
  file.Commit();
  EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, 22'000));
}

}  // namespace
}  // namespace test

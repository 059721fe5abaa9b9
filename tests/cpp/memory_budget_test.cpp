#include <malloc.h>

#include <fstream>

#include "sheaf/batch.hpp"
#include "sheaf/verify.hpp"
#include "support/support.hpp"

namespace {

using namespace test;

constexpr int kColumns = 5000;
constexpr std::uint64_t kBudget = 48U << 20U;

std::uint64_t MemoryStatus(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) {
  }
  std::uint64_t kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

std::unique_ptr<ROOT::RNTupleModel> WideModel() {
  auto model = ROOT::RNTupleModel::CreateBare();
  for (int i = 0; i < kColumns; ++i) model->MakeField<std::uint64_t>("c" + std::to_string(i));
  return model;
}

class MemoryBudget : public InFolder {
 protected:
  /// How far the process grows while it fills 100 MB of noise, which no codec shrinks.
  std::uint64_t Growth(const sheaf::WriteOptions& options, bool inBatches) {
    constexpr std::size_t kRounds = 50;
    constexpr std::size_t kEntries = 50;
    auto file = sheaf::File::Create(path, options);
    auto writer = file.AddDataset("Wide", WideModel()).CreateWriter();
    const auto entry = writer.CreateEntry();
    std::vector<std::uint64_t> values(kColumns * kEntries);
    std::vector<std::uint64_t*> slots;
    sheaf::Batch batch(kEntries);
    for (const auto& value : *entry) {
      batch.Values(value.GetField().GetFieldName(), std::span(values).subspan(slots.size() * kEntries, kEntries));
      slots.push_back(value.GetPtr<std::uint64_t>().get());
    }
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5\n";  // Resets the peak.
    const std::uint64_t before = MemoryStatus("VmRSS:");
    std::uint64_t noise = 1;
    for (std::size_t round = 0; round < kRounds; ++round) {
      for (std::uint64_t& value : values) value = noise = (noise ^ (noise >> 29U)) * 0xbf58476d1ce4e5b9;
      if (inBatches) writer.FillBatch(batch);
      for (std::size_t i = 0; i < kEntries && !inBatches; ++i) {
        for (std::size_t column = 0; column < kColumns; ++column) *slots[column] = values[(column * kEntries) + i];
        writer.Fill(*entry);
      }
    }
    writer.Close();
    const std::uint64_t growth = MemoryStatus("VmHWM:") - before;
    EXPECT_EQ(file.Commit().entries, kRounds * kEntries);
    sheaf::Verify(path);
    return growth;
  }
};

TEST_F(MemoryBudget, HoldsWithFiveThousandColumnsInEachWayOfFilling) {
  EXPECT_GT(Growth({}, true), 2 * kBudget);
  EXPECT_LT(Growth({.memoryBudget = kBudget}, true), kBudget);
  EXPECT_LT(Growth({.memoryBudget = kBudget}, false), kBudget);
  EXPECT_LT(Growth({.memoryBudget = kBudget, .compression = 404}, false), kBudget);
}

TEST_F(MemoryBudget, ThatIsTooSmallSaysWhatIsNeeded) {
  auto file = sheaf::File::Create(path, {.memoryBudget = 8U << 20U});
  EXPECT_EQ(ErrorOf([&] { file.AddDataset("Wide", WideModel()); }),
            "option memory-budget: 5000 columns need 39 MiB, not 8 MiB");
  file.Abort("");
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(path, {.memoryBudget = 4U << 20U}); }), HasSubstr("twice the buffer"));
}

}  // namespace

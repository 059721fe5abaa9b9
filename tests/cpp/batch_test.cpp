#include "sheaf/batch.hpp"

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <algorithm>
#include <cstring>
#include <optional>
#include <random>
#include <variant>

#include "sheaf/codec/plane_split.hpp"
#include "sheaf/source.hpp"
#include "support/support.hpp"

namespace {

using namespace test;
using Offsets = std::vector<std::int64_t>;

/// The events of FillEvents. Their offsets do not start at 0.
void FillBatch(sheaf::Writer& writer, std::uint64_t first, std::uint64_t count) {
  const Ids ids = Sequence(first, count);
  std::vector<std::int32_t> offsets{3};
  std::vector<float> values(3);
  for (const std::uint64_t id : ids) {
    std::ranges::copy(ValuesOf(id), std::back_inserter(values));
    offsets.push_back(static_cast<std::int32_t>(values.size()));
  }
  writer.FillBatch(sheaf::Batch(count).Values("id", ids).Offsets("values", offsets).Values("values", values));
}

using Batches = InFolder;

TEST_F(Batches, MixWithEntriesInSharedClusters) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    auto file = sheaf::File::Create(path, {.alignment = 1,
                                           .compression = seed % 2 == 0 ? 0U : 505U,
                                           .codec = seed < 4 ? "stock" : "adaptive",
                                           .clusterSize = 20000,
                                           .pageSize = 64 + (random() % 3000)});
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    std::uint64_t filled = 0;
    for (int step = 0; step < 200; ++step) {
      const std::uint64_t count = random() % (step % 40 == 0 ? 5000 : 20);
      random() % 2 == 0 ? FillBatch(writer, filled, count) : FillEvents(writer, filled, count);
      filled += count;
    }
    const sheaf::Summary summary = file.Commit();
    EXPECT_EQ(ReadIds(path), Sequence(0, filled)) << seed;
    EXPECT_LE(summary.clusters, 4 + (summary.uncompressedBytes / 20000)) << seed;
    EXPECT_GE(summary.clusters, summary.payloadBytes / 40000) << seed;
  }
}

TEST_F(Batches, FillNestedFieldsAsEntriesDo) {
  using Pair = std::pair<std::int16_t, double>;
  const auto write = [&](const std::string& name, const std::function<void(sheaf::Writer&)>& fill) {
    auto model = ROOT::RNTupleModel::CreateBare();
    model->MakeField<std::vector<std::vector<std::int32_t>>>("hits");
    model->MakeField<std::vector<Pair>>("pairs");
    model->MakeField<std::string>("label");
    model->MakeField<std::array<bool, 2>>("flags");
    auto coarse = std::make_unique<ROOT::RField<float>>("coarse");
    coarse->SetTruncated(12);
    model->AddField(std::move(coarse));
    auto file = sheaf::File::Create(folder / name);
    auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
    fill(writer);
    const std::uint64_t bytes = file.Commit().payloadBytes;
    return std::pair(bytes, sheaf::Source::Open(folder / name, "Events").Read(0, 2).digest);
  };
  const auto byEntries = write("entries.root", [](sheaf::Writer& writer) {
    const auto entry = writer.CreateEntry();
    *entry->GetPtr<std::vector<std::vector<std::int32_t>>>("hits") = {{1, -2}, {}, {3}};
    *entry->GetPtr<std::string>("label") = "ab";
    *entry->GetPtr<std::array<bool, 2>>("flags") = {true, false};
    *entry->GetPtr<float>("coarse") = 1.23F;
    writer.Fill(*entry);
    *entry->GetPtr<std::vector<std::vector<std::int32_t>>>("hits") = {};
    *entry->GetPtr<std::vector<Pair>>("pairs") = {{-7, 0.5}};
    writer.Fill(*entry);
  });
  const auto byBatch = write("batch.root", [](sheaf::Writer& writer) {
    const Offsets outer{0, 3, 3};
    const Offsets inner{0, 2, 2, 3};
    const Offsets pairs{0, 0, 1};
    const Offsets labels{0, 2, 4};
    const std::array<std::int32_t, 3> hits{1, -2, 3};
    const std::array<std::int16_t, 1> firsts{-7};
    const std::array seconds{0.5};
    const std::array flags{true, false, true, false};
    const std::array coarse{1.23F, 1.23F};
    sheaf::Batch batch(2);
    batch.Offsets("hits", outer).Offsets("hits", inner).Values("hits", hits);
    batch.Offsets("pairs", pairs).Values("pairs._0", firsts).Values("pairs._1", seconds);
    batch.Offsets("label", labels).Values("label", std::string_view("abab"));
    writer.FillBatch(batch.Values("flags", flags).Values("coarse", coarse));
  });
  EXPECT_EQ(byBatch, byEntries);
}

TEST_F(Batches, OfOptionalsAndVariantsMixWithEntries) {
  using Either = std::variant<std::int64_t, std::optional<float>>;
  const std::vector<Either> four{1, std::nullopt, 2.5F, 4};
  auto model = ROOT::RNTupleModel::CreateBare();
  model->MakeField<Either>("x");
  auto file = sheaf::File::Create(path, {.clusterSize = 1000, .pageSize = 64});
  auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
  const auto fill = [&](const std::vector<std::int8_t>& alternatives, const Offsets& present) {
    const std::array<std::int64_t, 2> integers{1, 4};
    const std::array floats{2.5F, 0.0F};
    sheaf::Batch batch(4);
    batch.Values("x", alternatives).Values("x._0", integers);
    writer.FillBatch(batch.Offsets("x._1", present).Values("x._1", floats));
  };
  EXPECT_THAT(ErrorOf([&] { fill({0, 1, 2, 0}, {0, 0, 1}); }), HasSubstr("must be from 0 to 1"));
  EXPECT_THAT(ErrorOf([&] { fill({0, 1, -1, 0}, {0, 0, 1}); }), HasSubstr("must be from 0 to 1"));
  EXPECT_THAT(ErrorOf([&] { fill({0, 1, 1, 0}, {0, 0, 2}); }), HasSubstr("'x._1' is optional"));
  EXPECT_EQ(ErrorOf([&] { fill({0, 0, 1, 0}, {0, 1}); }), "'x._0' has 2 values, and needs 3");
  const auto entry = writer.CreateEntry();
  for (int step = 0; step < 200; ++step) {
    fill({0, 1, 1, 0}, {0, 0, 1});
    for (const Either& value : four) {
      *entry->GetPtr<Either>("x") = value;
      writer.Fill(*entry);
    }
  }
  EXPECT_GT(file.Commit().clusters, 2);
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  ASSERT_EQ(reader->GetNEntries(), 1600);
  auto view = reader->GetView<Either>("x");
  for (const auto i : reader->GetEntryRange()) ASSERT_TRUE(view(i) == four[i % 4]) << i;
}

TEST_F(Batches, ThatDoNotFitAreNamedAndAddNothing) {
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  const Ids ids{0, 1};
  const std::vector<float> values(4);
  const auto error = [&](std::uint64_t entries, const Offsets& offsets, const auto& items, const char* more = nullptr) {
    sheaf::Batch batch(entries);
    batch.Values("id", ids).Values("values", items);
    if (!offsets.empty()) batch.Offsets("values", offsets);
    if (more != nullptr) batch.Values(more, ids);
    return ErrorOf([&] { writer.FillBatch(batch); });
  };
  EXPECT_EQ(error(2, {}, values), "the batch lacks the offsets of 'values'");
  EXPECT_EQ(error(1, {0, 1}, values), "'id' has 2 values, and needs 1");
  EXPECT_EQ(error(2, {0, 1}, values), "'values' has 2 offsets, and needs 3");
  EXPECT_EQ(error(2, {0, 1, 5}, values), "'values' has 4 values, and needs 5");
  EXPECT_EQ(error(2, {0, 3, 2}, values), "the offsets of 'values' fall or are negative");
  EXPECT_EQ(error(2, {-1, 1, 2}, values), "the offsets of 'values' fall or are negative");
  EXPECT_EQ(error(2, {0, 1, 2}, ids), "the values of 'values' are std::uint64_t, and the field is float");
  EXPECT_EQ(error(2, {0, 1, 2}, values, "other"), "the batch has values of 'other' that no field takes");
  auto drawings = file.AddDataset("Drawings", DrawingModel()).CreateWriter();
  EXPECT_THAT(ErrorOf([&] { drawings.FillBatch(sheaf::Batch(0)); }), HasSubstr("'drawing' of type TestDrawing cannot"));
  FillBatch(writer, 0, 5);
  file.Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 5));
}

std::string SplitByDefinition(sheaf::Transform transform, std::size_t width, const std::vector<std::uint64_t>& memory,
                              std::size_t count) {
  std::string expected(count * width, '\0');
  for (std::uint64_t i = 0, last = 0; i < count; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(memory.data()) + (i * width), width);
    const bool isNegative = word >> ((8 * width) - 1) != 0;
    const std::uint64_t before = std::exchange(last, word);
    if (transform == sheaf::Transform::kDelta) word -= before;
    if (transform == sheaf::Transform::kZigzag) word = isNegative ? ~(2 * word) : 2 * word;
    for (std::size_t plane = 0; plane < width; ++plane)
      expected[(plane * count) + i] = static_cast<char>(word >> (8 * plane));
  }
  return expected;
}

TEST(PlaneSplit, VectorisedAndPortableCodeFollowTheDefinition) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> memory(1500);
  for (std::uint64_t& word : memory) word = random();
  for (const std::size_t width : {2, 4, 8}) {
    for (const auto transform : {sheaf::Transform::kNone, sheaf::Transform::kZigzag, sheaf::Transform::kDelta}) {
      for (const std::size_t count : {1, 31, 512, 1499}) {
        const std::string expected = SplitByDefinition(transform, width, memory, count);
        for (const auto split : {sheaf::SplitPlanes, sheaf::SplitPlanesPortably}) {
          std::string planes(expected.size(), '\0');
          const std::string_view bytes(reinterpret_cast<const char*>(memory.data()), expected.size());
          const std::size_t cut = count / 3 * width;
          split(transform, width, std::array{bytes.substr(0, cut), bytes.substr(cut)}, planes);
          EXPECT_TRUE(planes == expected) << width << " bytes, " << count;
        }
      }
    }
  }
}

}  // namespace

#include "sheaf/recover.hpp"

#include <TFile.h>

#include <random>

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/verify.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using sheaf::Span;

constexpr std::uint64_t kEntriesPerCluster = 150;
constexpr std::array kDatasets{"Events", "More"};

struct WrittenCluster {
  sheaf::Record record;
  std::vector<Span> needed;  ///< The bytes of its record and pages.
};

class Recovery : public InFolder {
 protected:
  /// Cluster n of the file holds the events from n * kEntriesPerCluster on.
  void WriteUnfinished(sheaf::WriteOptions options, int clusters, std::mt19937& random) {
    options.onWarning = [](const std::string&) {};
    auto file = sheaf::File::Create(path, options);
    std::vector<sheaf::Writer> writers;
    for (const char* name : kDatasets) {
      const auto dataset = file.AddDataset(name, EventModel());
      for (int i = 0; i < 2; ++i) writers.push_back(dataset.CreateWriter());
    }
    for (int cluster = 0; cluster < clusters; ++cluster) {
      sheaf::Writer& writer = writers[random() % writers.size()];
      FillEvents(writer, cluster * kEntriesPerCluster, kEntriesPerCluster);
      writer.FlushCluster();
    }
    ASSERT_EQ(file.Abort("testing"), partial);
  }

  std::vector<WrittenCluster> ListClusters() const {
    const auto source = sheaf::OpenInput(partial);
    std::vector<WrittenCluster> clusters;
    sheaf::ScanRecords(*source, sheaf::ReadHead(*source).uuid, [&](const sheaf::Record& record, auto /*pages*/) {
      if (record.kind != sheaf::RecordKind::kCluster) return;
      std::vector<Span> needed{{.offset = record.offset, .length = sheaf::EncodedSize(record)}};
      for (const auto& column : record.content.columns) {
        for (const auto& page : column.pages) {
          auto chunks =
              sheaf::LocateBlob(*source, {.offset = page.offset, .length = page.size + 8U}, record.maxKeySize);
          chunks.front().length += 8 * (chunks.size() - 1);  // The offsets of the other chunks.
          needed.insert(needed.end(), chunks.begin(), chunks.end());
        }
      }
      clusters.push_back({.record = record, .needed = needed});
    });
    return clusters;
  }

  /// Recovers `damaged` both ways, and expects exactly the clusters that it has as `whole` does.
  void ExpectIntactClusters(const std::vector<WrittenCluster>& clusters, const std::string& whole,
                            const std::string& damaged) {
    std::array<Ids, 2> expected;
    for (std::size_t n = 0; n < clusters.size(); ++n) {
      const auto isIntact = [&](Span span) {
        return span.End() <= damaged.size() &&
               damaged.compare(span.offset, span.length, whole, span.offset, span.length) == 0;
      };
      if (!std::ranges::all_of(clusters[n].needed, isIntact)) continue;
      std::ranges::copy(Sequence(n * kEntriesPerCluster, kEntriesPerCluster),
                        std::back_inserter(expected.at(clusters[n].record.dataset)));
    }
    WriteFile(partial, damaged);
    for (const bool inPlace : {false, true}) {
      const sheaf::Recovery result = sheaf::Recover(partial, path, {.inPlace = inPlace});
      EXPECT_EQ(sheaf::Verify(path).paddingBytes, result.summary.paddingBytes);
      for (std::size_t i = 0; i < kDatasets.size(); ++i) EXPECT_EQ(ReadIds(path, kDatasets.at(i)), expected.at(i));
      EXPECT_TRUE(inPlace ? !std::filesystem::exists(partial) : ReadFile(partial) == damaged);
    }
  }

  std::string partial = path + ".partial";
};

TEST_F(Recovery, CuttingOrZeroingAnyRangeLeavesExactlyTheIntactClusters) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&]<typename T>(std::initializer_list<T> choices) {
      return *(choices.begin() + (random() % choices.size()));
    };
    sheaf::WriteOptions options;
    options.strategy = pick({"local", "local", "aggregator-key", "lock-output"});
    if (options.strategy == "local") options.localLock = pick({"none", "page"});
    options.alignment = pick({1, 100, 4096});
    options.directIo = options.alignment == 4096 && random() % 2 == 0;
    options.compression = pick({0, 505});
    options.pageSize = pick({512, 65536});
    options.maxKeySize = pick({1024, 1 << 30});
    WriteUnfinished(options, 12, random);
    const std::string whole = ReadFile(partial);
    const std::vector<WrittenCluster> clusters = ListClusters();
    ASSERT_EQ(clusters.size(), 12);

    // Anywhere after the schemas, and often at the edge of something.
    const std::uint64_t start = clusters.front().record.keys.front().offset;
    const auto somewhere = [&] {
      const auto& needed = clusters[random() % clusters.size()].needed;
      const Span span = needed[random() % needed.size()];
      return std::clamp<std::uint64_t>(
          pick({span.offset, span.offset + 1, span.End() - 1, span.End(), start + (random() % (whole.size() - start))}),
          start, whole.size());
    };
    for (int round = 0; round < 12; ++round) {
      const std::uint64_t from = somewhere();
      const std::uint64_t to = std::max(somewhere(), std::min<std::uint64_t>(from + 1 + (random() % 50), whole.size()));
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", round " << round << ", bytes " << from << " to " << to);
      std::string damaged = whole;
      if (round % 3 == 0) {
        damaged.resize(from);
      } else {
        damaged.replace(from, to - from, to - from, '\0');
      }
      ExpectIntactClusters(clusters, whole, damaged);
    }
  }
}

TEST_F(Recovery, ReportsWhatEachWriterKept) {
  auto file = sheaf::File::Create(path);
  const auto events = file.AddDataset("Events", EventModel());
  std::array writers{events.CreateWriter(), events.CreateWriter()};
  for (std::uint64_t i = 0; i < 6; ++i) {
    FillEvents(writers.at(i % 2), 10 * i, 10);
    writers.at(i % 2).FlushCluster();
  }
  file.Abort("testing");
  std::string bytes = ReadFile(partial);
  bytes[ListClusters().at(3).needed.back().offset] ^= 1;
  WriteFile(partial, bytes);

  const sheaf::Recovery result = sheaf::Recover(partial, path);
  EXPECT_EQ(result.damagedClusters, 1);
  EXPECT_THAT(result.writers, testing::ElementsAre(testing::FieldsAre("Events", 0, 0, 3, 30, 0),
                                                   testing::FieldsAre("Events", 0, 1, 2, 20, 1)));
}

TEST_F(Recovery, ValidPagesInTheWrongPlaceAreNotAccepted) {
  std::mt19937 random(0);
  WriteUnfinished({.compression = 0}, 2, random);
  const auto clusters = ListClusters();
  const std::string whole = ReadFile(partial);
  const Span first = clusters[0].needed.at(1);
  const Span second = clusters[1].needed.at(1);
  ASSERT_EQ(first.length, second.length);
  ExpectIntactClusters(clusters, whole,
                       std::string(whole).replace(first.offset, first.length, whole, second.offset, second.length));
}

TEST_F(Recovery, KeepsOrderKeysAndStreamerInfo) {
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("Drawings", DrawingModel()).CreateWriter();
  for (const std::uint64_t key : {3, 2, 1}) {
    writer.SetOrderKey({.major = key});
    FillCircle(writer, static_cast<double>(key));
  }
  file.Abort("testing");
  // The first cluster, which met the class first, is lost.
  const Span lost = ListClusters().front().record.keys.front();
  WriteFile(partial, ReadFile(partial).replace(lost.offset, lost.length, lost.length, '\0'));
  EXPECT_EQ(sheaf::Recover(partial, path).summary.entries, 2);
  EXPECT_EQ(ReadCircle(path, "Drawings"), 1);
}

TEST_F(Recovery, AFileThatWasDamagedAfterCommitKeepsItsObjects) {
  auto file = sheaf::File::Create(partial, {.clusterSize = 4000});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, 0, 3000);
  file.AddObject("note", std::string("kept"));
  file.Commit();
  const auto clusters = ListClusters();
  std::string bytes = ReadFile(partial);
  bytes[clusters.back().needed.back().offset] ^= 1;
  WriteFile(partial, bytes);
  EXPECT_THAT(ErrorOf([&] { sheaf::Verify(partial); }), HasSubstr("checksum of the page"));

  for (const bool inPlace : {false, true}) {
    sheaf::Recover(partial, path, {.inPlace = inPlace});
    EXPECT_EQ(ReadIds(path), Sequence(0, 3000 - clusters.back().record.content.entries));
    EXPECT_THAT(sheaf::Verify(path).otherObjects, testing::ElementsAre("note"));
    EXPECT_EQ(*std::unique_ptr<std::string>(TFile(path.c_str()).Get<std::string>("note")), "kept");
  }
}

TEST_F(Recovery, RefusesRecordsOfALaterVersionInsteadOfSkippingThem) {
  std::mt19937 random(0);
  WriteUnfinished({}, 2, random);
  const Span record = ListClusters().back().needed.front();
  std::string bytes = ReadFile(partial);
  bytes[record.offset + 9] = 2;
  const auto checksum = sheaf::Checksum(std::string_view(bytes).substr(record.offset, record.length - 8));
  WriteFile(partial, bytes.replace(record.End() - 8, 8, sheaf::Encoder().U64(checksum).View()));
  EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, path); }), HasSubstr("format version 2"));
  EXPECT_THAT(ListFolder(folder), testing::ElementsAre("out.root.partial"));
}

TEST_F(Recovery, NamesAHeaderWhoseFirstKeyReachesPastTheEnd) {
  std::mt19937 random(0);
  WriteUnfinished({}, 1, random);
  std::string bytes = ReadFile(partial).substr(0, 1000);
  // By the offset that it gives, the key would fit.
  sheaf::Key key = sheaf::MakeKey("TFile", "out.root", sheaf::kFileTitle);
  key.span = {.offset = 0, .length = bytes.size()};
  const sheaf::Bytes damaged = sheaf::EncodeKey(key);
  WriteFile(partial, bytes.replace(sheaf::kFirstKeyOffset, damaged.size(), damaged));
  const auto namesTheHeader = HasSubstr("its ROOT file header is cut short or damaged");
  EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, path); }), namesTheHeader);
  EXPECT_THAT(ErrorOf([&] { sheaf::Verify(partial); }), namesTheHeader);
}

TEST_F(Recovery, RefusesAFileThatIsStillBeingWritten) {
  auto file = sheaf::File::Create(path);
  file.AddDataset("Events", EventModel());
  for (const bool inPlace : {false, true}) {
    EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, folder / "early.root", {.inPlace = inPlace}); }),
                HasSubstr("still writing"));
  }
  EXPECT_EQ(file.Commit().entries, 0);
}

TEST(Catalog, RefusesOverlappingExtents) {
  sheaf::Catalog catalog;
  sheaf::Record record;
  record.kind = sheaf::RecordKind::kSchema;
  record.attachment = sheaf::EncodeSchemaAttachment({.name = "Events"});
  record.keys = {{.offset = 1000, .length = 100}};
  catalog.Add(record);
  EXPECT_EQ(ErrorOf([&] { catalog.Seal(1001); }), "two extents overlap at offset 1000");
  record.kind = sheaf::RecordKind::kCluster;
  record.attachment.clear();
  record.keys = {{.offset = 1099, .length = 100}};
  catalog.Add(record);
  EXPECT_EQ(ErrorOf([&] { catalog.Seal(1000); }), "two extents overlap at offset 1099");
}

}  // namespace
}  // namespace test

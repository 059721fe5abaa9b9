#include "sheaf/recover.hpp"

#include <TFile.h>
#include <TH1D.h>

#include <random>

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/verify.hpp"
#include "support/faults.hpp"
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
      std::ranges::copy(
          Sequence(n * kEntriesPerCluster, kEntriesPerCluster),
          std::back_inserter(expected.at(clusters[n].record.dataset == sheaf::Checksum(kDatasets[0]) ? 0 : 1)));
    }
    WriteFile(partial, damaged);
    for (const bool inPlace : {false, true}) {
      const sheaf::Recovery result = RecoverAnew(inPlace);
      EXPECT_EQ(sheaf::Verify(path).paddingBytes, result.summary.paddingBytes);
      for (std::size_t i = 0; i < kDatasets.size(); ++i) EXPECT_EQ(ReadIds(path, kDatasets.at(i)), expected.at(i));
      EXPECT_TRUE(inPlace ? !std::filesystem::exists(partial) : ReadFile(partial) == damaged);
    }
  }

  /// Where no earlier output is.
  sheaf::Recovery RecoverAnew(bool inPlace) {
    std::filesystem::remove(path);
    return RecoverTo(path, inPlace);
  }

  sheaf::Recovery RecoverTo(const std::string& output, bool inPlace) {
    warnings.clear();
    return sheaf::Recover(
        partial, output, {.inPlace = inPlace, .onWarning = [&](const std::string& text) { warnings.push_back(text); }});
  }

  /// A finished file of 30 events and a histogram, at `partial`. Returns its bytes.
  std::string WriteFinished(std::uint32_t compression) {
    auto file = sheaf::File::Create(partial, {.alignment = 1, .compression = compression});
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    FillEvents(writer, 0, 30);
    TH1D counts("counts", "", 3, 0, 3);
    counts.Fill("label", 7);
    file.AddObject("in/counts", counts);
    file.Commit();
    return ReadFile(partial);
  }

  double ReadCount() const {
    TFile file(path.c_str());
    const auto* counts = file.Get<TH1D>("in/counts");
    return counts == nullptr ? -1 : counts->GetBinContent(1);
  }

  static std::string Flipped(std::string bytes, std::uint64_t bit) {
    bytes.at(bit / 8) = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
    return bytes;
  }

  void TearDown() override { faults::Set(""); }

  std::string partial = path + ".partial";
  std::vector<std::string> warnings;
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
    RecoverAnew(inPlace);
    EXPECT_EQ(ReadFile(partial), bytes);  // Its other columns of that cluster can still be read.
    EXPECT_EQ(warnings.size(), inPlace ? 1 : 0);
    EXPECT_EQ(ReadIds(path), Sequence(0, 3000 - clusters.back().record.content.entries));
    EXPECT_THAT(sheaf::Verify(path).otherObjects, testing::ElementsAre("note"));
    EXPECT_EQ(*std::unique_ptr<std::string>(TFile(path.c_str()).Get<std::string>("note")), "kept");
  }
}

TEST_F(Recovery, NoFlippedBitOfTheHeadStopsIt) {
  faults::Set("fsync mute 0");
  const std::string finished = WriteFinished(0);
  std::filesystem::remove(partial);
  auto file = sheaf::File::Create(path, {.alignment = 1, .compression = 0});
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, 0, 30);
  file.Abort("testing");
  const std::string unfinished = ReadFile(partial);

  for (const bool isFinished : {false, true}) {
    const std::string& whole = isFinished ? finished : unfinished;
    // A finished file takes longer, so it gets a bit of each byte.
    for (std::uint64_t bit = 0; bit < 8 * (whole.find(sheaf::kRecordMagic) - sheaf::kBlobKeySize);
         bit += isFinished ? 7 : 1) {
      SCOPED_TRACE(testing::Message() << "bit " << bit << ", finished " << isFinished);
      WriteFile(partial, Flipped(whole, bit));
      ASSERT_EQ(RecoverAnew((bit + (bit / 8)) % 2 == 0).summary.entries, 30);
      ASSERT_THAT(warnings, testing::Each(HasSubstr("the file header is damaged")));
      ASSERT_EQ(sheaf::Verify(path).otherObjects.size(), isFinished ? 1 : 0);
      if (bit % 63 != 0) continue;
      ASSERT_EQ(ReadIds(path), Sequence(0, 30));
      ASSERT_EQ(ReadCount(), isFinished ? 7 : -1);
    }
  }
  WriteFile(partial, std::string(finished).replace(0, 300, 300, '\0'));
  RecoverAnew(true);
  EXPECT_EQ(ReadCount(), 7);
}

TEST_F(Recovery, DamageToTheTailNeverReachesRoot) {
  faults::Set("fsync mute 0");
  std::mt19937 random(0);
  for (const std::uint32_t compression : {0, 505}) {
    const std::string whole = WriteFinished(compression);
    const sheaf::Container container(sheaf::OpenInput(partial));
    const std::size_t described = container.ReadStreamerInfo().size();
    const Span info = container.GetHead().streamerInfo;
    const Span object = std::ranges::find(container.Keys(), "in/counts", &sheaf::ListedKey::path)->key.span;
    // Without its index, the file is as 0.1.0 wrote it.
    const std::string old = Flipped(whole, 8 * whole.rfind("SHEAFOBJ"));
    for (int round = 0; round < 60; ++round) {
      const Span span = round % 3 == 0 ? object : info;
      const std::uint64_t bit = (8 * span.offset) + (random() % (8 * span.length));
      SCOPED_TRACE(testing::Message() << "bit " << bit << ", compression " << compression);
      WriteFile(partial, Flipped(round % 3 == 2 ? old : whole, bit));
      RecoverAnew(round % 2 == 0);
      ASSERT_EQ(ReadIds(path), Sequence(0, 30));
      ASSERT_EQ(ReadCount(), span == object ? -1 : 7);
      if (span == object) {
        ASSERT_THAT(warnings, testing::Contains("not recovered: in/counts"));
      }
    }
    // The labels' classes are no members of the histogram's.
    WriteFile(partial, old);
    RecoverAnew(false);
    EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("unchecked")));
    EXPECT_EQ(sheaf::Container(sheaf::OpenInput(path)).ReadStreamerInfo().size(), described);
  }
}

TEST_F(Recovery, KeepsTheFileThatItReplaces) {
  std::mt19937 random(0);
  WriteUnfinished({}, 1, random);
  for (const bool inPlace : {false, true}) {
    const std::string kept = path + (inPlace ? ".old.2" : ".old.1");
    WriteFile(path, kept);
    RecoverTo(path, inPlace);
    EXPECT_EQ(ReadFile(kept), kept);
    EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("is kept as '" + kept + "'")));
  }
}

TEST_F(Recovery, InPlaceKeepsAFileThatHasMoreThanItsRecords) {
  WriteFinished(505);
  RecoverTo(partial, true);
  EXPECT_THAT(ListFolder(folder), testing::ElementsAre("out.root.partial"));
  TFile(partial.c_str(), "UPDATE").WriteObject(std::make_unique<std::string>("by ROOT").get(), "added");
  const std::string updated = ReadFile(partial);
  RecoverTo(partial, true);
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("added")));
  EXPECT_EQ(ReadFile(partial + ".old.1"), updated);
}

TEST_F(Recovery, InPlaceCopiesWhereALiveJobWouldNotBeSeen) {
  faults::Set("lock 38 0 .partial");
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, 0, 30);
  writer.FlushCluster();
  RecoverTo(folder / "early.root", true);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("is copied instead")));
  FillEvents(writer, 30, 30);
  file.Commit();
  EXPECT_EQ(ReadIds(folder / "early.root"), Sequence(0, 30));
  EXPECT_EQ(ReadIds(path), Sequence(0, 60));
}

TEST_F(Recovery, RefusesRecordsOfALaterVersionInsteadOfSkippingThem) {
  std::mt19937 random(0);
  WriteUnfinished({}, 2, random);
  const Span record = ListClusters().back().needed.front();
  std::string bytes = ReadFile(partial);
  bytes[record.offset + 9] = 3;
  const auto checksum = sheaf::Checksum(std::string_view(bytes).substr(record.offset, record.length - 8));
  WriteFile(partial, bytes.replace(record.End() - 8, 8, sheaf::Encoder().U64(checksum).View()));
  EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, path); }), HasSubstr("format version 3"));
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
  EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, path); }), namesTheHeader);  // No record is left.
  EXPECT_THAT(ErrorOf([&] { sheaf::Verify(partial); }), namesTheHeader);
}

TEST_F(Recovery, RefusesAFileThatIsStillBeingWritten) {
  auto file = sheaf::File::Create(path);
  file.AddDataset("Events", EventModel());
  for (const bool inPlace : {false, true}) {
    EXPECT_THAT(ErrorOf([&] { sheaf::Recover(partial, folder / "early.root", {.inPlace = inPlace}); }),
                HasSubstr("still writing"));
  }
  EXPECT_THAT(ErrorOf([&] { sheaf::File::Create(partial); }), HasSubstr("still writing"));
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

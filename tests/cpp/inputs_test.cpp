// Inputs that change, that are read across a fork, or that are damaged where no checksum shows it.
#include "sheaf/inputs.hpp"

#include <TNamed.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <array>
#include <fstream>
#include <optional>
#include <random>
#include <variant>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/cluster_walk.hpp"
#include "sheaf/route.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/verify.hpp"
#include "support/support.hpp"

namespace inputs_test {
namespace {

using namespace test;
namespace fs = std::filesystem;

constexpr std::uint64_t kCount = 2000;

/// All have one size.
void WriteVersion(const std::string& path, std::uint64_t first) {
  sheaf::WriteOptions options{.compression = 0, .clusterSize = 4000};
  if (sheaf::SchemeOf(path).empty()) options.alignment = 1;
  auto file = sheaf::File::Create(path, options);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  FillEvents(writer, first, kCount);
  file.Commit();
}

std::uint64_t DigestOf(sheaf::Source source) { return source.Read(0, source.GetEntries()).digest; }

class ChangingInput : public InFolder, public testing::WithParamInterface<std::string> {
 protected:
  ChangingInput() {
    WriteVersion(path, 0);
    WriteVersion(other, 7);
    fs::last_write_time(path, written);
    digest = DigestOf(sheaf::Source::Open(path, "Events"));
  }

  void Change() const {
    const std::string& how = GetParam();
    if (how == "renamed_over") fs::rename(other, path);
    if (how == "removed") fs::remove(path);
    if (how == "grown" || how == "shrunk") fs::resize_file(path, fs::file_size(path) + (how == "grown" ? 1 : -1));
    if (how.starts_with("overwritten")) std::fstream(path) << ReadFile(other);
    if (how == "overwritten_with_its_time") fs::last_write_time(path, written);
    if (how == "patched") std::fstream(path).seekp(5000) << "patch";
    if (how != "linked") return;
    fs::create_hard_link(path, folder / "link");
    fs::permissions(path, fs::perms::owner_read);
  }

  /// `read` gives the first version if it `canGoOn`, and else an error that names the input.
  void Expect(bool canGoOn, const std::function<std::uint64_t()>& read) const {
    const std::string error = ErrorOf([&] { EXPECT_EQ(read(), digest); });
    EXPECT_THAT(error, HasSubstr(canGoOn ? "no error" : path));
    if (!canGoOn && GetParam() != "removed") {
      EXPECT_THAT(error, HasSubstr("changed while it was read"));
    }
  }

  std::string other = folder / "out.roo2";
  fs::file_time_type written = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::uint64_t digest = 0;
};

TEST_P(ChangingInput, WhileASourceReadsIt) {
  sheaf::Source source = sheaf::Source::Open(path, "Events");
  const std::uint64_t half = source.Read(0, kCount / 2).digest;
  Change();
  Expect(GetParam() == "renamed_over" || GetParam() == "removed" || GetParam() == "linked",
         [&] { return half + source.Read(kCount / 2, kCount).digest; });
}

TEST_P(ChangingInput, BetweenTwoRanks) {
  const sheaf::Inputs second;
  second.RequireVersion(path, sheaf::Inputs().GetVersion(path));
  Change();
  Expect(GetParam() == "linked", [&] { return DigestOf(second.Open(path, "Events")); });
}

TEST_P(ChangingInput, AfterItsRouteWasNamed) {
  const std::string name = sheaf::Route(path);
  Change();
  Expect(GetParam() == "linked", [&] { return ReadIds(name) == Sequence(0, kCount) ? digest : 0; });
}

INSTANTIATE_TEST_SUITE_P(Ways, ChangingInput,
                         testing::Values("renamed_over", "overwritten", "overwritten_with_its_time", "patched", "grown",
                                         "shrunk", "removed", "linked"),
                         [](const auto& way) { return way.param; });

using Versions = InFolder;

TEST_F(Versions, OfADatasetInAStoreAreNeverMixed) {
  const std::string url = "dir://" + path;
  WriteVersion(url, 0);
  const std::string name = sheaf::Route(url);
  const sheaf::Inputs second;
  second.RequireVersion(url, sheaf::Inputs().GetVersion(url));
  EXPECT_EQ(ReadIds(name), Sequence(0, kCount));
  WriteVersion(url, 7);
  EXPECT_THAT(ErrorOf([&] { second.Open(url, "Events"); }), HasSubstr(url + "' changed"));
  EXPECT_THAT(ErrorOf([&] { ReadIds(name); }), HasSubstr(url + "' changed"));
  EXPECT_EQ(ReadIds(sheaf::Route(url)), Sequence(7, kCount));
}

TEST_F(Versions, OnTwoNodesDisksMayDifferInTimeAlone) {
  const auto version = [](const char* start, const char* node, const char* time) {
    return sheaf::MakeVersion(1, start, node, time);
  };
  EXPECT_TRUE(sheaf::IsSameVersion(version("a", "node1", "noon"), version("a", "node2", "night")));
  EXPECT_FALSE(sheaf::IsSameVersion(version("a", "node1", "noon"), version("b", "node2", "noon")));
  EXPECT_FALSE(sheaf::IsSameVersion(version("a", "node1", "noon"), version("a", "node1", "night")));
}

using Forking = InFolder;

TEST_F(Forking, AChildReadsAndDropsItsParentsHandles) {
  WriteVersion(path, 0);
  const std::uint64_t digest = DigestOf(sheaf::Source::Open(path, "Events"));
  for (const char* kind : {"pages", "journal"}) {
    const sheaf::ReadOptions options{.cache = folder / kind, .cacheKind = kind};
    std::optional<sheaf::Inputs> inputs(options);
    std::optional<sheaf::Source> source = inputs->Open(path, "Events");
    const std::uint64_t half = source->Read(0, kCount / 2).digest;  // It still waits to be cached.
    const auto readsOn = [&] {
      const bool isRight = half + source->Read(kCount / 2, kCount).digest == digest &&
                           DigestOf(inputs->Open(path, "Events")) == digest && inputs->Finish().originBytes > 0;
      source.reset();
      inputs.reset();
      return isRight;
    };
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(ErrorOf([&] { _exit(readsOn() ? 0 : 1); }).empty() ? 2 : 3);
    }
    EXPECT_TRUE(readsOn());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0) << kind;
  }
}

class Damage : public InFolder {
 protected:
  sheaf::Container Open() const { return sheaf::Container(sheaf::OpenInput(path)); }
};

TEST_F(Damage, NoBitOfAListOfKeysRenamesOrDropsADataset) {
  {
    auto file = sheaf::File::Create(path, {.alignment = 1});
    for (const char* name : {"Events", "Runs", "folder/Lumi"}) file.AddDataset(name, EventModel());
    const TNamed note("note", "");
    file.AddObject("note", &note, typeid(note));
    file.Commit();
  }
  const std::vector<std::string> datasets = sheaf::Inputs().ListContents(path).datasets;
  const std::string whole = ReadFile(path);
  const sheaf::Span list = Open().GetHead().keyList;
  int refused = 0;
  for (std::uint64_t bit = 8 * list.offset; bit < 8 * list.End(); ++bit) {
    std::string bytes = whole;
    bytes[bit / 8] = static_cast<char>(static_cast<unsigned char>(bytes[bit / 8]) ^ (1U << (bit % 8)));
    std::fstream(path) << bytes;
    const auto error = ErrorOf([&] { EXPECT_EQ(sheaf::Inputs().ListContents(path).datasets, datasets) << bit; });
    refused += error == "no error" ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

void WriteEveryShape(const std::string& path) {
  auto model = ROOT::RNTupleModel::Create();
  const auto nested = model->MakeField<std::vector<std::vector<std::int16_t>>>("nested");
  const auto arrays = model->MakeField<std::vector<std::array<char, 3>>>("arrays");
  const auto either = model->MakeField<std::variant<float, std::string>>("either");
  const auto maybe = model->MakeField<std::optional<bool>>("maybe");
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(0);
  options.SetEnablePageChecksums(false);
  const auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
  const auto updater = writer->CreateModelUpdater();  // Before ROOT 6.40, filling fails after its end.
  for (std::size_t i = 0; i < 6; ++i) {
    nested->assign(i % 3, {1, 2});
    arrays->resize((i % 2) + 1);
    *either = i % 2 == 0 ? std::variant<float, std::string>(1.5F) : std::string(i, 'x');
    *maybe = i % 3 == 0 ? std::nullopt : std::optional(true);
    writer->Fill();
    if (i % 2 == 1) writer->CommitCluster(i == 3);
    if (i != 2) continue;
    updater->BeginUpdate();
    updater->MakeField<std::array<float, 2>>("late");
    updater->MakeField<std::vector<int>>("later");
    updater->CommitUpdate();
  }
}

std::vector<sheaf::Span> PagesOf(const sheaf::StoredDataset& dataset) {
  std::vector<sheaf::Span> pages;
  sheaf::ClusterWalk walk(dataset, dataset.AllColumns());
  for (std::uint64_t cluster = 0; cluster < dataset.CountClusters(); ++cluster) {
    for (const auto& column : walk.Locate(cluster).columns) {
      for (const auto& page : column.pages) {
        if (page.span.length > 0) pages.push_back(page.span);
      }
    }
  }
  return pages;
}

/// Changes one byte of a page or a page list, and makes the checksum fit, as a faulty writer would.
TEST_F(Damage, RootReadsAllThatVerifyPassesAndReadRefusesWhatDoesNotFit) {
  WriteEveryShape(path);
  const std::string whole = ReadFile(path);
  const sheaf::Container container = Open();
  const sheaf::StoredDataset dataset(container, container.Keys().front().key);
  std::vector<sheaf::Span> lists;
  for (const auto& group : dataset.Groups()) lists.push_back(group.pageList.stored);
  const std::vector<sheaf::Span> pages = PagesOf(dataset);

  std::mt19937 random(1);
  std::map<std::string, int> verdicts;
  const int rounds = static_cast<int>(sheaf::ParseInteger(sheaf::Variable("SHEAF_TEST_ROUNDS")).value_or(1500));
  for (int round = 0; round < rounds; ++round) {
    const bool isPage = round % 3 == 0;
    const sheaf::Span span = isPage ? pages[random() % pages.size()] : lists[random() % lists.size()];
    const std::uint64_t checked = span.length - (isPage ? 0 : sheaf::kChecksumSize);
    const std::uint64_t offset = span.offset + (random() % checked);
    // A count of billions would have ROOT make up as many values for the late fields.
    if (!isPage && whole.compare(offset - 2, 3, std::string(3, '\0')) == 0) continue;
    std::string bytes = whole;
    bytes[offset] = static_cast<char>(bytes[offset] + (random() % 2 == 0 ? 1 : -1));
    if (!isPage) {
      sheaf::StoreLittleEndian(sheaf::Checksum(bytes.substr(span.offset, checked)), &bytes[span.offset + checked]);
    }
    std::fstream(path) << bytes;
    SCOPED_TRACE("offset " + std::to_string(offset));

    const std::string verdict = ErrorOf([&] { sheaf::Verify(path); });
    const std::string read = ErrorOf([&] { DigestOf(sheaf::Source::Open(path, "Events")); });
    const bool misfits = verdict.find("the cluster that starts") != std::string::npos;
    ++verdicts[misfits ? "misfit" : verdict];
    if (misfits) {
      EXPECT_NE(read, "no error");
    }
    if (verdict != "no error") continue;
    EXPECT_EQ(read, "no error");
    const auto readAll = [&] {
      const auto reader = ROOT::RNTupleReader::Open("Events", path);
      for (const auto entry : *reader) reader->LoadEntry(entry);
    };
    EXPECT_EQ(ErrorOf(readAll), "no error");
  }
  EXPECT_GT(verdicts["no error"], 30);
  EXPECT_GT(verdicts["misfit"], 30);
}

TEST(Secrets, LeaveEveryFormOfUrl) {
  for (const auto& [url, shown] :
       std::map<std::string, std::string>{{"https://me:SECRET@host:443/a@b?authz=SECRET", "https://host:443/a@b"},
                                          {"https://me:SEC/R?E#T@host/a", "https://host/a"},
                                          {"https://[::1]:80/a@b#SECRET", "https://[::1]:80/a@b"},
                                          {"s3://KEY:SEC/RET@bucket/a", "s3://bucket/a"},
                                          {"s3://bucket/what?", "s3://bucket/what?"},
                                          {"s3://bucket/run#3/x?energy=13", "s3://bucket/run#3/x?energy=13"},
                                          {"s3+https://bucket/a?X-Amz-Signature=SECRET", "s3+https://bucket/a"},
                                          {"davs://host/a?authz=SECRET", "davs://host/a"},
                                          {"/a://b@c?d=e", "/a://b@c?d=e"}}) {
    EXPECT_EQ(sheaf::Redact(url), shown);
  }
}

}  // namespace
}  // namespace inputs_test

#include <TFile.h>
#include <TH1F.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ROOT/RNTupleReader.hxx>
#include <thread>

#include "sheaf/placement/registry.hpp"
#include "sheaf/source.hpp"
#include "sheaf/verify.hpp"
#include "support/quantize.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using testing::ElementsAre;

class OneProcess : public InFolder {
 protected:
  sheaf::Summary Write(std::uint64_t entries, const sheaf::WriteOptions& options = {}) {
    auto file = sheaf::File::Create(path, options);
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    FillEvents(writer, 0, entries);
    return file.Commit();
  }
};

TEST_F(OneProcess, ThreadsShareAFileUnderEachLock) {
  for (const char* lock : {"none", "cluster", "page"}) {
    for (const bool isDirect : {false, true}) {
      auto file = sheaf::File::Create(
          path,
          {.localLock = lock, .directIo = isDirect, .clusterSize = 20000, .pageSize = 4096, .onWarning = [](auto&) {}});
      const auto events = file.AddDataset("Events", EventModel());
      {
        std::vector<std::jthread> threads;
        for (std::uint64_t i = 0; i < 4; ++i) {
          threads.emplace_back([&events, i] {
            auto writer = events.CreateWriter();
            FillEvents(writer, i * 10000, 10000);
          });
        }
      }
      const sheaf::Summary summary = file.Commit();
      EXPECT_EQ(Sorted(ReadIds(path)), Sequence(0, 40000)) << lock;
      EXPECT_EQ(sheaf::Verify(path).paddingBytes, summary.paddingBytes) << lock;
    }
  }
}

TEST_F(OneProcess, ThreadsMayDoEverythingThatIsNotCollectiveAtOnce) {
  for (const sheaf::StrategyKind& kind : sheaf::Strategies()) {
    if (kind.needsMpi) continue;
    const std::string strategy(kind.name);
    auto file =
        sheaf::File::Create(path, {.strategy = strategy, .alignment = 1, .clusterSize = 5000, .syncInterval = 0.002});
    const std::array datasets{file.AddDataset("Events", EventModel()), file.AddDataset("More", EventModel())};
    std::vector<std::jthread> threads;
    for (std::uint64_t i = 0; i < 4; ++i) {
      threads.emplace_back([&, i] {
        auto writer = datasets.at(i % 2).CreateWriter();
        FillEvents(writer, i / 2 * 3000, 3000);
        file.AddObject("note" + std::to_string(i), std::string("done"));
        EXPECT_EQ(file.GetFailure(), std::nullopt);
      });
    }
    threads.clear();
    file.Commit();
    for (const auto& dataset : datasets)
      EXPECT_EQ(Sorted(ReadIds(path, dataset.GetName())), Sequence(0, 6000)) << strategy;
    EXPECT_EQ(sheaf::Verify(path).otherObjects.size(), 4);
  }
}

TEST_F(OneProcess, ClustersAreInFileOrderUnlessTheyHaveKeys) {
  auto file = sheaf::File::Create(path);
  const auto events = file.AddDataset("Events", EventModel());
  auto plain = events.CreateWriter();
  auto other = events.CreateWriter();
  auto keyed = events.CreateWriter();
  const auto cluster = [](sheaf::Writer& writer, std::uint64_t id) {
    FillEvents(writer, id, 1);
    writer.FlushCluster();
  };
  cluster(other, 4);
  keyed.SetOrderKey({.major = 2, .minor = 0});
  cluster(keyed, 2);
  cluster(plain, 5);
  cluster(keyed, 3);
  keyed.SetOrderKey({.major = 1, .minor = 9});
  FillEvents(keyed, 1, 1);
  keyed.SetOrderKey({.major = 1, .minor = 8});
  cluster(keyed, 0);
  cluster(other, 6);
  file.Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 7));
}

TEST_F(OneProcess, ClustersPagesAndEnvelopesMayPassTheKeyLimit) {
  // Page sizes around the limit and its double meet each case of ROOT's chunk count.
  for (const std::uint64_t pageSize : {256, 1016, 1024, 2032, 2040, 2048, 30000}) {
    for (const char* lock : {"none", "page"}) {
      Write(20000, {.localLock = lock,
                    .alignment = 1,
                    .compression = 0,
                    .clusterSize = 200000,
                    .pageSize = pageSize,
                    .maxKeySize = 1024});
      EXPECT_EQ(ReadIds(path), Sequence(0, 20000)) << pageSize;
      EXPECT_GT(sheaf::Verify(path).keys, 500);
    }
  }
}

TEST_F(OneProcess, LongPageListsAreCutIntoClusterGroups) {
  Write(700000, {.alignment = 1, .compression = 0, .clusterSize = 100000, .pageSize = 64});
  EXPECT_GT(ROOT::RNTupleReader::Open("Events", path)->GetDescriptor().GetNClusterGroups(), 1);
  EXPECT_EQ(ReadIds(path), Sequence(0, 700000));
}

TEST_F(OneProcess, ObjectsAndDatasetsMayLiveInFolders) {
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("a/b/Events", EventModel()).CreateWriter();
  FillEvents(writer, 0, 3);
  TH1F histogram("h", std::string(300, 't').c_str(), 1000, 0, 1);
  histogram.Fill(0.5, 7);
  file.AddObject("a/h", static_cast<const TObject&>(histogram));
  file.AddObject("note", std::string("first"), sheaf::Combine::kSuperseded);
  file.AddObject("note", std::string("second"));
  EXPECT_THAT(ErrorOf([&] { file.AddObject("a/b", histogram); }), HasSubstr("collides with 'a/b/Events'"));
  EXPECT_THAT(ErrorOf([&] { file.AddDataset("note", EventModel()); }), HasSubstr("collides with 'note'"));
  EXPECT_THAT(ErrorOf([&] { file.AddObject("x", sheaf::Summary()); }), HasSubstr("has no dictionary"));
  for (const char* name : {"", "/a", "a//b", "a/", "a;1"}) {
    EXPECT_THAT(ErrorOf([&] { file.AddDataset(name, EventModel()); }), HasSubstr("cannot be a name")) << name;
  }
  file.Commit();

  EXPECT_EQ(ReadIds(path, "a/b/Events"), Sequence(0, 3));
  TFile read(path.c_str());
  EXPECT_EQ(read.Get<TH1F>("a/h")->GetSumOfWeights(), 7);
  EXPECT_EQ(*std::unique_ptr<std::string>(read.Get<std::string>("note")), "second");
  EXPECT_EQ(*std::unique_ptr<std::string>(read.Get<std::string>("note;1")), "first");
  EXPECT_THAT(sheaf::Verify(path).otherObjects, testing::UnorderedElementsAre("a/h", "note"));
}

TEST_F(OneProcess, AForkedChildIsRefusedAndLeavesTheFileAlone) {
  auto file = std::optional(sheaf::File::Create(path, {.strategy = "lock-file", .syncInterval = 60}));
  auto events = std::optional(file->AddDataset("Events", EventModel()));
  auto writer = std::optional(events->CreateWriter());
  const auto entry = writer->CreateEntry();
  FillEvents(*writer, 0, 5);
  const auto before = ListFolder(folder);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const std::vector<std::function<void()>> calls{[&] { writer->Fill(*entry); },
                                                   [&] { writer->FlushCluster(); },
                                                   [&] { events->CreateWriter(); },
                                                   [&] { file->AddObject("note", std::string()); },
                                                   [&] { file->Commit(); },
                                                   [&] { file->Abort("no"); },
                                                   [&] { file->AddDataset("More", EventModel()); }};
    const bool areRefused = std::ranges::all_of(
        calls, [](const auto& call) { return ErrorOf(call).find("opened by another process") != std::string::npos; });
    writer.reset();
    events.reset();
    file.reset();
    _exit(areRefused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(ListFolder(folder), before);
  FillEvents(*writer, 5, 5);
  file->Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 10));
}

TEST_F(OneProcess, AModelCannotBeExtendedAfterOpen) {
  auto file = sheaf::File::Create(path);
  auto model = EventModel();
  ROOT::RNTupleModel* kept = model.get();
  const auto events = file.AddDataset("Events", std::move(model));
  EXPECT_THAT(ErrorOf([&] { kept->MakeField<int>("late"); }), HasSubstr("invalid attempt to modify frozen model"));
  EXPECT_THAT(ErrorOf([&] { kept->Unfreeze(); }), HasSubstr("invalid attempt to unfreeze"));
  EXPECT_EQ(events.CreateWriter().GetModel().GetFieldNames().size(), 2);
  file.Commit();
}

TEST_F(OneProcess, MisuseIsNamedAndLosesNothing) {
  auto file = sheaf::File::Create(path);
  const auto events = file.AddDataset("Events", EventModel());
  auto writer = events.CreateWriter();
  const auto other = events.CreateWriter();
  const auto entry = writer.CreateEntry();
  FillEvents(writer, 0, 5);
  EXPECT_THAT(ErrorOf([&] { writer.Fill(*other.CreateEntry()); }), HasSubstr("belongs to another writer"));
  EXPECT_THAT(ErrorOf([&] { file.AddDataset("Null", nullptr); }), HasSubstr("is null"));
  EXPECT_EQ(file.Commit().entries, 5);
  EXPECT_THAT(ErrorOf([&] { writer.Fill(*entry); }), HasSubstr("is closed"));
  EXPECT_THAT(ErrorOf([&] { events.CreateWriter(); }), HasSubstr("is closed"));
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("is closed"));
  EXPECT_EQ(file.Abort("too late"), std::nullopt);
  EXPECT_EQ(ReadIds(path), Sequence(0, 5));
}

TEST_F(OneProcess, CopyRefusesAnotherSchemaOrRange) {
  Write(5);
  auto ids = sheaf::Source::Open(path, "Events", {"id"});
  auto file = sheaf::File::Create(folder / "copy.root");
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  EXPECT_THAT(ErrorOf([&] { writer.Copy(ids, 0, 5); }), HasSubstr("nothing more where the dataset has field 'values'"));
  auto all = sheaf::Source::Open(path, "Events");
  EXPECT_THAT(ErrorOf([&] { writer.Copy(all, 0, 6); }), HasSubstr("are not among the 5"));
  FillEvents(writer, 9, 1);
  writer.Copy(all, 0, 5);
  file.Commit();
  EXPECT_THAT(ReadIds(folder / "copy.root"), ElementsAre(9, 0, 1, 2, 3, 4));
}

TEST_F(OneProcess, AnExceptionInsideRootFailsTheFile) {
  auto model = ROOT::RNTupleModel::Create();
  auto field = std::make_unique<ROOT::RField<float>>("x");
  Quantize(*field, 8, {1.0F, 2.0F});
  model->AddField(std::move(field));
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
  writer.Fill(*writer.CreateEntry());  // Its 0 is out of range, which shows when the page is packed.
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("range for quantization"));
  EXPECT_THAT(ListFolder(folder), testing::IsEmpty());
}

TEST_F(OneProcess, NothingIsPublishedWithoutCommit) {
  Write(3);
  const std::string before = ReadFile(path);
  testing::internal::CaptureStderr();
  {
    auto file = sheaf::File::Create(path);
    auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
    FillEvents(writer, 0, 5);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("without Commit or Abort"));
  EXPECT_EQ(ReadFile(path), before);
  EXPECT_THAT(ErrorOf([&] { sheaf::Verify(path + ".partial"); }), HasSubstr("never committed"));
  EXPECT_TRUE(TFile((path + ".partial").c_str()).IsZombie());
}

TEST_F(OneProcess, ReplacingKeepsLinksAndPermissions) {
  const auto target = folder / "target.root";
  WriteFile(target, "old");
  chmod(target.c_str(), 0600);
  std::filesystem::create_symlink("target.root", path);
  Write(3);
  EXPECT_TRUE(std::filesystem::is_symlink(path));
  EXPECT_EQ(static_cast<int>(std::filesystem::status(target).permissions()), 0600);
  EXPECT_EQ(ReadIds(target), Sequence(0, 3));
  EXPECT_THAT(ListFolder(folder), ElementsAre("out.root", "target.root"));
}

TEST_F(OneProcess, APartialFileThatWasSwappedIsNotPublished) {
  auto file = sheaf::File::Create(path);
  std::filesystem::rename(path + ".partial", folder / "moved");
  WriteFile(path + ".partial", "someone else's");
  EXPECT_THAT(ErrorOf([&] { file.Commit(); }), HasSubstr("was moved or replaced"));
  EXPECT_THAT(ListFolder(folder), ElementsAre("moved", "out.root.partial"));
}

TEST_F(OneProcess, MuchPaddingIsWarnedOf) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& text) { warnings.push_back(text); };
  Write(10, {.onWarning = warn});
  Write(500000, {.alignment = 65536, .compression = 0, .onWarning = warn});
  EXPECT_THAT(warnings, testing::IsEmpty());
  Write(1000, {.alignment = 1 << 20U, .onWarning = warn});
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("padding is 3.1 MB"), HasSubstr("alignment (1 MiB)"))));
}

}  // namespace
}  // namespace test

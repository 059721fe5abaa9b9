// A partial file that others change, move or remove, and who may read it.
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <fstream>

#include "sheaf/recover.hpp"
#include "sheaf/storage/permissions.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace test {
namespace {

class PartialFile : public InFolder {
 protected:
  static constexpr std::uint64_t kEntries = 2000;

  ~PartialFile() override {
    std::filesystem::current_path(workingFolder_);
    umask(mask_);
    faults::Set("");
  }

  void Begin(sheaf::WriteOptions options = {}) {
    options.onWarning = [](const std::string&) {};
    writer.reset();
    file.emplace(sheaf::File::Create(path, options));
    writer.emplace(file->AddDataset("Events", EventModel()).CreateWriter());
    filled = 0;
  }

  void AddCluster(std::uint64_t entries = kEntries) {
    FillEvents(*writer, std::exchange(filled, filled + entries), entries);
    writer->FlushCluster();
  }

  std::string CommitError() {
    return ErrorOf([&] { file->Commit(); });
  }

  std::string Partial() const { return path + ".partial"; }
  static mode_t ModeOf(const std::string& name) { return sheaf::ReadPermissions(name).value().mode; }

  static void Overwrite(const std::string& name, std::uint64_t offset, const std::string& bytes) {
    std::fstream(name, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(offset)) << bytes;
  }

  /// Lets one more user read, and nobody else.
  static std::string AclFor(std::uint32_t user) {
    const std::array<std::uint32_t, 11> words{2, 0x60001, ~0U, 0x40002, user, 0x00004, ~0U, 0x40010, ~0U, 0x00020, ~0U};
    return {reinterpret_cast<const char*>(words.data()), sizeof(words)};
  }

  std::optional<sheaf::File> file;
  std::optional<sheaf::Writer> writer;
  std::uint64_t filled = 0;

 private:
  std::filesystem::path workingFolder_ = std::filesystem::current_path();
  mode_t mask_ = umask(022);
};

TEST_F(PartialFile, ACutIsNoticedAtTheNextCluster) {
  Begin();
  AddCluster();
  std::filesystem::resize_file(Partial(), 0);
  ErrorOf([&] { AddCluster(); });
  EXPECT_THAT(file->GetFailure().value_or(""), HasSubstr("it has 0 bytes instead of"));
  EXPECT_THAT(CommitError(), HasSubstr("was changed while it was being written"));
}

TEST_F(PartialFile, ACutThatIsExtendedAgainOrAnOverwriteFailsTheCommit) {
  for (const bool directIo : {false, true}) {
    for (int damage = 0; damage < 4; ++damage) {
      SCOPED_TRACE(testing::Message() << "damage " << damage << ", direct " << directIo);
      Begin({.directIo = directIo, .compression = 0});
      AddCluster();
      AddCluster();
      const std::string bytes = ReadFile(Partial());
      if (damage < 2) {
        std::filesystem::resize_file(Partial(), damage == 0 ? 0 : bytes.find_last_not_of('\0'));
        std::filesystem::resize_file(Partial(), bytes.size());
      } else {
        Overwrite(Partial(), damage == 2 ? 0 : bytes.size() / 3, "other");
      }
      AddCluster();
      EXPECT_THAT(CommitError(), HasSubstr("are not those that were written"));
      EXPECT_FALSE(std::filesystem::exists(path));
    }
  }
}

TEST_F(PartialFile, BothEndsOfEachClusterAreCheckedInALargeFile) {
  faults::Set("fsync mute 0 .partial");
  for (const bool atEnd : {false, true}) {
    Begin({.writeBehind = false, .compression = 0, .samePageMerging = false});
    AddCluster(700'000);
    const std::uint64_t start = std::filesystem::file_size(Partial());
    ASSERT_GT(start, 16 << 20);
    AddCluster();
    const std::uint64_t end = ReadFile(Partial()).find_last_not_of('\0');
    AddCluster();
    Overwrite(Partial(), atEnd ? end : start + 50, std::string(1, atEnd ? '\0' : 'x'));
    EXPECT_THAT(CommitError(), HasSubstr("are not those that were written"));
  }
}

TEST_F(PartialFile, WhatWasWrittenToARemovedFolderIsSavedAboveIt) {
  std::filesystem::create_directories(folder / "a/b");
  path = folder / "a/b/out.root";
  Begin();
  auto other = file->AddDataset("More", EventModel()).CreateWriter();
  FillEvents(other, 0, 7);
  AddCluster();
  std::filesystem::remove_all(folder / "a");
  ErrorOf([&] { AddCluster(); });
  EXPECT_THAT(file->GetFailure().value_or(""), HasSubstr("was removed while it was being written"));
  const std::string saved = folder / "out.root.partial.saved.1";
  EXPECT_THAT(CommitError(), HasSubstr("saves the complete clusters in '" + saved + "'"));
  EXPECT_EQ(ModeOf(saved), 0600);
  sheaf::Recover(saved, folder / "out.root");
  EXPECT_EQ(ReadIds(folder / "out.root"), Sequence(0, 2 * kEntries));
  EXPECT_EQ(ReadIds(folder / "out.root", "More"), Sequence(0, 7));
}

TEST_F(PartialFile, ARemovedFileIsAlsoSavedWhenItIsDropped) {
  Begin();
  std::filesystem::remove(Partial());
  AddCluster();
  testing::internal::CaptureStderr();
  file.reset();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(Partial() + ".saved.1'"));
  EXPECT_EQ(sheaf::Recover(Partial() + ".saved.1", path).summary.entries, kEntries);
}

TEST_F(PartialFile, AMovedFileIsNamedAndAReplacedOneSaved) {
  Begin();
  AddCluster();
  std::filesystem::rename(Partial(), folder / "moved");
  EXPECT_EQ(file->Abort("testing"), folder / "moved");

  Begin();
  AddCluster();
  WriteFile(folder / "other", "someone else's");
  std::filesystem::rename(folder / "other", Partial());
  EXPECT_THAT(CommitError(), AllOf(HasSubstr("moved or replaced"), HasSubstr(Partial() + ".saved.1'")));
  EXPECT_EQ(ReadFile(Partial()), "someone else's");
  EXPECT_EQ(sheaf::Recover(Partial() + ".saved.1", path).summary.entries, kEntries);
}

TEST_F(PartialFile, ARelativePathKeepsItsMeaning) {
  std::filesystem::create_directory(folder / "elsewhere");
  for (const char* name : {"out.root.partial", "out.root.partial.lock"}) WriteFile(folder / "elsewhere" / name, name);
  path = "out.root";
  for (const bool commits : {true, false}) {
    std::filesystem::current_path(folder);
    Begin({.strategy = "lock-file"});
    std::filesystem::current_path("elsewhere");
    AddCluster();
    if (commits) {
      file->Commit();
    } else {
      EXPECT_EQ(file->Abort("testing"), folder / "out.root.partial");
    }
  }
  EXPECT_EQ(ReadIds(folder / "out.root"), Sequence(0, kEntries));
  EXPECT_THAT(ListFolder(folder), testing::ElementsAre("elsewhere", "out.root", "out.root.partial"));
  EXPECT_THAT(ListFolder(folder / "elsewhere"), testing::ElementsAre("out.root.partial", "out.root.partial.lock"));
}

TEST_F(PartialFile, SomebodyElsesFileOfTheLockFilesNameStays) {
  for (const std::string& content : {std::string(), std::string(4096, 'x')}) {
    WriteFile(Partial() + ".lock", content);
    Begin({.strategy = "lock-file"});
    file->Commit();
    EXPECT_THAT(ListFolder(folder), testing::ElementsAre("out.root", "out.root.partial.lock"));
    EXPECT_EQ(ReadFile(Partial() + ".lock"), content);
  }
}

TEST_F(PartialFile, NothingIsMoreOpenThanThePrivateFileThatItReplaces) {
  WriteFile(path, "old");
  WriteFile(Partial(), "left");
  chmod(path.c_str(), 0640);
  const bool isRoot = chown(path.c_str(), 4321, 8765) == 0;
  const auto old = sheaf::ReadPermissions(path).value();
  Begin({.strategy = "lock-file"});
  EXPECT_EQ(sheaf::ReadPermissions(Partial()), old);
  EXPECT_EQ(ModeOf(Partial() + ".lock"), 0600);
  EXPECT_EQ(ModeOf(Partial() + ".1"), isRoot ? 0600 : 0640);
  file->Commit();
  EXPECT_EQ(sheaf::ReadPermissions(path), old);

  faults::Set("fchmod 1 0 .partial");  // The file then stays as it was created.
  Begin();
  EXPECT_EQ(ModeOf(Partial()), 0600);
  file->Abort("testing");
}

TEST_F(PartialFile, TheOldAclIsKeptAndTheFoldersIsNotAdded) {
  WriteFile(path, "old");
  chmod(path.c_str(), 0640);
  const std::string inherited = AclFor(1234);
  if (setxattr(folder.c_str(), "system.posix_acl_default", inherited.data(), inherited.size(), 0) != 0) {
    GTEST_SKIP() << "the file system has no ACLs";
  }
  for (const std::string& acl : {std::string(), AclFor(4321)}) {
    if (!acl.empty()) {
      ASSERT_EQ(setxattr(path.c_str(), "system.posix_acl_access", acl.data(), acl.size(), 0), 0);
    }
    Begin();
    EXPECT_EQ(sheaf::ReadPermissions(Partial()).value().acl, acl);
    file->Commit();
    EXPECT_EQ(sheaf::ReadPermissions(path).value().acl, acl);
    EXPECT_EQ(ModeOf(path), 0640);
  }
}

TEST_F(PartialFile, WhatIsRecoveredIsNoMoreOpenThanTheInputOrTheOldFile) {
  constexpr mode_t kNone = 0;
  for (const auto [input, old, expected] : std::vector<std::array<mode_t, 3>>{
           {0600, kNone, 0600}, {0640, kNone, 0640}, {0644, kNone, 0644}, {0600, 0644, 0600}, {0644, 0640, 0640}}) {
    for (const bool inPlace : {false, true}) {
      std::filesystem::remove(path);
      Begin();
      AddCluster();
      file->Abort("testing");
      chmod(Partial().c_str(), input);
      if (old != kNone) WriteFile(path, "old");
      chmod(path.c_str(), old);
      sheaf::Recover(Partial(), path, {.inPlace = inPlace, .onWarning = [](const std::string&) {}});
      EXPECT_EQ(ModeOf(path), expected) << input << " " << old << " " << inPlace;
    }
  }
}

}  // namespace
}  // namespace test

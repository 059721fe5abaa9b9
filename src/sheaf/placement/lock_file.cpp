// lock-file: the offset lives in a side file.
#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/placement/locked_counter.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

/// Beside the output, the name is as much ours as the partial file's, and a rerun reuses it. A folder of its own may
/// serve several jobs with one output name, such as /dev/null, so there the name holds a part of the file's UUID.
std::string SideFilePath(const PlacementContext& context) {
  const std::filesystem::path output = context.output->GetAddress().path;
  if (context.lockDir.empty() && !context.output->IsDevice()) return output.string() + ".lock";
  const std::uint64_t tag = Checksum({context.uuid.data(), context.uuid.size()});
  return std::filesystem::absolute(context.lockDir / Format("sheaf-{:016x}.lock", tag));
}

/// Rank 0 creates the file and removes it again.
class SideFile {
 public:
  explicit SideFile(const PlacementContext& context) {
    const Group& group = context.group;
    const std::string path = group.OnRoot([&] {
      const std::string created = SideFilePath(context);
      unlink(created.c_str());  // Whoever still has an old one open cannot hold up this job.
      file_ = Descriptor(created, O_RDWR | O_CREAT | O_EXCL);
      isOwner_ = true;
      return created;
    });
    try {
      group.Together([&] {
        if (!isOwner_) Open(path);
      });
    } catch (...) {
      Remove();
      throw;
    }
  }
  SideFile(const SideFile&) = delete;
  SideFile& operator=(const SideFile&) = delete;
  ~SideFile() { Remove(); }

  const Descriptor& Get() const { return file_; }
  void Remove() {
    if (std::exchange(isOwner_, false)) unlink(file_.Path().c_str());
  }

 private:
  void Open(const std::string& path) {
    try {
      file_ = Descriptor(path, O_RDWR);
    } catch (const SystemError& error) {
      throw Error(Format("{}; the lock file must be in a folder that all ranks share", error.what()));
    }
  }

  Descriptor file_;
  bool isOwner_ = false;
};

class LockFile final : public OffsetStrategy {
 public:
  explicit LockFile(const PlacementContext& context)
      : OffsetStrategy(context),
        file_(context),
        counter_(context.group, file_.Get(), {.offset = 0, .length = 4 * kKiB}, context.firstOffset) {}

 protected:
  std::uint64_t Reserve(std::uint64_t length) override { return counter_.Advance(length); }
  void Release() override { file_.Remove(); }

 private:
  SideFile file_;
  LockedCounter counter_;
};

}  // namespace

StrategyKind LockFileKind() {
  return {.name = "lock-file", .make = MakeAs<LockFile>, .reserves = "a lock on a side file", .needsLocks = true};
}

}  // namespace sheaf

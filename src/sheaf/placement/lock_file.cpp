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

constexpr Span kSideBlock{.offset = 0, .length = 4 * kKiB};

/// Whether the file holds a counter and nothing else, as that of a killed job does.
bool IsLeftOver(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_symlink(path, ignored) || std::filesystem::file_size(path, ignored) != kSideBlock.length ||
      access(path.c_str(), R_OK) != 0) {
    return false;
  }
  Bytes counter(8 + kChecksumSize, '\0');
  Descriptor(path, O_RDONLY | O_NONBLOCK).ReadAt(0, counter);
  return HasValidChecksum(counter);
}

/// Beside the output, a rerun reuses the name. Where it may be somebody else's, the name holds a part of the file's
/// UUID: a folder of its own may serve several jobs with one output name, such as /dev/null.
std::string ChooseSideFile(const PlacementContext& context) {
  const std::string output = context.output->GetAddress().path;
  const std::uint64_t tag = Checksum({context.uuid.data(), context.uuid.size()});
  if (!context.lockDir.empty() || context.output->IsDevice()) {
    return std::filesystem::absolute(context.lockDir / Format("sheaf-{:016x}.lock", tag));
  }
  const std::string usual = output + ".lock";
  if (IsLeftOver(usual)) unlink(usual.c_str());  // Whoever still has it open cannot hold up this job.
  std::error_code ignored;
  return exists(std::filesystem::symlink_status(usual, ignored)) ? Format("{}.{:016x}.lock", output, tag) : usual;
}

/// Rank 0 creates the file and removes it again.
class SideFile {
 public:
  explicit SideFile(const PlacementContext& context) {
    const Group& group = context.group;
    const std::string path = group.OnRoot([&] {
      const std::string created = ChooseSideFile(context);
      absolute_ = std::filesystem::absolute(created);
      file_ = Descriptor(created, O_RDWR | O_CREAT | O_EXCL, kPrivateMode);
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
    if (!std::exchange(isOwner_, false)) return;
    Failure().Catch([&] {
      if (file_.IsAt(absolute_)) unlink(absolute_.c_str());
    });
  }

 private:
  void Open(const std::string& path) {
    try {
      file_ = Descriptor(path, O_RDWR);
    } catch (const SystemError& error) {
      throw Error(Format("{}; the lock file must be in a folder that all ranks share", error.what()));
    }
  }

  std::filesystem::path absolute_;  ///< The process may change its working folder.
  Descriptor file_;
  bool isOwner_ = false;
};

class LockFile final : public OffsetStrategy {
 public:
  explicit LockFile(const PlacementContext& context)
      : OffsetStrategy(context),
        file_(context),
        counter_(context.group, file_.Get(), kSideBlock, context.firstOffset) {}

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

#include "sheaf/storage/input_file.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

bool IsSameTime(const timespec& one, const timespec& other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

std::string SpellTime(const timespec& time) { return Format("{}.{:09}", time.tv_sec, time.tv_nsec); }

/// This node's name if the file is on a disk of its own, else nothing.
std::string KeeperOf(const Descriptor& file) {
  utsname node{};
  return IsOnOwnDisk(file) && uname(&node) == 0 ? node.nodename : "";
}

class InputFile final : public Origin {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  InputFile(const std::string& path, bool mustBeSteady)
      : file_(path, O_RDONLY | O_NONBLOCK), opened_(file_.Stat()), mustBeSteady_(mustBeSteady) {
    if (!S_ISREG(opened_.st_mode)) {
      throw Error(Format("cannot read '{}': it is {}", path,
                         S_ISDIR(opened_.st_mode) ? "a folder, not a file" : "not a regular file"));
    }
    if (mustBeSteady) start_ = ReadStart();
  }

  const std::string& Name() const override { return file_.Path(); }
  std::uint64_t Size() const override { return opened_.st_size; }
  /// No user can set the time of the last change.
  Stamp GetStamp() const override {
    return {.text = Format("{} {} {}", opened_.st_ino, SpellTime(opened_.st_mtim), SpellTime(opened_.st_ctim)),
            .isExact = true};
  }
  Bytes GetVersion() const override { return MakeVersion(Size(), start_, KeeperOf(file_), SpellTime(opened_.st_mtim)); }

  void ReadAt(std::uint64_t offset, std::span<char> to) const override {
    const ReadPart part{.offset = offset, .to = to};
    ReadParts({&part, 1});
  }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    // So that the storage works on all parts at once. Only a hint.
    for (const ReadPart& part : parts | std::views::drop(1)) {
      posix_fadvise(file_.Get(), static_cast<off_t>(part.offset), static_cast<off_t>(part.to.size()),
                    POSIX_FADV_WILLNEED);
    }
    const bool isWhole = std::ranges::all_of(
        parts, [&](const ReadPart& part) { return file_.ReadAt(part.offset, part.to) == part.to.size(); });
    // Afterwards, since a write sets the time before it changes the bytes.
    if (mustBeSteady_ && HasChanged()) ThrowChanged(Name());
    if (!isWhole) throw SystemError(Format("'{}' shrank while it was read", Name()), EIO);
    return 0;
  }

 private:
  Bytes ReadStart() const {
    Bytes start(kFileStartSize, '\0');
    start.resize(file_.ReadAt(0, start));
    return start;
  }

  /// A new name, link or mode moves the time of the last change alone, but so does a writer that puts its time back.
  bool HasChanged() const {
    const struct stat now = file_.Stat();
    return now.st_size != opened_.st_size || !IsSameTime(now.st_mtim, opened_.st_mtim) ||
           (!IsSameTime(now.st_ctim, opened_.st_ctim) && ReadStart() != start_);
  }

  Descriptor file_;
  struct stat opened_;
  bool mustBeSteady_;
  Bytes start_;
};

}  // namespace

std::shared_ptr<const Origin> OpenInput(const std::string& path) {
  if (!SchemeOf(path).empty()) {
    throw UsageError(Format("'{}' is a URL, and only a file can be read here", Redact(path)));
  }
  return std::make_shared<InputFile>(path, false);
}

std::shared_ptr<const Origin> OpenSteadyInput(const std::string& path) {
  return std::make_shared<InputFile>(path, true);
}

}  // namespace sheaf

#include "sheaf/placement/locked_counter.hpp"

#include <fcntl.h>

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

constexpr const char* kAlternative = "use the strategy send-length or one-sided";

}  // namespace

LockedCounter::LockedCounter(const Group& group, const Descriptor& file, Span block, std::uint64_t first)
    : group_(group), file_(&file), block_(block) {
  const auto together = [&](const auto& step) {
    group.Together([&] {
      try {
        step();
      } catch (const SystemError& error) {
        if (!MeansNoLocks(error)) throw;
        throw Error(Format("{}; the file system offers no locks, so {}", error.what(), kAlternative));
      }
    });
  };
  together([&] { Open(group); });
  together([&] {
    if (!group.IsRoot()) return;
    file_->Lock(block);
    Store(first);
  });
  together([&] {
    if (!group.IsRoot() && !file_->IsLockedByOthers(block)) {
      throw Error(Format("locks on '{}' do not reach from one rank to another; {}", file.Path(), kAlternative));
    }
  });
  together([&] {
    if (group.IsRoot()) file_->Unlock(block);
  });
}

void LockedCounter::Open(const Group& group) {
  const std::string& path = file_->Path();
  if (group.Nodes() > 1) {
    const FileSystem fileSystem = ExamineFileSystem(FolderOf(path));
    if (const std::string option = OptionAgainstSharedLocks(fileSystem); !option.empty()) {
      throw Error(Format("{} is mounted with {}, so locks on '{}' do not hold across nodes; {}", fileSystem.mountPoint,
                         option, path, kAlternative));
    }
  }
  if (group.Size() > 1 && HasLaxPageCache(*file_)) {
    uncached_ = Descriptor(path, O_RDWR | O_DIRECT);
    file_ = &uncached_;
  }
}

std::uint64_t LockedCounter::Load() {
  const std::span<char> bytes = buffer_.Reserve(block_.length);
  const bool isWhole = file_->ReadAt(block_.offset, bytes) == bytes.size();
  const std::uint64_t value = LoadLittleEndian(bytes.data());
  if (!isWhole || !HasValidChecksum({bytes.data(), 8 + kChecksumSize}) || value < highest_) {
    throw Error(Format("the shared offset in '{}' is damaged or stale; {}", file_->Path(), kAlternative));
  }
  return value;
}

void LockedCounter::Store(std::uint64_t value) {
  const std::span<char> bytes = buffer_.Reserve(block_.length);
  std::ranges::fill(bytes, '\0');
  StoreLittleEndian(value, bytes.data());
  StoreLittleEndian(Checksum({bytes.data(), 8}), &bytes[8]);
  file_->WriteAt(block_.offset, {bytes.data(), bytes.size()});
  highest_ = value;
}

std::uint64_t LockedCounter::Advance(std::uint64_t length) {
  const std::scoped_lock lock(mutex_);
  file_->Lock(block_);
  const auto unlock = [&] { group_.SeeThrough([&] { file_->Unlock(block_); }); };
  std::uint64_t offset = 0;
  try {
    offset = Load();
    Store(offset + length);
  } catch (...) {
    unlock();  // The other ranks must reach Commit to hear of this.
    throw;
  }
  unlock();
  return offset;
}

}  // namespace sheaf

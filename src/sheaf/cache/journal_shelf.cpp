// The journal cache: a source's records follow each other in one file, in the order in which they were read.
//
// Appends take a lock, as O_APPEND is not atomic between nodes. A record's header is written after its data, so one
// that was torn has none, and readers need no lock.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "sheaf/base/format.hpp"
#include "sheaf/cache/shelf.hpp"
#include "sheaf/storage/shared_folder.hpp"
#include "sheaf/storage/uncached_write.hpp"

namespace sheaf {
namespace {

class JournalShelf final : public Shelf {
 public:
  explicit JournalShelf(ShelfPlace place)
      : place_(std::move(place)),
        folder_(place_.path, place_.sharing),
        path_(folder_.Root() / place_.folder / kJournalName) {}

  std::vector<CacheRecord> Discover(std::span<const ReadPart> /*parts*/) override {
    std::vector<CacheRecord> records;
    if (!reading_.IsOpen()) {
      if (access(path_.c_str(), F_OK) != 0) return records;
      reading_ = folder_.Open(place_.folder + kJournalName, O_RDONLY);
    }
    const std::uint64_t size = reading_.Stat().st_size;
    if (std::exchange(lastSize_, size) == size && !hasGrown_.exchange(false)) return records;
    for (std::uint64_t position = next_; position < size;) {
      if (auto record = RecordAt(position); record && record->end <= size) {
        next_ = position = RoundUp(records.emplace_back(std::move(*record)).end, kJournalAlignment);
      } else {
        position = NextCandidate(position + kJournalAlignment, size);
      }
    }
    return records;
  }

  void Read(std::span<Get> gets) override {
    for (Get& get : gets) {
      get.isMissing = std::ranges::any_of(
          get.parts, [&](const ReadPart& part) { return reading_.ReadAt(part.offset, part.to) != part.to.size(); });
    }
  }

  std::optional<CacheRecord> Add(ByteView header, ByteView data) override {
    // The lock ends when this descriptor is closed, and closing is what makes some file systems show the bytes.
    Descriptor file = OpenToAppend();
    if (!file.IsOpen()) return {};
    file.Lock({.offset = 0, .length = 1});
    const std::uint64_t size = file.Stat().st_size;
    const std::uint64_t position = RoundUp(size, kJournalAlignment);
    if (place_.limit && position + header.size() + data.size() > *place_.limit - (*place_.limit / 64)) return {};
    try {
      WriteUncached(file, position + header.size(), {&data, 1});
      file.WriteAt(position, header);
    } catch (const SystemError&) {
      std::ignore = ftruncate(file.Get(), static_cast<off_t>(size));
      throw;
    }
    file.Close();
    hasGrown_ = true;
    return {};
  }

 private:
  std::optional<CacheRecord> RecordAt(std::uint64_t position) const {
    Bytes header(kCachePrefixSize, '\0');
    reading_.ReadAt(position, header);
    header.resize(CacheHeaderSize(header).value_or(0));
    reading_.ReadAt(position, header);
    return DecodeCacheHeader(place_.folder, header, position);
  }

  std::uint64_t NextCandidate(std::uint64_t position, std::uint64_t size) const {
    Bytes window(kMiB, '\0');
    for (; position < size; position += window.size()) {
      const ByteView bytes(window.data(), reading_.ReadAt(position, window));
      for (std::size_t offset = 0; offset < bytes.size(); offset += kJournalAlignment) {
        if (CacheHeaderSize(bytes.substr(offset))) return position + offset;
      }
    }
    return size;
  }

  /// Not open if the journal is another user's, who lets others only read it.
  Descriptor OpenToAppend() const {
    if (access(path_.c_str(), F_OK) != 0) {
      // Linked, not renamed: the first to arrive wins, and the file has its permissions before it has its name.
      const Descriptor empty = folder_.CreateTemporary(place_.folder + kJournalName, false);
      const int code = link(empty.Path().c_str(), path_.c_str()) == 0 ? EEXIST : errno;
      unlink(empty.Path().c_str());
      if (code != EEXIST) throw SystemError(Format("cannot create '{}'", path_.string()), code);
    }
    if (struct stat status{}; place_.sharing == Sharing::kOthers && stat(path_.c_str(), &status) == 0 &&
                              status.st_uid != geteuid() && (status.st_mode & mode_t{S_IWGRP | S_IWOTH}) == 0) {
      return {};
    }
    Descriptor file = folder_.Open(place_.folder + kJournalName, O_WRONLY);
    if (place_.sharing == Sharing::kNobody) fchmod(file.Get(), 0600);
    return file;
  }

  ShelfPlace place_;
  SharedFolder folder_;
  std::filesystem::path path_;
  Descriptor reading_;      ///< Stays on the file that was scanned, even if that is evicted.
  std::uint64_t next_ = 0;  ///< After the last whole record.
  std::uint64_t lastSize_ = 0;
  std::atomic<bool> hasGrown_ = false;  ///< The last scan may have met this process's append half done.
};

}  // namespace

std::unique_ptr<Shelf> OpenJournalShelf(ShelfPlace place) { return std::make_unique<JournalShelf>(std::move(place)); }

}  // namespace sheaf

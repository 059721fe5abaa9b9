#include "sheaf/tasks/meeting_place.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/storage/alignment.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/striping.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/resume.hpp"
#include "sheaf/write/tuned_settings.hpp"

namespace sheaf {
namespace {

/// Nothing if there is no such file, or it is no shared one.
std::optional<FoundFile> TryShared(const std::string& path, bool mayWrite) {
  Descriptor file;
  try {
    file = Descriptor(path, (mayWrite ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_NOCTTY);
  } catch (const SystemError& error) {
    if (error.GetCode() == ENOENT) return std::nullopt;
    throw;
  }
  const auto place = S_ISREG(file.Stat().st_mode) ? FindTaskCounter(file) : std::nullopt;
  if (!place) return std::nullopt;
  FoundFile found{.ledger = std::make_unique<Ledger>(std::move(file), *place)};
  found.counter = found.ledger->Peek();
  return found;
}

/// The id of the file to continue, or nothing if one is to be begun.
std::optional<std::string> TryToContinue(const std::string& path, const WriteOptions& options, Beginning beginning) {
  const std::string partial = PartialPathOf(path);
  const bool wasThere = Exists(partial);
  const auto found = wasThere ? TryShared(partial, false) : std::nullopt;
  if (!found && beginning != Beginning::kAnew && wasThere && Exists(partial)) {
    RequireNotLive(partial);
    throw Error(Format("'{}' was not begun for tasks; save it with 'sheaf recover', or remove it", partial));
  }
  if (!found && beginning == Beginning::kJoin && Exists(FollowLinks(path))) {
    throw Error(Format("'{}' is committed already, so it takes no further task; remove it to start anew", path));
  }
  if (!found) return std::nullopt;
  if (beginning == Beginning::kAnew) RequireNotShared(Descriptor(partial, O_RDONLY));
  if (beginning == Beginning::kResume && found->counter.identity != Checksum(options.identity)) {
    throw Error(
        Format("cannot resume '{}': it was begun for other work, with other inputs or another identity; "
               "remove it to start anew",
               partial));
  }
  RequireAsBegun(*found, options);
  return SpellId(found->counter.file);
}

TaskCounter MakeCounter(const OutputFile& output, const WriteOptions& options) {
  const std::uint64_t block = std::max(SmallestBlock(), output.IoAlignment());
  const Descriptor& file = output.GetDescriptor();
  // Tasks may be small, so only large extents get the alignment that several nodes want.
  const bool isNamed = options.alignment && !IsTuned(options, "alignment");
  const std::uint64_t wanted =
      options.alignment ? *options.alignment : AutoAlignment(file, output.GetLayout(), 2, options.clusterSize).step;
  const std::uint64_t large = isNamed ? wanted : RoundUp(wanted, block);
  TaskCounter counter{.file = RandomUuid(),
                      .block = block,
                      .alignment = isNamed ? wanted : block,
                      .largeAlignment = large,
                      .maxKeySize = options.maxKeySize,
                      .identity = Checksum(options.identity),
                      .firstHost = Ledger::ThisHost(),
                      .isUnion = options.schemas == "union",
                      .isForOneHost = !DoubtAboutLocks(file).empty()};
  counter.next = counter.FirstOffset();
  try {
    file.Lock(counter.Place());
    file.Unlock(counter.Place());
  } catch (const SystemError& error) {
    if (!MeansNoLocks(error)) throw;
    throw Error(Format("tasks need locks, and the file system offers none: {}", error.what()));
  }
  return counter;
}

/// Lets one process at a time begin a file. The lock is on an empty file of its own, as Lustre gives a new file the
/// folder's layout as soon as anybody else opens it.
class Turn {
 public:
  Turn() = default;
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (lock_.IsOpen()) unlink(lock_.Path().c_str());
  }

  bool TryToTake(const std::string& path) {
    const std::string name = FollowLinks(path).string() + ".beginning.lock";
    if (Descriptor(name, O_RDWR | O_CREAT | O_NONBLOCK | O_NOFOLLOW).Stat().st_size > 0) {
      throw Error(Format("'{}' is in the way; move it elsewhere", name));
    }
    try {
      lock_ = Claim(name);
    } catch (const LiveError&) {
      return false;
    } catch (const SystemError& error) {
      if (error.GetCode() != ENOENT && error.GetCode() != ESTALE) throw;  // Else the last has just removed it.
    }
    return lock_.IsOpen();
  }

 private:
  Descriptor lock_;
};

/// The file gets the name of a partial one only once it is whole.
std::string BeginAlone(const std::string& path, const WriteOptions& options) {
  OutputFile output(path, {.directIo = options.directIo,
                           .striping = options.striping,
                           .suffix = ".beginning",
                           .warn = options.onWarning,
                           .checkLeftover = HoldsMoreThanAHead});
  try {
    const TaskCounter counter = MakeCounter(output, options);
    output.StopDirectIo();
    WriteHead(output, HeadOf(counter, path, options.compression), counter.Place().End());
    output.WriteAt(counter.block, EncodeTaskCounter(counter));
    output.Sync();
    output.LeaveAsPartial(options.onWarning);
    return SpellId(counter.file);
  } catch (...) {
    output.GiveUp(false);
    throw;
  }
}

/// The tasks get the stripes and the alignment. How many of them will write at once is a guess.
std::string BeginTuned(const std::string& path, WriteOptions options) {
  constexpr std::uint64_t kUsualWriters = 16;
  options.writersPerRank = kUsualWriters;
  options.directIo = static_cast<bool>(options.directIo);
  options.resume = false;
  std::string id;
  OpenTuned(Group(), path, options, [&](const WriteOptions& tuned) { id = BeginAlone(path, tuned); });
  return id;
}

}  // namespace

std::string SpellId(const Uuid& uuid) {
  Decoder in({uuid.data(), uuid.size()});
  const std::uint64_t upper = in.U64();
  return Format("{:016x}{:016x}", upper, in.U64());
}

Head HeadOf(const TaskCounter& counter, const std::string& path, std::uint32_t compression) {
  return {
      .name = StoredFileName(path), .uuid = counter.file, .compression = compression, .length = counter.FirstOffset()};
}

FoundFile FindSharedFile(const std::string& path, const std::string& id, bool mayWrite) {
  const std::string partial = PartialPathOf(path);
  const auto isMeant = [&](const std::optional<FoundFile>& file) {
    return file && (id.empty() || id == SpellId(file->counter.file));
  };
  auto found = TryShared(partial, mayWrite);
  if (isMeant(found)) return std::move(found).value();
  if (id.empty() && Exists(partial)) throw Error(Format("'{}' was not begun for tasks", partial));
  auto committed = TryShared(FollowLinks(path), false);
  if (isMeant(committed)) {
    committed.value().isCommitted = true;
    return std::move(committed).value();
  }
  if (Exists(partial)) throw Error(Format("'{}' was begun anew, and this is a handle of an earlier run", partial));
  throw Error(Format("there is no '{}': {}", partial,
                     id.empty() ? "no task has begun it" : "it was removed, or this node does not share its folder"));
}

void RequireAsBegun(const FoundFile& file, const WriteOptions& options) {
  const TaskCounter& counter = file.counter;
  const Descriptor& descriptor = file.ledger->File();
  const auto refuse = [&](std::string_view option, std::string_view begun) {
    throw UsageError(Format("'{}' was begun with the option {} set to {}, which all its tasks must keep",
                            descriptor.Path(), option, begun));
  };
  if (counter.isUnion != (options.schemas == "union")) refuse("schemas", counter.isUnion ? "union" : "same");
  if (options.alignment.value_or(counter.alignment) != counter.alignment) {
    refuse("alignment", FormatSize(counter.alignment));
  }
  if (options.striping == Striping{}) return;
  RequireStriping(descriptor.Path(), options.striping,
                  ReadLayout(descriptor, ExamineFileSystem(FolderOf(descriptor.Path()))));
}

std::string BeginSharedFile(const std::string& path, const WriteOptions& options, Beginning beginning) {
  for (Backoff backoff(std::chrono::milliseconds(200));; backoff.Pause()) {
    ThrowIfStopped();
    if (const auto id = TryToContinue(path, options, beginning)) return *id;
    Turn turn;
    if (!turn.TryToTake(path)) continue;
    const auto id = TryToContinue(path, options, beginning);
    return id ? *id : BeginTuned(path, options);
  }
}

}  // namespace sheaf

#include "sheaf/probe.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/options.hpp"
#include "sheaf/storage/alignment.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/storage/lustre_targets.hpp"

namespace sheaf {
namespace {

constexpr Span kLocked{.offset = 0, .length = 1};

bool Works(const std::function<bool()>& attempt) {
  try {
    return attempt();
  } catch (const Error&) {
    return false;
  }
}

Bytes TryOnRoot(const Descriptor& file, const FileSystem& fileSystem, int nodes) {
  const Layout layout = ReadLayout(file, fileSystem);
  const bool canPreallocate = Works([&] {
    file.Preallocate({.offset = 0, .length = 4 * kKiB});
    return true;
  });
  std::uint64_t block = 0;
  const bool hasDirectIo = Works([&] {
    const Descriptor direct(file.Path(), O_RDWR);
    block = EnableDirectIo(direct, fileSystem);
    Buffer buffer;
    const std::span<char> zeros = buffer.Reserve(block);
    std::ranges::fill(zeros, '\0');
    direct.WriteAt(0, {zeros.data(), zeros.size()});
    return true;
  });
  const bool hasLocks = Works([&] { return file.TryLock(kLocked); });
  Encoder out;
  out.Blob(file.Path()).Blob(fileSystem.mountPoint).Blob(fileSystem.mountOptions).U64(fileSystem.freeBytes);
  const auto targets = fileSystem.name == "lustre" ? lustre::ListTargets(FolderOf(file.Path())) : lustre::Targets();
  out.Blob(EncodeLayout(layout))
      .U64(targets.count.value_or(0))
      .U64(AutoAlignment(file, layout, nodes, WriteOptions().clusterSize).step)
      .U64(hasDirectIo ? block : 0)
      .U8(canPreallocate ? 1 : 0)
      .U8(hasLocks ? 1 : 0);
  for (const auto& [name, count] : targets.pools) out.Blob(name).U64(count);
  return out.Take();
}

Probe ProbeTogether(const Group& group, const std::filesystem::path& folder, Descriptor& file) {
  const Bytes report = group.OnRoot([&] {
    const FileSystem fileSystem = ExamineFileSystem(folder);
    const Uuid uuid = RandomUuid();
    const std::string name = Format(".sheaf-probe-{:016x}", Checksum({uuid.data(), uuid.size()}));
    try {
      file = CreateStriped(folder / name, DEFFILEMODE, {}, fileSystem);
    } catch (const SystemError& error) {
      throw SystemError(Format("cannot write in the folder '{}'", folder.string()), error.GetCode());
    }
    return TryOnRoot(file, fileSystem, group.Nodes());
  });
  Decoder in(report);
  const std::string path(in.Blob());
  Probe probe{.mountPoint = std::string(in.Blob()),
              .mountOptions = std::string(in.Blob()),
              .freeBytes = in.U64(),
              .layout = DecodeLayout(in.Blob()),
              .targets = in.U64(),
              .alignment = in.U64(),
              .directIoAlignment = in.U64(),
              .canPreallocate = in.U8() != 0,
              .hasLocks = in.U8() != 0};
  while (!in.AtEnd()) {
    const std::string pool(in.Blob());
    probe.pools[pool] = in.U64();
  }

  // The name is random, so a rank that can open it sees rank 0's folder.
  const auto holdsOnAllOthers = [&](const std::function<bool()>& test) {
    return group.Sum(group.IsRoot() || Works(test) ? 0 : 1) == 0;
  };
  probe.isShared = holdsOnAllOthers([&] { return Descriptor(path, O_RDWR).IsOpen(); });
  probe.hasLocks &= holdsOnAllOthers([&] { return Descriptor(path, O_RDWR).IsLockedByOthers(kLocked); });
  return probe;
}

Probe ProbeStore(const Group& group, const std::string& url) {
  const std::string roots = group.Broadcast(Format("sheaf.probe.{:016x}.", RandomNumber()));
  const std::string mine = roots + std::to_string(group.Rank());
  std::unique_ptr<Store> store;
  group.Together([&] { store = OpenStore(url); });
  Probe probe{.layout = {.fileSystem = store->Kind()}};
  const auto cleanUp = [&] { store->Remove({&mine, 1}); };
  try {
    group.Together([&] {
      const auto queue = store->OpenQueue();
      PutOne(*queue, mine, mine);
      if (GetOne(*queue, mine, mine.size()) != mine) throw Error(Format("'{}' does not return what it took", url));
    });
    group.Together([&] { probe.isShared = GetOne(*store->OpenQueue(), roots + "0", 1).has_value(); });
  } catch (const Error&) {
    Failure().Catch(cleanUp);
    throw;
  }
  probe.isShared = group.Sum(probe.isShared ? 0 : 1) == 0;
  group.Together(cleanUp);
  return probe;
}

Probe ProbeAndCleanUp(const Group& group, const std::string& folder) {
  if (!SchemeOf(folder).empty()) return ProbeStore(group, folder);
  Descriptor file;
  const auto cleanUp = [&] {
    if (file.IsOpen()) unlink(file.Path().c_str());
  };
  try {
    Probe probe = ProbeTogether(group, folder, file);
    cleanUp();
    return probe;
  } catch (const Error&) {
    cleanUp();
    throw;
  }
}

}  // namespace

Probe ProbeFolder(const std::string& folder) { return ProbeAndCleanUp(Group(), folder); }

Probe ProbeFolder(MPI_Comm comm, const std::string& folder) {
  return WithGroup(comm, [&](const Group& group) { return ProbeAndCleanUp(group, folder); });
}

}  // namespace sheaf

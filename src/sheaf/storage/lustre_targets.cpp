#include "sheaf/storage/lustre_targets.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "sheaf/base/text.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf::lustre {
namespace {

using DeviceName = std::array<char, 128>;                                 // MAX_OBD_NAME
constexpr unsigned long kCountTargets = _IOR('f', 168, long);             // LL_IOC_GETOBDCOUNT
constexpr unsigned long kGetDeviceName = _IOR('f', 127, DeviceName);      // OBD_IOC_GETDTNAME
constexpr unsigned long kGetDeviceNameBefore215 = _IOWR('f', 131, long);  // OBD_IOC_GETNAME

/// The client has a file for each pool, with a line for each of its targets.
Targets ListPools(const Descriptor& folder) {
  Targets targets;
  DeviceName device{};
  if (ioctl(folder.Get(), kGetDeviceName, device.data()) != 0 &&
      ioctl(folder.Get(), kGetDeviceNameBefore215, device.data()) != 0) {
    return targets;
  }
  const auto listing = std::filesystem::path("/proc/fs/lustre/lov") / device.data() / "pools";
  Bytes lines(kMiB, '\0');
  std::error_code error;
  for (const auto& pool : std::filesystem::directory_iterator(listing, error)) {
    const std::size_t size = Descriptor(pool.path(), O_RDONLY).ReadAt(0, lines);
    targets.pools[pool.path().filename()] = std::ranges::count(ByteView(lines).substr(0, size), '\n');
  }
  targets.listsPools = !error;
  return targets;
}

}  // namespace

Targets ListTargets(const std::filesystem::path& folder) {
  Descriptor opened;
  try {
    opened = Descriptor(folder, O_RDONLY | O_DIRECTORY);
  } catch (const SystemError& error) {
    if (error.GetCode() != EACCES) throw;
    return {};  // A folder may be written but not listed.
  }
  Targets targets = ListPools(opened);
  if (std::uint32_t count = 0; ioctl(opened.Get(), kCountTargets, &count) == 0) targets.count = count;
  return targets;
}

}  // namespace sheaf::lustre

#include "sheaf/storage/cephfs.hpp"

#include <sys/xattr.h>

#include <cerrno>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/attribute.hpp"
#include "sheaf/storage/ceph_monitors.hpp"

namespace sheaf::cephfs {
namespace {

constexpr std::uint64_t kStripeStep = 64 * kKiB;  // CEPH_MIN_STRIPE_UNIT
/// A multiple of the stripe width of every pool with up to 16 data chunks of 4 KiB, if their number is a power of two.
constexpr std::uint64_t kUsualWidth = 64 * kKiB;

std::optional<std::int64_t> ReadNumber(const Descriptor& file, const std::string& field) {
  return ParseInteger(ReadAttribute(file, "ceph.file.layout." + field).value_or(""));
}

Striping Read(const Descriptor& file) {
  return {.count = ReadNumber(file, "stripe_count"),
          .size = ReadNumber(file, "stripe_unit"),
          .objectSize = ReadNumber(file, "object_size"),
          .pool = ReadAttribute(file, "ceph.file.layout.pool").value_or("")};
}

/// `ifInvalid` says what EINVAL means for this attribute.
void Set(const Descriptor& file, const char* name, const std::string& value, const char* ifInvalid) {
  if (fsetxattr(file.Get(), name, value.data(), value.size(), 0) == 0) return;
  const int code = errno;
  const std::string action = Format("CephFS refuses {} '{}' for '{}'", name, value, file.Path());
  if (code == EINVAL) throw Error(Format("{}: {}", action, ifInvalid));
  const bool isDenied = code == EPERM || code == EACCES;
  throw Error(Format("{}{}", SystemError(action, code).what(),
                     isDenied ? "; setting layouts needs the flag 'p' in the client's MDS capabilities" : ""));
}

}  // namespace

void Check(const Striping& striping) {
  if (striping.overstripe || !striping.components.empty()) {
    throw UsageError(Format("option {} is for Lustre, and the output is on CephFS",
                            striping.overstripe ? "overstripe" : "components"));
  }
  if (striping.count == -1) throw UsageError("option stripe-count: CephFS needs a number of objects; -1 is for Lustre");
  for (const auto& [name, size] : {std::pair{"stripe-size", striping.size}, {"object-size", striping.objectSize}}) {
    if (size && (*size % kStripeStep != 0 || *size >= 4 * kGiB)) {
      throw UsageError(
          Format("option {}: CephFS needs a multiple of 64 KiB below 4 GiB, not {}", name, FormatSize(*size)));
    }
  }
  if (striping.size && striping.objectSize && *striping.objectSize % *striping.size != 0) {
    throw UsageError(Format("option object-size: CephFS needs a multiple of the stripe size, {}, not {}",
                            FormatSize(*striping.size), FormatSize(*striping.objectSize)));
  }
}

void SetStriping(const Descriptor& file, const Striping& striping) {
  if (!striping.pool.empty()) {
    Set(file, "ceph.file.layout.pool", striping.pool, "the file system has no such data pool");
  }
  if (!striping.count && !striping.size && !striping.objectSize) return;

  // An object holds a whole number of stripe units. One request sets all three, since CephFS checks after each.
  const Striping inherited = Read(file);
  std::uint64_t unit = striping.size.value_or(inherited.size.value_or(kStripeStep));
  const std::uint64_t objectSize = striping.objectSize.value_or(RoundUp(inherited.objectSize.value_or(unit), unit));
  if (objectSize % unit != 0) unit = objectSize;
  Set(file, "ceph.file.layout",
      Format("stripe_unit={} stripe_count={} object_size={}", unit,
             striping.count.value_or(inherited.count.value_or(1)), objectSize),
      "it is not a valid layout");
}

void CopyStriping(const Descriptor& file, const Descriptor& model) {
  if (const Striping wanted = Read(model); wanted != Read(file)) SetStriping(file, wanted);
}

void ReadStriping(const Descriptor& file, Layout& layout) { layout.striping = Read(file); }

std::uint64_t AutoAlignment(const Descriptor& file, const Striping& striping) {
  if (striping.pool.empty()) return kUsualWidth;
  const std::uint64_t width = PoolStripeWidth(ReadAttribute(file, "ceph.cluster_fsid").value_or(""), striping.pool);
  // The pool's stripes start anew in each object, so a width that does not divide the unit fits no offset of the file.
  return width != 0 && striping.size.value_or(0) % width == 0 ? width : kUsualWidth;
}

}  // namespace sheaf::cephfs

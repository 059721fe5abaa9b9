// The numbers and records are those of Lustre's lustre_user.h, whose names the comments give.
#include "sheaf/storage/lustre.hpp"

#include <sys/ioctl.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/attribute.hpp"

namespace sheaf::lustre {
namespace {

constexpr unsigned long kSetStripe = _IOW('f', 154, long);  // LL_IOC_LOV_SETSTRIPE
constexpr std::uint32_t kPlainMagic = 0x0BD10BD0;           // LOV_USER_MAGIC_V1
constexpr std::uint32_t kPoolMagic = 0x0BD30BD0;            // LOV_USER_MAGIC_V3
constexpr std::uint32_t kCompositeMagic = 0x0BD60BD0;       // LOV_USER_MAGIC_COMP_V1
constexpr std::uint32_t kRoundRobin = 1;                    // LOV_PATTERN_RAID0
constexpr std::uint16_t kAnyTarget = 0xffff;                // LOV_OFFSET_DEFAULT
constexpr std::uint32_t kExtension = 0x40;                  // LCME_FL_EXTENSION
constexpr std::uint32_t kMirrorBits = 0x7FFF0000;           // MIRROR_ID_MASK
constexpr std::uint64_t kEndOfFile = ~std::uint64_t{0};     // LUSTRE_EOF
constexpr std::uint64_t kStripeStep = 64 * kKiB;            // LOV_MIN_STRIPE_SIZE

/// lov_user_md_v1. A size or count of 0 asks for the default.
struct Plain {
  std::uint32_t magic;
  std::uint32_t pattern;
  std::array<std::uint64_t, 2> object;
  std::uint32_t stripeSize;
  std::int16_t stripeCount;
  std::uint16_t firstTarget;
};

/// lov_user_md_v3
struct WithPool {
  Plain plain;
  std::array<char, 16> pool;
};

/// lov_comp_md_v1, which its entries follow.
struct Composite {
  std::uint32_t magic;
  std::uint32_t size;
  std::uint32_t generation;
  std::uint16_t flags;
  std::uint16_t entries;
  std::array<char, 16> unused;
};

/// lov_comp_md_entry_v1
struct Entry {
  std::uint32_t id;
  std::uint32_t flags;
  std::uint64_t begin;
  std::uint64_t end;
  std::uint32_t offset;  ///< Of its Plain or WithPool, from the start of the Composite.
  std::array<char, 20> unused;
};

static_assert(sizeof(Plain) == 32 && sizeof(WithPool) == 48 && sizeof(Composite) == 32 && sizeof(Entry) == 48);

template <typename Record>
Record At(ByteView bytes, std::uint64_t offset) {
  if (!Span{.offset = offset, .length = sizeof(Record)}.FitsIn(bytes.size())) throw Error("it is cut short");
  Record record{};
  std::memcpy(&record, &bytes[offset], sizeof(Record));
  return record;
}

Striping ParsePlain(ByteView bytes, std::uint64_t offset) {
  const auto magic = At<std::uint32_t>(bytes, offset);
  if (magic != kPlainMagic && magic != kPoolMagic) return {};
  const auto plain = At<Plain>(bytes, offset);
  Striping striping{.count = plain.stripeCount, .size = plain.stripeSize};
  if (magic == kPoolMagic) {
    const auto pool = At<WithPool>(bytes, offset).pool;
    striping.pool.assign(pool.data(), strnlen(pool.data(), pool.size()));
  }
  return striping;
}

/// Of a mirrored file, the first mirror. An extension is no range of its own: the component before it grows into it.
std::vector<LayoutComponent> ParseComposite(ByteView bytes) {
  std::vector<LayoutComponent> components;
  const std::uint16_t entries = At<Composite>(bytes, 0).entries;
  for (std::uint64_t i = 0; i < entries; ++i) {
    const auto entry = At<Entry>(bytes, sizeof(Composite) + (i * sizeof(Entry)));
    if (((entry.id ^ At<Entry>(bytes, sizeof(Composite)).id) & kMirrorBits) != 0) continue;
    if ((entry.flags & kExtension) == 0) {
      components.push_back({.begin = entry.begin, .striping = ParsePlain(bytes, entry.offset)});
    }
    if (!components.empty()) components.back().end = entry.end == kEndOfFile ? std::nullopt : std::optional(entry.end);
  }
  return components;
}

}  // namespace

void Check(const Striping& striping) {
  if (striping.objectSize) throw UsageError("option object-size is for CephFS, and the output is on Lustre");
  if (const std::uint64_t size = striping.size.value_or(0); size % kStripeStep != 0 || size >= 4 * kGiB) {
    throw UsageError(
        Format("option stripe-size: Lustre needs a multiple of 64 KiB below 4 GiB, not {}", FormatSize(size)));
  }
  if (striping.pool.size() >= sizeof(WithPool::pool)) {
    throw UsageError(
        Format("option pool: '{}' is longer than Lustre's 15 letters; give the name without the "
               "file system's",
               striping.pool));
  }
}

void SetStriping(const Descriptor& file, const Striping& striping) {
  WithPool request{.plain = {.magic = striping.pool.empty() ? kPlainMagic : kPoolMagic,
                             .pattern = kRoundRobin,
                             .stripeSize = static_cast<std::uint32_t>(striping.size.value_or(0)),
                             .stripeCount = static_cast<std::int16_t>(striping.count.value_or(0)),
                             .firstTarget = kAnyTarget}};
  striping.pool.copy(request.pool.data(), request.pool.size() - 1);
  if (ioctl(file.Get(), kSetStripe, &request) == 0) return;
  const int code = errno;
  throw Error(SystemError(Format("Lustre refuses the stripes of '{}'", file.Path()), code).what());
}

void ReadStriping(const Descriptor& file, Layout& layout) {
  const auto bytes = ReadAttribute(file, "lustre.lov");
  if (!bytes) return;
  try {
    if (At<std::uint32_t>(*bytes, 0) != kCompositeMagic) {
      layout.striping = ParsePlain(*bytes, 0);
      return;
    }
    layout.components = ParseComposite(*bytes);
    if (!layout.components.empty()) layout.striping = layout.components.back().striping;
  } catch (const Error& error) {
    throw Error(Format("cannot understand the Lustre layout of '{}': {}", file.Path(), error.what()));
  }
}

}  // namespace sheaf::lustre

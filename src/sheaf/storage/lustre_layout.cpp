// The numbers and records are those of Lustre's lustre_user.h, whose names the comments give.
#include "sheaf/storage/lustre_layout.hpp"

#include <cstring>

namespace sheaf::lustre {
namespace {

constexpr std::uint32_t kPlainMagic = 0x0BD10BD0;        // LOV_USER_MAGIC_V1
constexpr std::uint32_t kPoolMagic = 0x0BD30BD0;         // LOV_USER_MAGIC_V3
constexpr std::uint32_t kTargetListMagic = 0x0BD50BD0;   // LOV_USER_MAGIC_SPECIFIC
constexpr std::uint32_t kCompositeMagic = 0x0BD60BD0;    // LOV_USER_MAGIC_COMP_V1
constexpr std::uint32_t kRoundRobin = 0x1;               // LOV_PATTERN_RAID0
constexpr std::uint32_t kOnMetadataServer = 0x100;       // LOV_PATTERN_MDT
constexpr std::uint32_t kOverstriped = 0x200;            // LOV_PATTERN_OVERSTRIPING
constexpr std::uint32_t kPatternState = 0xffff0000;      // LOV_PATTERN_F_MASK
constexpr std::uint32_t kExtension = 0x40;               // LCME_FL_EXTENSION
constexpr std::uint32_t kStateFlags = 0x11;              // LCME_FL_INIT and LCME_FL_STALE
constexpr std::uint16_t kAnyTarget = 0xffff;             // LOV_OFFSET_DEFAULT
constexpr std::uint64_t kEndOfFile = ~std::uint64_t{0};  // LUSTRE_EOF

/// lov_user_md_v1. A size or count of 0 asks for the default.
struct Plain {
  std::uint32_t magic;
  std::uint32_t pattern;
  std::array<std::uint64_t, 2> object;
  std::uint32_t stripeSize;
  std::int16_t stripeCount;
  std::uint16_t firstTarget;
};

/// What lov_user_md_v3 adds.
using PoolName = std::array<char, kLongestPoolName + 1>;

/// lov_comp_md_v1, which its entries follow.
struct Composite {
  std::uint32_t magic;
  std::uint32_t size;
  std::uint32_t generation;
  std::uint16_t flags;
  std::uint16_t entries;
  std::uint16_t furtherMirrors;
  std::array<char, 14> unused;
};

/// lov_comp_md_entry_v1
struct Entry {
  std::uint32_t id;
  std::uint32_t flags;
  std::uint64_t begin;
  std::uint64_t end;
  std::uint32_t offset;  ///< Of its Plain, from the start of the Composite.
  std::uint32_t size;
  std::uint32_t generation;
  decltype(Part::coding) coding;
};

static_assert(sizeof(Plain) == 32 && sizeof(Composite) == 32 && sizeof(Entry) == 48);

template <typename Record>
Record At(ByteView bytes, std::uint64_t offset) {
  if (!Span{.offset = offset, .length = sizeof(Record)}.FitsIn(bytes.size())) throw Error("it is cut short");
  Record record{};
  std::memcpy(&record, &bytes[offset], sizeof(Record));
  return record;
}

template <typename Record>
Bytes BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(Record)};
}

std::optional<Part> DecodePlain(ByteView bytes, std::uint64_t offset) {
  const auto magic = At<std::uint32_t>(bytes, offset);
  if (magic != kPlainMagic && magic != kPoolMagic && magic != kTargetListMagic) return std::nullopt;
  const auto plain = At<Plain>(bytes, offset);
  Part part{.pattern = plain.pattern & ~(kOverstriped | kPatternState)};
  Striping& striping = part.range.striping;
  striping.overstripe = (plain.pattern & kOverstriped) != 0;
  if (plain.stripeCount != 0) striping.count = plain.stripeCount;
  if ((plain.pattern & kOnMetadataServer) != 0) striping.count = 0;
  if (plain.stripeSize != 0) striping.size = plain.stripeSize;
  if (magic != kPlainMagic) {
    const auto pool = At<PoolName>(bytes, offset + sizeof(Plain));
    striping.pool.assign(pool.data(), strnlen(pool.data(), pool.size()));
  }
  return part;
}

Bytes EncodePlain(const Part& part) {
  const Striping& striping = part.range.striping;
  const Bytes plain = BytesOf(
      Plain{.magic = striping.pool.empty() ? kPlainMagic : kPoolMagic,
            .pattern = (part.pattern == 0 ? kRoundRobin : part.pattern) | (striping.overstripe ? kOverstriped : 0),
            .stripeSize = static_cast<std::uint32_t>(striping.size.value_or(0)),
            .stripeCount = static_cast<std::int16_t>(striping.count.value_or(0)),
            .firstTarget = kAnyTarget});
  PoolName pool{};
  striping.pool.copy(pool.data(), kLongestPoolName);
  return striping.pool.empty() ? plain : plain + BytesOf(pool);
}

}  // namespace

bool Part::IsExtension() const { return (flags & kExtension) != 0; }

std::vector<Mirror> DecodeMirrors(ByteView record) {
  std::vector<Mirror> mirrors;
  if (At<std::uint32_t>(record, 0) != kCompositeMagic) {
    if (const auto part = DecodePlain(record, 0)) mirrors.push_back({*part});
    return mirrors;
  }
  const std::uint16_t entries = At<Composite>(record, 0).entries;
  std::uint64_t reached = kEndOfFile;
  for (std::uint64_t i = 0; i < entries; ++i) {
    const auto entry = At<Entry>(record, sizeof(Composite) + (i * sizeof(Entry)));
    auto part = DecodePlain(record, entry.offset);
    if (!part) continue;
    // A folder's entries have no ids that would name their mirror.
    if (mirrors.empty() || entry.begin < reached) mirrors.emplace_back();
    reached = entry.end;
    part->range.begin = entry.begin;
    if (entry.end != kEndOfFile) part->range.end = entry.end;
    part->flags = entry.flags & ~kStateFlags;
    part->coding = entry.coding;
    mirrors.back().push_back(*part);
  }
  return mirrors;
}

Bytes EncodeRequest(const std::vector<Mirror>& mirrors) {
  std::vector<Part> parts;
  for (const Mirror& mirror : mirrors) parts.insert(parts.end(), mirror.begin(), mirror.end());
  if (parts.size() == 1 && !parts[0].range.end) return EncodePlain(parts[0]);

  const std::size_t start = sizeof(Composite) + (parts.size() * sizeof(Entry));
  Bytes entries;
  Bytes plains;
  for (const Part& part : parts) {
    const Bytes plain = EncodePlain(part);
    entries += BytesOf(Entry{.flags = part.flags,
                             .begin = part.range.begin,
                             .end = part.range.end.value_or(kEndOfFile),
                             .offset = static_cast<std::uint32_t>(start + plains.size()),
                             .size = static_cast<std::uint32_t>(plain.size()),
                             .coding = part.coding});
    plains += plain;
  }
  return BytesOf(Composite{.magic = kCompositeMagic,
                           .size = static_cast<std::uint32_t>(start + plains.size()),
                           .entries = static_cast<std::uint16_t>(parts.size()),
                           .furtherMirrors = static_cast<std::uint16_t>(mirrors.size() - 1)}) +
         entries + plains;
}

}  // namespace sheaf::lustre

#include "sheaf/trees/cursor.hpp"

namespace sheaf::trees {
namespace {

constexpr std::uint32_t kHasByteCount = 0x40000000;
constexpr std::uint32_t kIsClassTag = 0x80000000;
constexpr std::uint32_t kNewClassTag = 0xffffffff;
/// What ROOT adds to a position to make a tag of it.
constexpr std::int64_t kTagShift = 2;

}  // namespace

void Cursor::ThrowPastEnd() { throw Error("a length or an offset points outside its data"); }

void Cursor::ThrowMisfit() { throw Error("its data is not as long as its description says"); }

Cursor Cursor::At(std::size_t position) const {
  Cursor other = *this;
  other.Confine(position, origin_ + all_.size(), moved_);
  return other;
}

Frame Cursor::Open() {
  constexpr std::uint16_t kMemberWise = 0x4000;
  Frame frame;
  if (Left() >= 4 && (LoadBigEndian<std::uint32_t>(&rest_.front()) & kHasByteCount) != 0) {
    const std::size_t count = Get<std::uint32_t>() & ~kHasByteCount;
    if (count > Left()) ThrowPastEnd();
    frame.end = Position() + count;
  }
  const auto version = Get<std::uint16_t>();
  frame.isMemberWise = (version & kMemberWise) != 0;
  frame.version = static_cast<std::int16_t>(version & ~kMemberWise);
  return frame;
}

void Cursor::SkipTo(std::optional<std::size_t> end) {
  if (!end || *end < Position()) ThrowMisfit();
  Take(*end - Position());
}

ByteView Cursor::ClassName() {
  const ByteView name = Take(rest_.find('\0'));
  Take(1);
  return name;
}

Tag Cursor::ReadTag() {
  Tag tag{.position = Position()};
  auto word = Get<std::uint32_t>();
  if ((word & kHasByteCount) != 0 && word != kNewClassTag) {
    tag.end = Position() + (word & ~kHasByteCount);
    word = Get<std::uint32_t>();
  }
  if (word == 0) return tag;
  if (references_ != nullptr && word != kNewClassTag) references_->insert(Position() - sizeof(word));
  const auto target = static_cast<std::size_t>((word & ~kIsClassTag) - kTagShift + moved_);
  if ((word & kIsClassTag) == 0) return {.kind = Tag::Kind::kReference, .position = target};
  tag.kind = Tag::Kind::kObject;
  if (word == kNewClassTag) {
    tag.className = ClassName();
    return tag;
  }
  Cursor earlier = At(target);
  if (earlier.Get<std::uint32_t>() != kNewClassTag) throw Error("an object names no class");
  tag.className = earlier.ClassName();
  return tag;
}

std::uint32_t Cursor::ReadBits() {
  constexpr std::uint32_t kIsReferenced = 1U << 4U;
  const auto bits = Get<std::uint32_t>();
  if ((bits & kIsReferenced) != 0) Take(2);
  return bits;
}

ObjectBits Cursor::ReadObject() {
  Open();
  return {.id = Get<std::uint32_t>(), .bits = ReadBits()};
}

Named ReadNamed(Cursor& in) {
  const Frame frame = in.Open();
  const Named named{.bits = in.ReadObject().bits, .name = in.String(), .title = in.String()};
  in.Close(frame);
  return named;
}

std::size_t ReadListHead(Cursor& in, const Frame& frame, bool isList) {
  if (frame.version > 2) in.ReadObject();
  if (frame.version > 1) in.String();
  const std::size_t count = in.Count();
  if (!isList) in.Take(4);  // The index of the first.
  return count;
}

void SkipListOption(Cursor& in, const Frame& frame) {
  if (frame.version > 4) {
    in.String();
  } else if (frame.version == 4) {
    in.Take(in.Get<std::uint8_t>());
  }
}

}  // namespace sheaf::trees

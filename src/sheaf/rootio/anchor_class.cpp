#include "sheaf/rootio/anchor_class.hpp"

#include <TList.h>
#include <TObjArray.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>

#include <ROOT/RNTuple.hxx>
#include <array>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf::rootio {
namespace {

constexpr std::uint16_t kAnchorVersion = 2;
constexpr std::uint32_t kAnchorChecksum = 0x28E632EC;
constexpr std::array kShortMembers{"fVersionEpoch", "fVersionMajor", "fVersionMinor", "fVersionPatch"};
constexpr std::array kLongMembers{"fSeekHeader",   "fNBytesHeader", "fLenHeader", "fSeekFooter",
                                  "fNBytesFooter", "fLenFooter",    "fMaxKeySize"};

std::string AnchorId() { return Format("{};{};{}", kAnchorClass, kAnchorVersion, kAnchorChecksum); }

Bytes Counted(ByteView body) {
  constexpr std::uint32_t kIsCount = 0x40000000;
  return Encoder().U32(kIsCount | body.size()).Raw(body).Take();
}

Bytes Versioned(Version_t version, ByteView members) { return Counted(Encoder().U16(version).Raw(members).View()); }

Bytes ShortText(ByteView text) { return Encoder().U8(text.size()).Raw(text).Take(); }

/// Naming the class each time makes the bytes mean the same at any place in a key.
Bytes Pointee(ByteView className, ByteView object) {
  constexpr std::uint32_t kNewClass = 0xFFFFFFFF;
  return Counted(Encoder().U32(kNewClass).Raw(className).U8(0).Raw(object).View());
}

/// The members of a TObject, and a name.
Bytes ObjectNamed(ByteView name) { return Encoder().U16(TObject::Class_Version()).U64(0).Raw(ShortText(name)).Take(); }

Bytes Untitled(ByteView name) { return Versioned(TNamed::Class_Version(), ObjectNamed(name) + ShortText("")); }

Bytes NumberMember(ByteView name, int type, std::uint32_t size, ByteView typeName) {
  constexpr std::size_t kArrayShape = 7 * sizeof(std::uint32_t);  // Its length, its rank and five extents.
  Encoder element;
  element.Raw(Untitled(name)).U32(type).U32(size).Raw(Bytes(kArrayShape, '\0')).Raw(ShortText(typeName));
  const Bytes base = Versioned(TStreamerElement::Class_Version(), element.View());
  return Pointee("TStreamerBasicType", Versioned(TStreamerBasicType::Class_Version(), base));
}

Bytes AnchorInfo() {
  Encoder members;
  members.Raw(ObjectNamed("")).U32(kShortMembers.size() + kLongMembers.size()).U32(0);
  for (const char* name : kShortMembers) members.Raw(NumberMember(name, TStreamerInfo::kUShort, 2, "unsigned short"));
  for (const char* name : kLongMembers) members.Raw(NumberMember(name, TStreamerInfo::kULong, 8, "unsigned long"));
  Encoder info;
  info.Raw(Untitled(kAnchorClass)).U32(kAnchorChecksum).U32(kAnchorVersion);
  info.Raw(Pointee("TObjArray", Versioned(TObjArray::Class_Version(), members.View())));
  return Pointee("TStreamerInfo", Versioned(TStreamerInfo::Class_Version(), info.View()));
}

}  // namespace

Bytes StreamAnchor(const EnvelopeLink& header, const EnvelopeLink& footer, std::uint64_t maxKeySize, TypeSet& types) {
  using ROOT::RNTuple;
  types.try_emplace(AnchorId(), AnchorInfo());
  Encoder members;
  members.U16(RNTuple::kVersionEpoch).U16(RNTuple::kVersionMajor);
  members.U16(RNTuple::kVersionMinor).U16(RNTuple::kVersionPatch);
  for (const EnvelopeLink& link : {header, footer})
    members.U64(link.stored.offset).U64(link.stored.length).U64(link.size);
  members.U64(maxKeySize);
  return Encoder().Raw(Versioned(kAnchorVersion, members.View())).U64(Checksum(members.View())).Take();
}

std::optional<Bytes> EncodePlainStreamerInfoKey(const TypeSet& types) {
  if (types.size() > types.count(AnchorId())) return std::nullopt;
  Encoder list;
  list.Raw(ObjectNamed("")).U32(types.size());
  if (!types.empty()) list.Raw(AnchorInfo()).Raw(ShortText(""));
  return Versioned(TList::Class_Version(), list.View());
}

}  // namespace sheaf::rootio

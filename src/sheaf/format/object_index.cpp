#include "sheaf/format/object_index.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/magic_finder.hpp"

namespace sheaf {
namespace {

constexpr ByteView kIndexMagic = "SHEAFOBJ";
constexpr std::uint16_t kIndexVersion = 1;
/// Magic, file UUID, own offset and size.
constexpr std::uint64_t kIndexPrefixSize = 40;

Bytes IndexStart(const Uuid& uuid, std::uint64_t offset) {
  return Encoder().Raw(kIndexMagic).Raw({uuid.data(), uuid.size()}).U64(offset).Take();
}

ObjectIndex DecodeObjectIndex(ByteView body) {
  Decoder in(body);
  if (const std::uint16_t version = in.U16(); version != kIndexVersion) {
    throw NewerFormatError(Format("its object index has format version {}, and this sheaf reads version {}; upgrade it",
                                  version, kIndexVersion));
  }
  ObjectIndex index;
  index.types = DecodeTypesAttachment(in.Blob());
  while (!in.AtEnd()) {
    index.objects.push_back(
        {.path = std::string(in.Blob()), .key = {.offset = in.U64(), .length = in.U64()}, .checksum = in.U64()});
  }
  return index;
}

}  // namespace

Bytes EncodeObjectIndex(const ObjectIndex& index, const Uuid& uuid, std::uint64_t offset) {
  Encoder body;
  body.U16(kIndexVersion).Blob(EncodeTypesAttachment(index.types));
  for (const auto& [path, key, checksum] : index.objects) body.Blob(path).U64(key.offset).U64(key.length).U64(checksum);
  Encoder out;
  out.Raw(IndexStart(uuid, offset)).U64(kIndexPrefixSize + body.View().size() + kChecksumSize).Raw(body.View());
  return out.U64(Checksum(out.View())).Take();
}

std::optional<ObjectIndex> FindObjectIndex(const ByteSource& source, const Uuid& uuid, std::uint64_t from) {
  MagicFinder finder(source, kIndexMagic);
  std::optional<ObjectIndex> last;
  while (const auto offset = finder.Next(from)) {
    from = *offset + kIndexMagic.size();
    if (*offset + kIndexPrefixSize > source.Size()) break;
    const Bytes prefix = source.Read({.offset = *offset, .length = kIndexPrefixSize});
    const Span span{.offset = *offset, .length = Decoder(ByteView(prefix).substr(kIndexPrefixSize - 8)).U64()};
    if (!prefix.starts_with(IndexStart(uuid, *offset)) || span.length < kIndexPrefixSize + kChecksumSize ||
        span.length > kMaxRecordSize || !span.FitsIn(source.Size())) {
      continue;
    }
    const Bytes bytes = source.Read(span);
    const ByteView covered = ByteView(bytes).substr(0, span.length - kChecksumSize);
    if (Decoder(ByteView(bytes).substr(covered.size())).U64() != Checksum(covered)) continue;
    last = DecodeObjectIndex(covered.substr(kIndexPrefixSize));
  }
  return last;
}

}  // namespace sheaf

#include "sheaf/objstore/manifest.hpp"

#include <charconv>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

constexpr ByteView kAnchorMagic = "SHEAFSET";
constexpr std::size_t kAnchorSize = 58;
/// With an edition and a second checksum.
constexpr std::size_t kLongAnchorSize = kAnchorSize + 16;

bool EndsWithItsChecksum(ByteView bytes) {
  const std::size_t body = bytes.size() - kChecksumSize;
  return Decoder(bytes.substr(body)).U64() == Checksum(bytes.substr(0, body));
}

/// Returns nothing if `bytes` are the start of a long anchor.
std::optional<StoreAnchor> DecodeStoreAnchor(ByteView bytes) {
  if (!bytes.starts_with(kAnchorMagic) || !EndsWithItsChecksum(bytes))
    throw DamagedAnchorError("its anchor is damaged");
  Decoder in(bytes.substr(kAnchorMagic.size()));
  const std::uint16_t version = in.U16();
  if (version > kStoreFormatVersion) {
    throw Error(
        Format("it has store format {}, and this sheaf knows {}; use a later sheaf", version, kStoreFormatVersion));
  }
  StoreAnchor anchor{.generation = in.U64(),
                     .fileSize = in.U64(),
                     .skeletonSize = in.U64(),
                     .indexSize = in.U64(),
                     .indexChecksum = in.U64()};
  if (version < 2) return anchor;
  if (bytes.size() == kAnchorSize) return std::nullopt;
  anchor.edition = Decoder(bytes.substr(kAnchorSize)).U64();
  return anchor;
}

}  // namespace

void PutOne(Queue& queue, const std::string& name, ByteView bytes, bool isCached) {
  const Put put{.id = {.name = name}, .values = {{bytes}}, .isCached = isCached};
  queue.Write({&put, 1});
}

std::optional<Bytes> GetOne(Queue& queue, const std::string& name, std::size_t size) {
  Bytes bytes(size, '\0');
  Get get{.id = {.name = name}, .parts = {{.offset = 0, .to = bytes}}};
  queue.Read({&get, 1});
  return get.isMissing ? std::nullopt : std::optional(std::move(bytes));
}

std::optional<StoreAnchor> ReadStoreAnchor(Queue& queue, const std::string& name) {
  // Twice, as a commit may put a short anchor in the place of a long one between two requests.
  for (const std::size_t size : {kAnchorSize, kLongAnchorSize, kAnchorSize, kLongAnchorSize}) {
    const std::optional<Bytes> bytes = GetOne(queue, name, size);
    if (!bytes && size == kAnchorSize) return std::nullopt;
    if (const auto anchor = bytes ? DecodeStoreAnchor(*bytes) : std::nullopt) return anchor;
  }
  throw DamagedAnchorError("its anchor is cut short");
}

void WriteStoreAnchor(Queue& queue, const StoreAnchor& anchor, const std::string& name) {
  const bool isLong = anchor.edition != 0;
  Encoder out;
  out.Raw(kAnchorMagic).U16(isLong ? 2 : 1).U64(anchor.generation).U64(anchor.fileSize);
  out.U64(anchor.skeletonSize).U64(anchor.indexSize).U64(anchor.indexChecksum);
  if (isLong) out.U64(Checksum(out.View())).U64(anchor.edition);
  PutOne(queue, name, out.U64(Checksum(out.View())).View());
}

Bytes EncodeIndex(std::span<const PageBlob> blobs) {
  Encoder out;
  for (const PageBlob& blob : blobs) {
    out.U64(blob.offset).U32(blob.at.writer).U64(blob.at.object).U32(blob.at.dkey).U32(blob.at.akey);
    out.U32(blob.valueSizes.size());
    for (const std::uint32_t size : blob.valueSizes) out.U32(size);
  }
  return out.Take();
}

std::vector<PageBlob> DecodeIndex(ByteView bytes, std::uint64_t generation) {
  std::vector<PageBlob> blobs;
  for (Decoder in(bytes); !in.AtEnd();) {
    PageBlob& blob = blobs.emplace_back();
    blob.offset = in.U64();
    blob.at = {.generation = generation, .writer = in.U32(), .object = in.U64(), .dkey = in.U32(), .akey = in.U32()};
    const std::uint32_t values = in.U32();
    blob.valueSizes.resize(in.Expect(values, sizeof(std::uint32_t)));
    for (std::uint32_t& size : blob.valueSizes) size = in.U32();
  }
  return blobs;
}

std::string GenerationFolder(std::uint64_t generation) { return Format("sheaf.{:016x}/", generation); }

std::optional<std::uint64_t> ParseGenerationFolder(std::string_view folder) {
  const std::size_t size = GenerationFolder(0).size();
  if (folder.size() < size || (folder.size() > size && folder[folder.size() - size - 1] != '/')) return std::nullopt;
  folder.remove_prefix(folder.size() - size);
  std::uint64_t generation = 0;
  std::from_chars(&folder[size - 17], &folder.back(), generation, 16);
  return folder == GenerationFolder(generation) ? std::optional(generation) : std::nullopt;
}

BlobId PageBlobId(const Coordinates& at) {
  // A folder for each writer, so that thousands of ranks do not wait for one.
  return {.name = Format("{}{}/{}.{}.{}", GenerationFolder(at.generation), at.writer, at.object, at.dkey, at.akey),
          .at = at};
}

BlobId MetadataBlobId(const StoreAnchor& anchor, std::uint64_t number) {
  const std::string edition = anchor.edition == 0 ? "" : Format(".{:016x}", anchor.edition);
  return {.name = Format("{}metadata{}.{}", GenerationFolder(anchor.generation), edition, number)};
}

}  // namespace sheaf

#include "sheaf/objstore/manifest.hpp"

#include <charconv>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

constexpr ByteView kAnchorMagic = "SHEAFSET";
constexpr std::size_t kAnchorSize = 58;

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

std::optional<StoreAnchor> ReadStoreAnchor(Queue& queue, const std::string& folder) {
  const std::optional<Bytes> bytes = GetOne(queue, folder + kAnchorName, kAnchorSize);
  if (!bytes) return std::nullopt;
  Decoder in(*bytes);
  const bool hasMagic = in.Raw(kAnchorMagic.size()) == kAnchorMagic;
  const std::uint16_t version = in.U16();
  const StoreAnchor anchor{.generation = in.U64(),
                           .fileSize = in.U64(),
                           .skeletonSize = in.U64(),
                           .indexSize = in.U64(),
                           .indexChecksum = in.U64()};
  if (!hasMagic || in.U64() != Checksum(ByteView(*bytes).substr(0, kAnchorSize - kChecksumSize))) {
    throw DamagedAnchorError("its anchor is damaged");
  }
  if (version > kStoreFormatVersion) {
    throw Error(
        Format("it has store format {}, and this sheaf knows {}; use a later sheaf", version, kStoreFormatVersion));
  }
  return anchor;
}

void WriteStoreAnchor(Queue& queue, const StoreAnchor& anchor) {
  Encoder out;
  out.Raw(kAnchorMagic).U16(kStoreFormatVersion).U64(anchor.generation).U64(anchor.fileSize);
  out.U64(anchor.skeletonSize).U64(anchor.indexSize).U64(anchor.indexChecksum);
  PutOne(queue, kAnchorName, out.U64(Checksum(out.View())).View());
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

BlobId MetadataBlobId(std::uint64_t generation, std::uint64_t number) {
  return {.name = Format("{}metadata.{}", GenerationFolder(generation), number)};
}

}  // namespace sheaf

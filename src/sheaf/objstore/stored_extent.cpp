#include "sheaf/objstore/stored_extent.hpp"

#include <map>
#include <ranges>
#include <regex>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/format/packed_pages.hpp"
#include "sheaf/objstore/manifest.hpp"

namespace sheaf {
namespace {

constexpr ByteView kExtentMagic = "SHEAFEXT";
constexpr std::uint16_t kExtentVersion = 1;

/// The blobs of one extent, by their number.
using ExtentParts = std::map<std::int64_t, ListedBlob>;

/// By rank and number.
std::vector<ExtentParts> ListExtents(Store& store, std::uint64_t generation) {
  static const std::regex kName(R"(/(\d{1,9})/record\.(\d{1,18})\.(\d{1,9})$)");
  std::map<std::pair<std::int64_t, std::int64_t>, ExtentParts> extents;
  const auto isRecord = [](const std::string& name) { return LeafName(name).starts_with("record."); };
  for (const ListedBlob& blob : store.List(GenerationFolder(generation), isRecord)) {
    std::smatch numbers;
    if (!std::regex_search(blob.name, numbers, kName) || blob.size > kMetadataBlobSize) continue;
    extents[{std::stoll(numbers[1]), std::stoll(numbers[2])}][std::stoll(numbers[3])] = blob;
  }
  const auto parts = std::views::values(extents);
  return {parts.begin(), parts.end()};
}

/// What is missing stays zero, and so fails its checksum.
std::vector<Bytes> ReadExtents(Queue& queue, std::span<const ExtentParts> extents) {
  std::vector<Bytes> encoded(extents.size());
  std::vector<Get> gets;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    for (const auto& [number, blob] : extents[i]) encoded[i].append(blob.size, '\0');
    std::span<char> rest = encoded[i];
    for (const auto& [number, blob] : extents[i]) {
      if (blob.size > 0) gets.push_back({.id = {.name = blob.name}, .parts = {{.to = rest.first(blob.size)}}});
      rest = rest.subspan(blob.size);
    }
  }
  queue.Read(gets);
  return encoded;
}

}  // namespace

Bytes EncodeStoredExtent(const Record& record, std::span<const PageBlob> blobs) {
  Encoder out;
  out.Raw(kExtentMagic).U16(kExtentVersion).Blob(EncodeRecord(record)).Blob(EncodeIndex(blobs));
  out.U64(Checksum(out.View()));
  return out.Take();
}

StoredExtent DecodeStoredExtent(ByteView bytes, std::uint64_t generation) {
  Decoder in(bytes);
  const bool hasMagic = in.Raw(kExtentMagic.size()) == kExtentMagic;
  const std::size_t body = bytes.size() - kChecksumSize;
  if (!hasMagic || Decoder(bytes.substr(body)).U64() != Checksum(bytes.substr(0, body))) {
    throw Error("the checksum of a record is wrong");
  }
  if (const std::uint16_t version = in.U16(); version > kExtentVersion) {
    throw NewerFormatError(
        Format("its records are stored in format {}, and this sheaf knows {}; upgrade it", version, kExtentVersion));
  }
  return {.record = DecodeRecord(in.Blob()), .blobs = DecodeIndex(in.Blob(), generation)};
}

std::vector<Put> PutsOfStoredExtent(ByteView encoded, std::uint64_t generation, std::uint32_t rank,
                                    std::uint64_t number) {
  std::vector<Put> puts;
  for (std::size_t offset = 0; offset < encoded.size(); offset += kMetadataBlobSize) {
    puts.push_back(
        {.id = {.name = Format("{}{}/record.{}.{}", GenerationFolder(generation), rank, number, puts.size())},
         .values = {{encoded.substr(offset, kMetadataBlobSize)}}});
  }
  return puts;
}

FoundExtents FindStoredExtents(Store& store, Queue& queue, std::uint64_t generation) {
  constexpr std::size_t kReadTogether = 64;
  const std::vector<ExtentParts> listed = ListExtents(store, generation);
  FoundExtents found;
  for (std::size_t first = 0; first < listed.size(); first += kReadTogether) {
    ThrowIfStopped();
    const auto some = std::span(listed).subspan(first, std::min(kReadTogether, listed.size() - first));
    for (const Bytes& encoded : ReadExtents(queue, some)) {
      try {
        Pack(found.extents.emplace_back(DecodeStoredExtent(encoded, generation)).record);
      } catch (const NewerFormatError&) {
        throw;
      } catch (const Error&) {
        ++found.damaged;
      }
    }
  }
  return found;
}

}  // namespace sheaf

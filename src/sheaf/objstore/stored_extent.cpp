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

/// The blobs of one extent, in their order.
using ExtentParts = std::vector<ListedBlob>;

/// By the writer's rank and number, cut into a run for each of `ranks`.
std::vector<Bytes> ListExtents(Store& store, std::uint64_t generation, std::size_t ranks) {
  static const std::regex kName(R"(/(\d{1,9})/record\.(\d{1,18})\.(\d{1,9})$)");
  std::map<std::pair<std::int64_t, std::int64_t>, std::map<std::int64_t, ListedBlob>> extents;
  const auto isRecord = [](const std::string& name) { return LeafName(name).starts_with("record."); };
  for (const ListedBlob& blob : store.List(GenerationFolder(generation), isRecord)) {
    std::smatch numbers;
    if (!std::regex_search(blob.name, numbers, kName) || blob.size > kMetadataBlobSize) continue;
    extents[{std::stoll(numbers[1]), std::stoll(numbers[2])}][std::stoll(numbers[3])] = blob;
  }
  std::vector<Bytes> runs(ranks);
  std::size_t index = 0;
  for (const auto& parts : std::views::values(extents)) {
    Encoder out;
    out.U64(parts.size());
    for (const ListedBlob& blob : std::views::values(parts)) out.Blob(blob.name).U64(blob.size);
    runs[index++ * ranks / extents.size()] += out.View();
  }
  return runs;
}

/// The next extents of such a run.
std::vector<ExtentParts> TakeSomeExtents(Decoder& run) {
  constexpr std::size_t kReadTogether = 64;
  std::vector<ExtentParts> extents;
  while (!run.AtEnd() && extents.size() < kReadTogether) {
    for (ListedBlob& blob : extents.emplace_back(run.U64()))
      blob = {.name = std::string(run.Blob()), .size = run.U64()};
  }
  return extents;
}

/// What is missing stays zero, and so fails its checksum.
std::vector<Bytes> ReadExtents(Queue& queue, std::span<const ExtentParts> extents) {
  std::vector<Bytes> encoded(extents.size());
  std::vector<Get> gets;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    for (const ListedBlob& blob : extents[i]) encoded[i].append(blob.size, '\0');
    std::span<char> rest = encoded[i];
    for (const ListedBlob& blob : extents[i]) {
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

FoundExtents FindStoredExtents(const Group& group, Store& store, Queue& queue, std::uint64_t generation) {
  std::vector<Bytes> runs;
  group.Together([&] {
    if (group.IsRoot()) runs = ListExtents(store, generation, group.Size());
  });
  const Bytes own = group.Scatter(std::move(runs));
  FoundExtents found;
  group.Together([&] {
    for (Decoder run(own); !run.AtEnd();) {
      ThrowIfStopped();
      for (const Bytes& encoded : ReadExtents(queue, TakeSomeExtents(run))) {
        try {
          Pack(found.extents.emplace_back(DecodeStoredExtent(encoded, generation)).record);
        } catch (const NewerFormatError&) {
          throw;
        } catch (const Error&) {
          ++found.damaged;
        }
      }
    }
  });
  return found;
}

}  // namespace sheaf

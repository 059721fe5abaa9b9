#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/text.hpp"
#include "sheaf/objstore/mapping.hpp"

// What a store holds of a dataset, beside its pages. docs/format.md specifies it.
namespace sheaf {

constexpr const char* kAnchorName = "sheaf.anchor";
constexpr std::uint16_t kStoreFormatVersion = 2;

/// The one blob that says which generation is the dataset.
struct StoreAnchor {
  std::uint64_t generation = 0;
  std::uint64_t fileSize = 0;      ///< Of the ROOT file that the dataset is read as.
  std::uint64_t skeletonSize = 0;  ///< The bytes of that file that are not pages. The index follows them.
  std::uint64_t indexSize = 0;
  std::uint64_t indexChecksum = 0;
  /// 0 for a commit. Each recovery takes a random number, so that its metadata never meet those of anyone else.
  std::uint64_t edition = 0;

  bool operator==(const StoreAnchor&) const = default;
};

/// All of a dataset but its pages.
struct StoreImage {
  StoreAnchor anchor;
  Bytes metadata;  ///< The skeleton, then the index.
};

class DamagedAnchorError : public Error {
 public:
  using Error::Error;
};

/// Throws DamagedAnchorError, or Error for a later format.
std::optional<StoreAnchor> ReadStoreAnchor(Queue& queue, const std::string& name = kAnchorName);
void WriteStoreAnchor(Queue& queue, const StoreAnchor& anchor, const std::string& name = kAnchorName);

/// Indices may be joined.
Bytes EncodeIndex(std::span<const PageBlob> blobs);
std::vector<PageBlob> DecodeIndex(ByteView bytes, std::uint64_t generation);

/// Ends in '/'.
std::string GenerationFolder(std::uint64_t generation);
/// The generation whose folder is the last part of `folder`.
std::optional<std::uint64_t> ParseGenerationFolder(std::string_view folder);
BlobId PageBlobId(const Coordinates& at);

/// Skeleton and index are one stream, cut into blobs of this size.
constexpr std::uint64_t kMetadataBlobSize = 16 * kMiB;
BlobId MetadataBlobId(const StoreAnchor& anchor, std::uint64_t number);

/// Stores a named blob.
void PutOne(Queue& queue, const std::string& name, ByteView bytes, bool isCached = false);
/// The first bytes of a named blob, if it has that many.
std::optional<Bytes> GetOne(Queue& queue, const std::string& name, std::size_t size);

}  // namespace sheaf

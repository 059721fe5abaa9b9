#include "sheaf/objstore/virtual_file.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {
namespace {

/// Metadata up to this size is fetched at open, in one request instead of the ten that a reader would make.
constexpr std::uint64_t kSmallMetadata = 4 * kMiB;

/// Adds a range of a blob to the last request if that is for the same blob.
void Ask(std::vector<Get>& gets, BlobId id, std::span<const std::uint32_t> valueSizes, ReadPart part) {
  if (gets.empty() || gets.back().id.name != id.name) gets.push_back({.id = std::move(id), .valueSizes = valueSizes});
  gets.back().parts.push_back(part);
}

class VirtualFile final : public VectorSource<Origin> {
 public:
  VirtualFile(std::string url, const StoreSettings& settings, bool keepsQueues)
      : url_(std::move(url)),
        store_(OpenStore(url_, settings)),
        queues_([this] { return store_->OpenQueue(); }, keepsQueues) {}

  void OpenDataset() {
    std::optional<StoreAnchor> anchor;
    queues_.Use([&](Queue& queue) { anchor = ReadStoreAnchor(queue); });
    if (!anchor) throw Error("there is no dataset; 'sheaf store list' shows those below a URL");
    anchor_ = *anchor;
    ReadIndex();
  }

  void OpenRemains(StoreImage image) {
    isForRecovery_ = true;
    anchor_ = image.anchor;
    metadata_ = std::move(image.metadata);
    ReadIndex();
  }

  void OpenPages(const StoreAnchor& anchor, ByteView index) {
    isForRecovery_ = true;
    anchor_ = anchor;
    UseIndex(index);
  }

  const std::string& Name() const override { return url_; }
  std::uint64_t Size() const override { return anchor_.fileSize; }
  Stamp GetStamp() const override { return {.text = Edition(), .isExact = true}; }
  Bytes GetVersion() const override { return MakeVersion(Size(), Edition(), "", ""); }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    std::vector<Get> gets;
    for (ReadPart part : parts) {
      Require({.offset = part.offset, .length = part.to.size()});
      // The first blob that ends after the part starts.
      auto place = std::ranges::upper_bound(places_, part.offset, {}, [](const Place& one) { return one.span.End(); });
      while (!part.to.empty()) {
        const bool isPage = part.offset >= place->span.offset;
        const std::uint64_t end = std::min(part.End(), isPage ? place->span.End() : place->span.offset);
        const std::span<char> to = part.to.first(end - part.offset);
        if (isPage) {
          const PageBlob& blob = blobs_[place - places_.begin()];
          Ask(gets, PageBlobId(blob.at), blob.valueSizes, {.offset = part.offset - blob.offset, .to = to});
          ++place;
        } else {
          AskForMetadata(gets, {.offset = part.offset - place->earlierPageBytes, .to = to});
        }
        part = {.offset = end, .to = part.to.subspan(to.size())};
      }
    }
    Fetch(gets);
    return 0;
  }

 private:
  struct Place {
    Span span;
    std::uint64_t earlierPageBytes = 0;
  };

  std::string Edition() const {
    return GenerationFolder(anchor_.generation) + (anchor_.edition == 0 ? "" : std::to_string(anchor_.edition));
  }

  void ReadIndex() {
    const std::uint64_t size = anchor_.skeletonSize + anchor_.indexSize;
    if (metadata_.empty() && size <= kSmallMetadata) metadata_ = ReadMetadata({.offset = 0, .length = size});
    const Bytes index = ReadMetadata({.offset = anchor_.skeletonSize, .length = anchor_.indexSize});
    if (Checksum(index) != anchor_.indexChecksum) throw Error("its index is damaged");
    UseIndex(index);
  }

  void UseIndex(ByteView index) {
    blobs_ = DecodeIndex(index, anchor_.generation);
    std::uint64_t pageBytes = 0;
    for (const PageBlob& blob : blobs_) {
      const Span span{.offset = blob.offset, .length = blob.Size()};
      if (!span.FitsIn(Size()) || (!places_.empty() && span.offset < places_.back().span.End())) {
        throw Error("its index is out of order");
      }
      places_.push_back({.span = span, .earlierPageBytes = pageBytes});
      pageBytes += span.length;
    }
    places_.push_back({.span = {.offset = Size(), .length = 0}, .earlierPageBytes = pageBytes});
    if (pageBytes + anchor_.skeletonSize != Size()) throw Error("its index does not match its anchor");
  }

  /// Grows blob by blob, so that a wrong length meets a missing blob before it sizes an allocation.
  Bytes ReadMetadata(Span span) const {
    Bytes bytes;
    while (bytes.size() < span.length) {
      const std::size_t done = bytes.size();
      bytes.resize(std::min(span.length, done + kMetadataBlobSize));
      std::vector<Get> gets;
      AskForMetadata(gets, {.offset = span.offset + done, .to = std::span(bytes).subspan(done)});
      Fetch(gets);
    }
    return bytes;
  }

  void AskForMetadata(std::vector<Get>& gets, ReadPart part) const {
    if (!metadata_.empty()) {
      metadata_.copy(part.to.data(), part.to.size(), part.offset);
      return;
    }
    while (!part.to.empty()) {
      const std::uint64_t offset = part.offset % kMetadataBlobSize;
      const std::span<char> to = part.to.first(std::min(part.to.size(), kMetadataBlobSize - offset));
      Ask(gets, MetadataBlobId(anchor_, part.offset / kMetadataBlobSize), {}, {.offset = offset, .to = to});
      part = {.offset = part.offset + to.size(), .to = part.to.subspan(to.size())};
    }
  }

  void Fetch(std::span<Get> gets) const {
    if (gets.empty()) return;
    queues_.Use([&](Queue& queue) {
      Transfer([&] { queue.Read(gets); });
      const auto missing = std::ranges::find_if(gets, &Get::isMissing);
      if (missing == gets.end()) return;
      if (isForRecovery_) {
        ZeroMissing(queue, gets);
        return;
      }
      const std::optional<StoreAnchor> now = ReadStoreAnchor(queue);
      if (now != anchor_) {
        throw IoError(Format("'{}' was {} while it was read", url_, now ? "replaced" : "removed"));
      }
      throw Error(Format("the blob '{}' of '{}' is missing or cut short", missing->id.name, url_));
    });
  }

  void ZeroMissing(Queue& queue, std::span<Get> gets) const {
    Transfer([&] {
      if (!IsGenerationIntact(queue, anchor_.generation))
        throw Error(Format("'{}' was removed while it was read", url_));
    });
    for (const Get& get : gets) {
      if (!get.isMissing) continue;
      for (const ReadPart& part : get.parts) std::ranges::fill(part.to, '\0');
    }
  }

  std::string url_;
  std::unique_ptr<Store> store_;
  mutable Pool<Queue> queues_;
  bool isForRecovery_ = false;
  StoreAnchor anchor_;
  Bytes metadata_;  ///< All of it, or nothing.
  std::vector<PageBlob> blobs_;
  std::vector<Place> places_;  ///< Of each blob, and last the end of the file.
};

}  // namespace

std::shared_ptr<const Origin> OpenVirtualFile(const std::string& url, const StoreSettings& settings, bool keepsQueues) {
  const auto file = std::make_shared<VirtualFile>(url, settings, keepsQueues);
  try {
    file->OpenDataset();
  } catch (const Error& error) {
    throw Error(Format("cannot read '{}': {}", url, error.what()));
  }
  return file;
}

std::shared_ptr<const Origin> OpenRemains(const std::string& url, const StoreSettings& settings, StoreImage image) {
  const auto file = std::make_shared<VirtualFile>(url, settings, true);
  file->OpenRemains(std::move(image));
  return file;
}

std::shared_ptr<const Origin> OpenStoredPages(const std::string& url, const StoreSettings& settings,
                                              const StoreAnchor& anchor, ByteView index) {
  const auto file = std::make_shared<VirtualFile>(url, settings, true);
  file->OpenPages(anchor, index);
  return file;
}

}  // namespace sheaf

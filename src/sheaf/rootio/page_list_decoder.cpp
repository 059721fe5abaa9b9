#include "sheaf/rootio/page_list_decoder.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleSerialize.hxx>
#include <algorithm>
#include <limits>
#include <utility>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/running_checksum.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RNTupleSerializer;

/// Goes through an envelope's contents.
class EnvelopeWindow {
 public:
  EnvelopeWindow(ByteView stored, std::uint64_t size) : stored_(stored) {
    CheckUnzippedSize(stored, size);
    if (size < kChecksumSize) throw Error("a page list is too short");
    left_ = size - kChecksumSize;
    if (stored.size() == size) window_ = std::exchange(stored_, {});
  }

  /// Up to the checksum.
  std::uint64_t Left() const { return left_; }

  /// Valid until the next call.
  ByteView Peek(std::uint64_t size) {
    if (size > left_) throw Error("a frame of a page list is too short");
    return Show(size);
  }

  ByteView Take(std::uint64_t size) {
    const ByteView bytes = Peek(size);
    checksum_.Add(bytes);
    window_.remove_prefix(size);
    left_ -= size;
    return bytes;
  }

  ByteView TakeFrame() {
    const std::uint64_t size = LoadLittleEndian(&Peek(8).front());  // Negative for a list.
    return Take(static_cast<std::int64_t>(size) < 0 ? 0 - size : size);
  }

  /// Takes what is left.
  bool HasRightChecksum() {
    while (left_ > 0) Take(std::clamp<std::uint64_t>(window_.size(), 1, left_));
    return LoadLittleEndian(&Show(kChecksumSize).front()) == checksum_.Get();
  }

 private:
  ByteView Show(std::uint64_t size) {
    while (window_.size() < size) {
      if (stored_.empty()) throw Error("a page list is too short");
      // A block starts with three bytes that name the algorithm, then its two sizes, three bytes each.
      const std::uint64_t sizes = LoadLittleEndian(&stored_[1]) >> 16U;
      const ByteView block = stored_.substr(0, 9 + (sizes & 0xFFFFFFU));
      const Bytes rest(std::exchange(window_, {}));
      const std::span<char> memory = memory_.Reserve(rest.size() + (sizes >> 24U));
      rest.copy(memory.data(), rest.size());
      Unzip(block, memory.subspan(rest.size()));
      stored_.remove_prefix(block.size());
      window_ = {memory.data(), memory.size()};
    }
    return window_.substr(0, size);
  }

  ByteView stored_;  ///< The blocks that are still compressed.
  ByteView window_;
  std::uint64_t left_ = 0;
  Buffer memory_;
  RunningChecksum checksum_;
};

/// What is left of a frame that holds a list.
class ListFrame {
 public:
  explicit ListFrame(ByteView bytes) : rest_(bytes) {}

  std::uint32_t Items() const { return items_; }

  /// Lets one of ROOT's deserializers read `value`.
  template <typename Value>
  Value Take(ROOT::RResult<std::uint32_t> (*deserialize)(const void*, std::uint64_t, Value&)) {
    Value value;
    Cut(deserialize(rest_.data(), rest_.size(), value).Unwrap());
    return value;
  }

  template <typename Integer>
  Integer TakeInteger(std::uint32_t (*deserialize)(const void*, Integer&)) {
    Integer value = 0;
    deserialize(&Cut(sizeof(Integer)).front(), value);
    return value;
  }

  ListFrame TakeList() {
    std::uint64_t size = 0;
    std::uint32_t items = 0;
    const std::size_t start =
        RNTupleSerializer::DeserializeFrameHeader(rest_.data(), rest_.size(), size, items).Unwrap();
    ListFrame list(Cut(size));
    list.Cut(start);
    list.items_ = items;
    return list;
  }

 private:
  ByteView Cut(std::uint64_t size) {
    if (size > rest_.size()) throw Error("a frame of a page list is too short");
    const ByteView bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  ByteView rest_;
  std::uint32_t items_ = 0;
};

DecodedPageList::Range DecodeRange(ListFrame frame, std::vector<DecodedPageList::ListedPage>& pages) {
  for (std::uint32_t page = 0; page < frame.Items(); ++page) {
    const std::int32_t elements = frame.TakeInteger(RNTupleSerializer::DeserializeInt32);
    const ROOT::RNTupleLocator locator = frame.Take(RNTupleSerializer::DeserializeLocator);
    const std::uint64_t size = locator.GetNBytesOnStorage();
    if (locator.GetType() != ROOT::RNTupleLocator::kTypeFile) throw Error("a page is not stored in this file");
    if (size == 0 && elements != 0) throw Error("a page has values and no bytes");
    if (size > std::numeric_limits<std::uint32_t>::max()) throw Error("a page takes more than 4 GiB");
    pages.push_back({locator.GetPosition<std::uint64_t>(), static_cast<std::uint32_t>(size), elements});
  }
  const std::int64_t firstElement = frame.TakeInteger(RNTupleSerializer::DeserializeInt64);
  if (firstElement >= 0) return {firstElement, frame.TakeInteger(RNTupleSerializer::DeserializeUInt32)};
  if (frame.Items() > 0) throw Error("a suppressed column has pages");
  return {.firstElement = DecodedPageList::Range::kSuppressed};
}

DecodedPageList DecodeContents(EnvelopeWindow& in, const ROOT::RNTupleDescriptor& outline,
                               std::span<const std::uint64_t> columns) {
  const std::uint64_t typeAndSize = ((in.Left() + kChecksumSize) << 16U) | RNTupleSerializer::kEnvelopeTypePageList;
  if (LoadLittleEndian(&in.Take(8).front()) != typeAndSize)
    throw Error("an envelope is not the page list that it should be");
  if (LoadLittleEndian(&in.Take(8).front()) != outline.GetOnDiskHeaderXxHash3()) {
    throw Error("a page list belongs to another header");
  }

  DecodedPageList list;
  for (ListFrame summaries = ListFrame(in.TakeFrame()).TakeList(); list.clusters.size() < summaries.Items();) {
    const auto summary = summaries.Take(RNTupleSerializer::DeserializeClusterSummary);
    list.clusters.push_back({.firstEntry = summary.fFirstEntry, .entries = summary.fNEntries});
  }
  constexpr std::size_t kListHeaderSize = 12;
  std::uint64_t size = 0;
  std::uint32_t clusters = 0;
  const std::uint64_t left = in.Left();
  in.Take(RNTupleSerializer::DeserializeFrameHeader(in.Peek(kListHeaderSize).data(), left, size, clusters).Unwrap());
  if (clusters != list.clusters.size()) {
    throw Error(Format("a page list has the pages of {} of its {} clusters", clusters, list.clusters.size()));
  }
  constexpr std::size_t kShortestRange = 20;
  list.ranges.reserve(std::min(list.clusters.size() * columns.size(), size / kShortestRange));
  list.pages.reserve(list.ranges.capacity());
  for (const DecodedPageList::Cluster& cluster : list.clusters) {
    ListFrame listed = ListFrame(in.TakeFrame()).TakeList();
    if (left - in.Left() > size) throw Error("a frame of a page list is too short");
    if (listed.Items() > outline.GetNPhysicalColumns()) {
      throw Error(Format("the cluster that starts at entry {} has more columns than the schema", cluster.firstEntry));
    }
    std::uint64_t next = 0;
    for (const std::uint64_t column : columns) {
      DecodedPageList::Range range;
      if (column < listed.Items()) {
        while (next++ < column) listed.TakeList();
        range = DecodeRange(listed.TakeList(), list.pages);
      }
      range.pagesEnd = list.pages.size();
      list.ranges.push_back(range);
    }
  }
  return list;
}

}  // namespace

std::shared_ptr<const ROOT::RNTupleDescriptor> DecodeOutline(const Anchor& anchor, ByteView header, ByteView footer) {
  ROOT::Internal::RNTupleDescriptorBuilder builder;
  builder.SetVersion(anchor.version[0], anchor.version[1], anchor.version[2], anchor.version[3]);
  RNTupleSerializer::DeserializeHeader(header.data(), header.size(), builder).ThrowOnError();
  RNTupleSerializer::DeserializeFooter(footer.data(), footer.size(), builder).ThrowOnError();
  return std::make_shared<ROOT::RNTupleDescriptor>(builder.MoveDescriptor());
}

DecodedPageList DecodePageList(ByteView stored, const EnvelopeLink& link, const ROOT::RNTupleDescriptor& outline,
                               std::span<const std::uint64_t> columns) {
  EnvelopeWindow in(stored, link.size);
  const auto requireChecksum = [&] {
    if (!in.HasRightChecksum())
      throw Error(Format("the checksum of the envelope at offset {} is wrong", link.stored.offset));
  };
  DecodedPageList list;
  try {
    list = DecodeContents(in, outline, columns);
  } catch (const std::exception& error) {
    requireChecksum();
    throw Error(Describe(error));
  }
  requireChecksum();
  return list;
}

}  // namespace sheaf::rootio

#include "sheaf/rootio/page_list_decoder.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleSerialize.hxx>
#include <limits>

#include "sheaf/base/format.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RNTupleSerializer;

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
    deserialize(Cut(sizeof(Integer)).data(), value);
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

}  // namespace

std::shared_ptr<const ROOT::RNTupleDescriptor> DecodeOutline(const Anchor& anchor, ByteView header, ByteView footer) {
  ROOT::Internal::RNTupleDescriptorBuilder builder;
  builder.SetVersion(anchor.version[0], anchor.version[1], anchor.version[2], anchor.version[3]);
  RNTupleSerializer::DeserializeHeader(header.data(), header.size(), builder).ThrowOnError();
  RNTupleSerializer::DeserializeFooter(footer.data(), footer.size(), builder).ThrowOnError();
  return std::make_shared<ROOT::RNTupleDescriptor>(builder.MoveDescriptor());
}

DecodedPageList DecodePageList(ByteView envelope, const ROOT::RNTupleDescriptor& outline,
                               std::span<const std::uint64_t> columns) {
  constexpr std::uint16_t kType = RNTupleSerializer::kEnvelopeTypePageList;
  ListFrame in(
      envelope.substr(RNTupleSerializer::DeserializeEnvelope(envelope.data(), envelope.size(), kType).Unwrap()));
  if (in.TakeInteger(RNTupleSerializer::DeserializeUInt64) != outline.GetOnDiskHeaderXxHash3()) {
    throw Error("a page list belongs to another header");
  }

  DecodedPageList list;
  for (ListFrame summaries = in.TakeList(); list.clusters.size() < summaries.Items();) {
    const auto summary = summaries.Take(RNTupleSerializer::DeserializeClusterSummary);
    list.clusters.push_back({.firstEntry = summary.fFirstEntry, .entries = summary.fNEntries});
  }
  ListFrame clusters = in.TakeList();
  if (clusters.Items() != list.clusters.size()) {
    throw Error(Format("a page list has the pages of {} of its {} clusters", clusters.Items(), list.clusters.size()));
  }
  constexpr std::size_t kShortestRange = 20;
  list.ranges.reserve(std::min(list.clusters.size() * columns.size(), envelope.size() / kShortestRange));
  list.pages.reserve(list.ranges.capacity());
  for (const DecodedPageList::Cluster& cluster : list.clusters) {
    ListFrame listed = clusters.TakeList();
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

}  // namespace sheaf::rootio

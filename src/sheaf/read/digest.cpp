// A number's hash is its 64-bit word. A collection, array, record or variant folds the hashes of its parts, in order.
#include "sheaf/read/digest.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <numeric>

#include "sheaf/base/text.hpp"
#include "sheaf/read/fold.hpp"
#include "sheaf/rootio/column_decoder.hpp"

namespace sheaf {
namespace {

using Words = std::span<std::uint64_t>;

/// Values are hashed this many at a time, which keeps them in the cache.
constexpr std::size_t kBatch = 1024;
/// The items of as many collections as have at most this many are hashed together.
constexpr std::size_t kItemBatch = 2048;
/// Fields are hashed side by side, each with a page unzipped, until they have this many bytes or columns.
constexpr std::uint64_t kRunBytes = 256 * kKiB;
constexpr std::size_t kRunColumns = 32;
/// Between such runs each entry's hash is kept. A cluster with more entries than this is one run.
constexpr std::uint64_t kMostKeptHashes = 2 * kMiB;

/// Numbers the physical columns in the order in which fields ask for them.
struct ColumnSlots {
  std::size_t Of(std::uint64_t column) {
    const std::size_t slot = slots.try_emplace(column, slots.size()).first->second;
    readers.resize(slots.size());
    ++readers[slot];
    return slot;
  }

  std::map<std::uint64_t, std::size_t> slots;
  std::vector<std::size_t> readers;  ///< By slot. A projected field reads the columns of another.
};

}  // namespace

/// Memory that the fields use in turn, so that it stays in the processor's cache however many they are.
struct Digester::Workspace {
  struct PageMemory {
    Buffer unzipped;
    Buffer unpacked;
    std::shared_ptr<const void> fetched;  ///< Of a page that is read where it is.
  };

  /// Until the next run begins.
  PageMemory& Borrow() { return lent++ < pages.size() ? pages[lent - 1] : pages.emplace_back(); }
  /// For the parts of a field at this depth.
  Words PartsAt(std::size_t depth) {
    while (parts.size() <= depth) parts.emplace_back(kItemBatch + kFoldSlack);
    return parts[depth];
  }

  std::deque<PageMemory> pages;
  std::size_t lent = 0;
  std::vector<std::vector<std::uint64_t>> parts;
  Buffer hashes;
  std::vector<std::size_t> readers;  ///< By slot.
  std::function<void()> fetch;
};

/// Reads one column of a field from start to end, from whichever representation the cluster uses.
class Digester::Cursor {
 public:
  Cursor(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field, std::uint32_t index,
         ColumnSlots& slots) {
    for (const auto& column : schema.GetColumnIterable(field)) {
      if (column.GetIndex() == index) representations_.emplace_back(slots.Of(column.GetPhysicalId()), column);
    }
  }

  void Start(std::span<const StoredColumn> cluster, Workspace& workspace) {
    pages_ = {};
    reader_ = &representations_.at(0).second;
    for (auto& [slot, reader] : representations_) {
      if (cluster[slot].suppressed) continue;
      pages_ = cluster[slot].pages;
      reader_ = &reader;
      isAlone_ = workspace.readers[slot] == 1;
    }
    fetch_ = &workspace.fetch;
    memory_ = &workspace.Borrow();
    reader_->Start({}, 0, memory_->unpacked);
  }

  void Next(Words to) {
    while (!to.empty()) {
      if (reader_->Left() == 0) LoadPage();
      const std::size_t count = std::min(to.size() / reader_->WordsPerElement(), reader_->Left());
      reader_->Next(count, to.data());
      to = to.subspan(count * reader_->WordsPerElement());
    }
  }

 private:
  void LoadPage() {
    if (pages_.empty()) throw Error("a column has fewer values than its cluster needs");
    const StoredPage& page = pages_.front();
    pages_ = pages_.subspan(1);
    memory_->fetched.reset();
    while (*fetch_ && !page.memory) (*fetch_)();
    const ByteView packed = page.Unzip(memory_->unzipped);
    reader_->Start(packed, page.elements, memory_->unpacked);
    if (!isAlone_) return;
    if (packed.data() == page.bytes.data()) memory_->fetched = page.memory;
    page.memory.reset();
  }

  std::vector<std::pair<std::size_t, rootio::ElementReader>> representations_;
  rootio::ElementReader* reader_ = nullptr;
  std::span<const StoredPage> pages_;
  bool isAlone_ = false;  ///< No other cursor reads them.
  const std::function<void()>* fetch_ = nullptr;
  Workspace::PageMemory* memory_ = nullptr;
};

/// Yields the hashes of a field's values, in order.
class Digester::Node {
 public:
  Node(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field, ColumnSlots& slots)
      : repetitions_(field.GetNRepetitions()) {
    for (std::uint32_t index = 0; index < field.GetColumnCardinality(); ++index) {
      cursors_.emplace_back(schema, field, index, slots);
    }
    for (const auto& child : schema.GetFieldIterable(field)) children_.emplace_back(schema, child, slots);
    kind_ = Classify(schema, field);
  }

  void Start(std::span<const StoredColumn> cluster, Workspace& workspace, std::size_t depth) {
    lastOffset_ = 0;
    parts_ = workspace.PartsAt(depth);
    for (Cursor& cursor : cursors_) cursor.Start(cluster, workspace);
    for (Node& child : children_) child.Start(cluster, workspace, depth + 1);
  }

  /// At most kBatch at a time.
  void Next(Words hashes) {
    switch (kind_) {
      case Kind::kNumber: cursors_.front().Next(hashes); break;
      case Kind::kSize: NextSizes(hashes); break;
      case Kind::kWrapper: children_.front().Next(hashes); break;
      case Kind::kRecord: NextRecords(hashes); break;
      case Kind::kVariant: NextVariants(hashes); break;
      case Kind::kArray:
        std::ranges::fill(hashes, repetitions_);
        FoldItems(hashes);
        break;
      case Kind::kCollection:
        NextSizes(hashes);
        FoldItems(hashes);
        break;
    }
  }

 private:
  enum class Kind : std::uint8_t { kNumber, kSize, kWrapper, kRecord, kVariant, kArray, kCollection };

  Kind Classify(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field) const {
    using Type = ROOT::ENTupleColumnType;
    if (cursors_.empty() && (children_.size() != 1 || field.GetStructure() == ROOT::ENTupleStructure::kRecord)) {
      return Kind::kRecord;
    }
    if (repetitions_ > 0) return Kind::kArray;
    if (cursors_.empty()) return Kind::kWrapper;  // An enum or an atomic.
    const Type type = schema.GetColumnDescriptor(field.GetLogicalColumnIds().front()).GetType();
    if (type == Type::kSwitch) return Kind::kVariant;
    constexpr std::array kOffsets{Type::kIndex32, Type::kIndex64, Type::kSplitIndex32, Type::kSplitIndex64};
    if (std::ranges::count(kOffsets, type) == 0) return Kind::kNumber;
    return cursors_.size() == 1 && children_.empty() ? Kind::kSize : Kind::kCollection;
  }

  void NextSizes(Words sizes) {
    const Words ends = parts_.first(sizes.size() + 1);
    ends.front() = lastOffset_;
    cursors_.front().Next(ends.subspan(1));
    std::uint64_t all = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) all |= sizes[i] = ends[i + 1] - ends[i];
    if (static_cast<std::int64_t>(all) < 0) throw Error("the offsets of a collection go backwards");
    lastOffset_ = ends.back();
  }

  /// Of the subfield, or else of the last column.
  Words NextItems(std::size_t count) {
    for (std::size_t done = 0; done < count; done += kBatch) {
      const Words items = parts_.subspan(done, std::min(kBatch, count - done));
      children_.empty() ? cursors_.back().Next(items) : children_.front().Next(items);
    }
    return parts_.first(count);
  }

  /// Replaces each size by the hash of that many items.
  void FoldItems(Words sizes) {
    while (!sizes.empty()) {
      std::size_t count = 0;
      std::uint64_t room = kItemBatch;
      for (; count < sizes.size() && sizes[count] <= room; ++count) room -= sizes[count];
      if (count > 0) {
        FastestFolding().collections(sizes.first(count), NextItems(kItemBatch - room).data());
      } else {
        sizes.front() = FoldLong(sizes.front());
      }
      sizes = sizes.subspan(std::max<std::size_t>(count, 1));
    }
  }

  std::uint64_t FoldLong(std::uint64_t size) {
    std::uint64_t hash = Fold(kFoldSeed, size);
    while (size > 0) {
      const Words items = NextItems(std::min<std::uint64_t>(size, kItemBatch));
      hash = std::accumulate(items.begin(), items.end(), hash, Fold);
      size -= items.size();
    }
    return hash;
  }

  void NextRecords(Words hashes) {
    std::ranges::fill(hashes, kFoldSeed);
    for (Node& member : children_) {
      member.Next(parts_.first(hashes.size()));
      FastestFolding().each(hashes, parts_.data());
    }
  }

  void NextVariants(Words hashes) {
    for (std::uint64_t& hash : hashes) {
      std::array<std::uint64_t, 2> indexAndTag{};
      cursors_.front().Next(indexAndTag);
      const std::uint64_t tag = indexAndTag[1];  // 0 is a variant without a value.
      if (tag > children_.size()) throw Error("a variant holds an alternative that it does not have");
      hash = 0;
      if (tag > 0) children_[tag - 1].Next({&hash, 1});
      hash = Fold(Fold(kFoldSeed, tag), hash);
    }
  }

  Kind kind_ = Kind::kNumber;
  std::uint64_t repetitions_;
  std::vector<Cursor> cursors_;
  std::vector<Node> children_;
  std::uint64_t lastOffset_ = 0;
  Words parts_;
};

Digester::Digester(const ROOT::RNTupleDescriptor& schema, std::vector<std::string> fields)
    : workspace_(std::make_unique<Workspace>()) {
  std::map<std::string, const ROOT::RFieldDescriptor*> byName;
  for (const auto& field : schema.GetTopLevelFields()) byName.emplace(field.GetFieldName(), &field);
  std::ranges::sort(fields);
  ColumnSlots slots;
  for (const std::string& name : fields) {
    auto node = std::make_unique<Node>(schema, *byName.at(name), slots);
    fields_.push_back({.node = std::move(node), .endSlot = slots.slots.size()});
  }
  workspace_->readers = slots.readers;
  columns_.resize(slots.slots.size());
  for (const auto& [column, slot] : slots.slots) columns_[slot] = column;
}

Digester::~Digester() = default;

std::size_t Digester::EndOfRun(std::size_t first, std::span<const StoredColumn> cluster, std::uint64_t entries) const {
  if (entries > kMostKeptHashes) return fields_.size();
  const std::size_t firstSlot = first == 0 ? 0 : fields_[first - 1].endSlot;
  std::size_t slot = firstSlot;
  std::size_t end = first;
  for (std::uint64_t bytes = 0; end < fields_.size() && bytes < kRunBytes && slot - firstSlot < kRunColumns; ++end) {
    for (; slot < fields_[end].endSlot; ++slot) {
      for (const StoredPage& page : cluster[slot].pages) bytes += page.packedSize;
    }
  }
  return end;
}

std::vector<std::size_t> Digester::FindRuns(const StoredCluster& cluster) const {
  std::vector<std::size_t> ends;
  for (std::size_t field = 0; field < fields_.size();) {
    field = EndOfRun(field, cluster.columns, cluster.entries);
    ends.push_back(fields_[field - 1].endSlot);
  }
  return ends;
}

std::uint64_t Digester::Digest(std::span<const StoredColumn> cluster, std::uint64_t entries,
                               const std::function<void()>& fetch) {
  workspace_->fetch = fetch;
  std::uint64_t digest = entries * Fold(kFoldSeed, kFoldSeed);  // If there is no field.
  for (std::size_t end = 0; end < fields_.size();) {
    const std::size_t first = std::exchange(end, EndOfRun(end, cluster, entries));
    digest = FoldFields(first, end, cluster, entries);
    for (Workspace::PageMemory& memory : workspace_->pages) memory.fetched.reset();
  }
  return digest;
}

std::uint64_t Digester::FoldFields(std::size_t first, std::size_t end, std::span<const StoredColumn> cluster,
                                   std::uint64_t entries) {
  const std::span<const Field> fields = std::span(fields_).subspan(first, end - first);
  const bool areFirst = first == 0;
  const bool areLast = end == fields_.size();
  const bool keepsHashes = !areFirst || !areLast;
  const std::size_t size = (keepsHashes ? entries : kBatch) * sizeof(std::uint64_t);
  auto* memory = reinterpret_cast<std::uint64_t*>(workspace_->hashes.Reserve(size).data());
  workspace_->lent = 0;
  for (const Field& field : fields) field.node->Start(cluster, *workspace_, 1);

  std::uint64_t digest = 0;
  for (std::uint64_t done = 0; done < entries; done += kBatch) {
    const Words hashes(memory + (keepsHashes ? done : 0), std::min<std::uint64_t>(kBatch, entries - done));
    const Words values = workspace_->PartsAt(0).first(hashes.size());
    if (areFirst) std::ranges::fill(hashes, kFoldSeed);
    for (const Field& field : fields) {
      field.node->Next(values);
      FastestFolding().each(hashes, values.data());
    }
    if (!areLast) continue;
    std::ranges::fill(values, kFoldSeed);
    FastestFolding().each(hashes, values.data());
    digest = std::accumulate(hashes.begin(), hashes.end(), digest);
  }
  return digest;
}

}  // namespace sheaf

// A number's hash is its 64-bit word. A collection, array, record or variant folds the hashes of its parts, in order.
// Results are compared between releases and stored in records, so the function must not change.
#include "sheaf/read/digest.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <numeric>

#include "sheaf/base/text.hpp"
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
constexpr std::uint64_t kSeed = 0x736865616600ULL;

constexpr std::uint64_t Fold(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t mixed = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15ULL;
  return mixed ^ (mixed >> 29U);
}

/// Replaces each size by the hash of that many of `items`. A loop for each collection would end where the processor
/// does not expect it. So each round takes one item of every collection that has any left, without a branch.
void FoldCollections(Words sizes, std::span<const std::uint64_t> items) {
  // An unfinished collection is a word of three numbers: its place, its next item, and how many it has left.
  constexpr std::uint64_t kMask = 0xffff;
  std::array<std::uint64_t, kBatch> open;  // NOLINT(*-member-init): it is written before it is read.
  std::size_t count = 0;
  for (std::uint64_t i = 0, next = 0; i < sizes.size(); ++i) {
    const std::uint64_t size = sizes[i];
    sizes[i] = Fold(kSeed, size);
    open[count] = (i << 32U) | (next << 16U) | size;
    count += static_cast<std::size_t>(size > 0);
    next += size;
  }
  while (count > 1) {
    std::size_t kept = 0;
    for (const std::uint64_t state : std::span(open).first(count)) {
      std::uint64_t& hash = sizes[state >> 32U];
      hash = Fold(hash, items[(state >> 16U) & kMask]);
      open[kept] = state + kMask;  // One item further, and one fewer left.
      kept += static_cast<std::size_t>((state & kMask) > 1);
    }
    count = kept;
  }
  if (count == 0) return;
  const auto rest = items.subspan((open[0] >> 16U) & kMask, open[0] & kMask);
  std::uint64_t& hash = sizes[open[0] >> 32U];
  hash = std::accumulate(rest.begin(), rest.end(), hash, Fold);
}

void FoldEach(Words hashes, const std::uint64_t* words) {
  for (std::size_t i = 0; i < hashes.size(); ++i) hashes[i] = Fold(hashes[i], words[i]);
}

/// Numbers the physical columns in the order in which fields ask for them.
struct ColumnSlots {
  std::size_t Of(std::uint64_t column) {
    const std::size_t slot = slots.try_emplace(column, slots.size()).first->second;
    lowest = std::min(lowest, slot);
    return slot;
  }

  std::map<std::uint64_t, std::size_t> slots;
  std::size_t lowest = 0;  ///< That was asked for.
};

}  // namespace

/// Memory that the fields use in turn, so that it stays in the processor's cache however many they are.
struct Digester::Workspace {
  struct PageMemory {
    Buffer unzipped;
    Buffer unpacked;
  };

  /// Until the next run begins.
  PageMemory& Borrow() { return lent++ < pages.size() ? pages[lent - 1] : pages.emplace_back(); }
  /// For the parts of a field at this depth.
  Words PartsAt(std::size_t depth) {
    while (parts.size() <= depth) parts.emplace_back(kItemBatch);
    return parts[depth];
  }

  std::deque<PageMemory> pages;
  std::size_t lent = 0;
  std::vector<std::vector<std::uint64_t>> parts;
  Buffer hashes;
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
    }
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
    reader_->Start(page.Unzip(memory_->unzipped), page.elements, memory_->unpacked);
  }

  std::vector<std::pair<std::size_t, rootio::ElementReader>> representations_;
  rootio::ElementReader* reader_ = nullptr;
  std::span<const StoredPage> pages_;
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
        FoldCollections(sizes.first(count), NextItems(kItemBatch - room));
      } else {
        sizes.front() = FoldLong(sizes.front());
      }
      sizes = sizes.subspan(std::max<std::size_t>(count, 1));
    }
  }

  std::uint64_t FoldLong(std::uint64_t size) {
    std::uint64_t hash = Fold(kSeed, size);
    while (size > 0) {
      const Words items = NextItems(std::min<std::uint64_t>(size, kItemBatch));
      hash = std::accumulate(items.begin(), items.end(), hash, Fold);
      size -= items.size();
    }
    return hash;
  }

  void NextRecords(Words hashes) {
    std::ranges::fill(hashes, kSeed);
    for (Node& member : children_) {
      member.Next(parts_.first(hashes.size()));
      FoldEach(hashes, parts_.data());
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
      hash = Fold(Fold(kSeed, tag), hash);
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
    const std::size_t first = slots.lowest = slots.slots.size();
    auto node = std::make_unique<Node>(schema, *byName.at(name), slots);
    fields_.push_back({.node = std::move(node), .endSlot = slots.slots.size()});
    mayCut_.resize(slots.slots.size() + 1);
    // A projected field goes back to the columns of another.
    for (std::size_t slot = slots.lowest + 1; slot <= first; ++slot) mayCut_[slot] = false;
    mayCut_.back() = true;
  }
  columns_.resize(slots.slots.size());
  for (const auto& [column, slot] : slots.slots) columns_[slot] = column;
}

Digester::~Digester() = default;

bool Digester::MayCut(std::uint64_t entries, std::size_t slot) const {
  return entries <= kMostKeptHashes && mayCut_[slot];
}

std::uint64_t Digester::Digest(std::span<const StoredColumn> cluster, std::uint64_t entries) {
  Restart();
  return DigestUpTo(columns_.size(), cluster, entries);
}

std::uint64_t Digester::DigestUpTo(std::size_t endSlot, std::span<const StoredColumn> cluster, std::uint64_t entries) {
  std::uint64_t digest = fields_.empty() ? entries * Fold(kSeed, kSeed) : 0;
  const auto hasCome = [&](std::size_t field) { return field < fields_.size() && fields_[field].endSlot <= endSlot; };
  while (hasCome(done_)) {
    const std::size_t firstSlot = done_ == 0 ? 0 : fields_[done_ - 1].endSlot;
    std::size_t end = done_;
    std::size_t slot = firstSlot;
    std::uint64_t bytes = 0;
    while (hasCome(end) && (entries > kMostKeptHashes || (bytes < kRunBytes && slot - firstSlot < kRunColumns))) {
      for (; slot < fields_[end].endSlot; ++slot) {
        for (const StoredPage& page : cluster[slot].pages) bytes += page.packedSize;
      }
      ++end;
    }
    digest = FoldFields(std::span(fields_).subspan(done_, end - done_), cluster, entries);
    done_ = end;
  }
  return digest;
}

std::uint64_t Digester::FoldFields(std::span<const Field> fields, std::span<const StoredColumn> cluster,
                                   std::uint64_t entries) {
  const bool areFirst = done_ == 0;
  const bool areLast = done_ + fields.size() == fields_.size();
  const bool keepsHashes = !areFirst || !areLast;
  const std::size_t size = (keepsHashes ? entries : kBatch) * sizeof(std::uint64_t);
  auto* memory = reinterpret_cast<std::uint64_t*>(workspace_->hashes.Reserve(size).data());
  workspace_->lent = 0;
  for (const Field& field : fields) field.node->Start(cluster, *workspace_, 1);

  std::uint64_t digest = 0;
  for (std::uint64_t done = 0; done < entries; done += kBatch) {
    const Words hashes(memory + (keepsHashes ? done : 0), std::min<std::uint64_t>(kBatch, entries - done));
    const Words values = workspace_->PartsAt(0).first(hashes.size());
    if (areFirst) std::ranges::fill(hashes, kSeed);
    for (const Field& field : fields) {
      field.node->Next(values);
      FoldEach(hashes, values.data());
    }
    if (!areLast) continue;
    for (const std::uint64_t hash : hashes) digest += Fold(hash, kSeed);
  }
  return digest;
}

}  // namespace sheaf

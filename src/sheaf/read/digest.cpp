// A number's hash is its 64-bit word. A collection, array, record or variant folds the hashes of its parts, in order.
// Results are compared between releases and stored in records, so the function must not change.
#include "sheaf/read/digest.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "sheaf/rootio/column_decoder.hpp"

namespace sheaf {
namespace {

using Words = std::span<std::uint64_t>;
using ColumnSlots = std::map<std::uint64_t, std::size_t>;

/// Values are hashed this many at a time, which keeps them in the cache.
constexpr std::size_t kBatch = 1024;
constexpr std::uint64_t kSeed = 0x736865616600ULL;

constexpr std::uint64_t Fold(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t mixed = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15ULL;
  return mixed ^ (mixed >> 29U);
}

}  // namespace

/// Reads one column of a field from start to end, from whichever representation the cluster uses.
class Digester::Cursor {
 public:
  Cursor(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field, std::uint32_t index,
         ColumnSlots& slots) {
    for (const auto& column : schema.GetColumnIterable(field)) {
      if (column.GetIndex() != index) continue;
      const std::size_t slot = slots.try_emplace(column.GetPhysicalId(), slots.size()).first->second;
      representations_.emplace_back(slot, rootio::MakeColumnDecoder(column));
      wordsPerElement_ = column.GetType() == ROOT::ENTupleColumnType::kSwitch ? 2 : 1;
    }
  }

  void Start(std::span<const StoredColumn> cluster) {
    pages_ = {};
    left_ = {};
    for (const auto& [slot, decoder] : representations_) {
      if (cluster[slot].suppressed) continue;
      pages_ = cluster[slot].pages;
      decoder_ = &decoder;
    }
  }

  void Next(Words to) {
    while (!to.empty()) {
      if (left_.empty()) LoadPage();
      const std::size_t count = std::min(to.size(), left_.size());
      std::ranges::copy(left_.first(count), to.begin());
      to = to.subspan(count);
      left_ = left_.subspan(count);
    }
  }

 private:
  void LoadPage() {
    if (pages_.empty()) throw Error("a column has fewer values than its cluster needs");
    const StoredPage& page = pages_.front();
    pages_ = pages_.subspan(1);
    thread_local Buffer scratch;
    const ByteView packed = page.Unzip(scratch);
    words_.resize(page.elements * wordsPerElement_);
    (*decoder_)(packed, page.elements, words_.data());
    left_ = words_;
  }

  std::vector<std::pair<std::size_t, rootio::ColumnDecoder>> representations_;
  std::size_t wordsPerElement_ = 1;
  const rootio::ColumnDecoder* decoder_ = nullptr;
  std::span<const StoredPage> pages_;
  std::vector<std::uint64_t> words_;
  Words left_;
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

  void Start(std::span<const StoredColumn> cluster) {
    lastOffset_ = 0;
    for (Cursor& cursor : cursors_) cursor.Start(cluster);
    for (Node& child : children_) child.Start(cluster);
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
    cursors_.front().Next(sizes);
    for (std::uint64_t& size : sizes) {
      if (size < lastOffset_) throw Error("the offsets of a collection go backwards");
      size -= std::exchange(lastOffset_, size);
    }
  }

  /// Replaces each size by the hash of that many items: of the subfield, or else of the last column.
  void FoldItems(Words sizes) {
    std::uint64_t unread = std::reduce(sizes.begin(), sizes.end());
    scratch_.resize(kBatch);
    Words items;
    for (std::uint64_t& slot : sizes) {
      std::uint64_t hash = Fold(kSeed, slot);
      for (std::uint64_t left = slot; left > 0; --left) {
        if (items.empty()) {
          items = Words(scratch_).first(std::min<std::uint64_t>(unread, kBatch));
          unread -= items.size();
          children_.empty() ? cursors_.back().Next(items) : children_.front().Next(items);
        }
        hash = Fold(hash, items.front());
        items = items.subspan(1);
      }
      slot = hash;
    }
  }

  void NextRecords(Words hashes) {
    scratch_.resize(hashes.size());
    std::ranges::fill(hashes, kSeed);
    for (Node& member : children_) {
      member.Next(scratch_);
      std::ranges::transform(hashes, scratch_, hashes.begin(), Fold);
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
  std::vector<std::uint64_t> scratch_;
};

Digester::Digester(const ROOT::RNTupleDescriptor& schema, std::vector<std::string> fields) {
  std::ranges::sort(fields);
  ColumnSlots slots;
  for (const std::string& name : fields) {
    const auto& field = schema.GetFieldDescriptor(schema.FindFieldId(name, schema.GetFieldZeroId()));
    fields_.push_back(std::make_unique<Node>(schema, field, slots));
  }
  columns_.resize(slots.size());
  for (const auto& [column, slot] : slots) columns_[slot] = column;
}

Digester::~Digester() = default;

std::uint64_t Digester::Digest(std::span<const StoredColumn> cluster, std::uint64_t entries) {
  for (const auto& field : fields_) field->Start(cluster);
  std::uint64_t digest = 0;
  std::vector<std::uint64_t> hashes;
  std::vector<std::uint64_t> values;
  for (std::uint64_t done = 0; done < entries; done += hashes.size()) {
    hashes.assign(std::min<std::uint64_t>(kBatch, entries - done), kSeed);
    values.resize(hashes.size());
    for (const auto& field : fields_) {
      field->Next(values);
      std::ranges::transform(hashes, values, hashes.begin(), Fold);
    }
    for (const std::uint64_t hash : hashes) digest += Fold(hash, kSeed);
  }
  return digest;
}

}  // namespace sheaf

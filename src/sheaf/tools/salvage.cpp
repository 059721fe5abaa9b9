#include "sheaf/tools/salvage.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/magic_finder.hpp"
#include "sheaf/format/object_index.hpp"
#include "sheaf/format/stored_dataset.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf {
namespace {

/// Returns false if `step` meets damage. A failed read is none.
template <typename Step>
bool Survives(const Step& step) {
  try {
    step();
    return true;
  } catch (const IoError&) {
    throw;
  } catch (const std::exception&) {
    return false;
  }
}

/// The classes that the streamer info describes, as in a TypeSet, by their names. Only plain names count, and only as
/// far as the list can be followed.
std::map<std::string, std::string> ListDescribed(const Container& container) {
  constexpr std::uint32_t kCountMask = 0x3fffffff;
  constexpr std::uint32_t kNewClass = 0xffffffff;
  constexpr std::size_t kVersionSize = 6;  // With the byte count before it.
  constexpr std::size_t kObjectSize = 10;  // A TObject.
  std::map<std::string, std::string> described;
  Survives([&] {
    const Bytes payload = container.ReadPayload(container.ReadKey(container.GetHead().streamerInfo.offset));
    Decoder list(payload);
    list.Raw(kVersionSize + kObjectSize);
    GetString(list);
    for (std::uint32_t count = list.U32(); count > 0; --count) {
      Decoder item(list.Raw(list.U32() & kCountMask));
      GetString(list);  // The item's option.
      if (item.U32() == kNewClass && !item.Raw(sizeof("TStreamerInfo")).starts_with("TS")) continue;
      item.Raw((2 * kVersionSize) + kObjectSize);
      const std::string name = GetString(item);
      GetString(item);  // The title.
      const std::uint32_t checksum = item.U32();
      const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == ':';
      };
      if (std::ranges::all_of(name, isPlain)) described[name] = Format("{};{};{}", name, item.U32(), checksum);
    }
  });
  return described;
}

class Salvager {
 public:
  Salvager(const ByteSource& source, Catalog& catalog) : source_(&source), catalog_(&catalog) {}

  /// The objects of tasks have come from their records, and only from those that are kept.
  void TakeIndexed(const ObjectIndex& index, bool areOfTasks) {
    for (const ObjectIndex::Entry& entry : index.objects) {
      if (areOfTasks) {
        takenKeys_.insert(entry.key.offset);
        takenPaths_.insert(entry.path);
        continue;
      }
      const Bytes bytes = entry.key.FitsIn(source_->Size()) ? source_->Read(entry.key) : Bytes();
      if (Checksum(bytes) != entry.checksum) {
        damaged_.emplace(entry.key.offset, entry);
        continue;
      }
      Decoder decoder(bytes);
      const Key key = DecodeKey(decoder);
      Add(entry.path, key, rootio::Unzip(ByteView(bytes).substr(key.headerSize), key.objectSize), index.types);
    }
  }

  /// What no index covers: the objects of a file of sheaf 0.1.0, and those that ROOT has added since.
  void TakeListed(const Container& container, bool hasIndex) {
    std::map<std::string, const Catalog::Dataset*> datasets;
    for (const auto& [index, dataset] : catalog_->Datasets()) datasets[dataset.schema.name] = &dataset;
    std::vector<std::pair<const ListedKey*, Bytes>> readable;
    for (const ListedKey& listed : std::views::reverse(container.Keys())) {  // The oldest cycle first.
      const Key& key = listed.key;
      if (const auto dataset = datasets.find(listed.path); dataset != datasets.end()) {
        if (listed.isNewest) CompareEntries(container, listed, *dataset->second);
        continue;
      }
      if (takenKeys_.contains(key.span.offset) || IsDamaged(listed)) continue;
      if (Survives([&] { readable.emplace_back(&listed, ReadMovable(container, key)); })) continue;
      if (!hasIndex || !takenPaths_.contains(listed.path)) lost_.insert(listed.path);
    }
    if (readable.empty()) return;
    const TypeSet types = Describe(container, readable);
    for (auto& [listed, payload] : readable) {
      Add(listed->path, listed->key, std::move(payload), types);
      unchecked_.insert(listed->path);
    }
  }

  /// Returns whether nothing is lost.
  bool Report(const Warn& warn) {
    for (const auto& [offset, entry] : damaged_) lost_.insert(entry.path);
    const auto tell = [&](const std::set<std::string>& names, std::string_view what) {
      if (!names.empty()) warn(Format("{}: {}", what, ListNames({names.begin(), names.end()})));
    };
    tell(lost_, "not recovered");
    tell(unchecked_, "taken over unchecked, as they have no checksum");
    tell(undescribed_, "to read the objects, a program now needs the dictionaries of these classes");
    return lost_.empty() && undescribed_.empty() && !hasFewerEntries_;
  }

 private:
  void Add(const std::string& path, const Key& key, Bytes payload, const TypeSet& types) {
    // The file's streamer info is the union of all objects', so the first brings all of a set.
    catalog_->Add(StoredObject{.path = path,
                               .className = key.className,
                               .title = key.title,
                               .payload = std::move(payload),
                               .types = std::exchange(lastTypes_, &types) == &types ? TypeSet() : types});
    takenKeys_.insert(key.span.offset);
    takenPaths_.insert(path);
  }

  /// Whether the index knows the key, and its checksum is wrong. ROOT may also have put another object in its place.
  bool IsDamaged(const ListedKey& listed) const {
    const auto entry = damaged_.find(listed.key.span.offset);
    return entry != damaged_.end() && entry->second.path == listed.path && entry->second.key == listed.key.span;
  }

  void CompareEntries(const Container& container, const ListedKey& listed, const Catalog::Dataset& dataset) {
    std::uint64_t entries = 0;
    for (const Record& cluster : dataset.clusters) entries += cluster.content.entries;
    if (listed.key.className != rootio::kAnchorClass) lost_.insert(listed.path);
    Survives([&] { hasFewerEntries_ |= StoredDataset(container, listed.key).Entries() > entries; });
  }

  /// Throws unless the key's two headers agree, and the object can be moved.
  static Bytes ReadMovable(const Container& container, const Key& listed) {
    const Key key = container.ReadKey(listed.span.offset);
    const auto fields = [](const Key& of) { return std::tie(of.span, of.objectSize, of.className, of.name, of.title); };
    // References inside an object count from the start of its key, so the key must keep its length. What ROOT has
    // added may also have data outside its key.
    if (fields(key) != fields(listed) || key.headerSize != MakeKey(key.className, key.name, key.title).headerSize ||
        key.className == rootio::kAnchorClass || rootio::IsTreeClass(key.className)) {
      throw Error("the object cannot be moved");
    }
    return container.ReadPayload(key);
  }

  /// Describes the objects' classes from this process's dictionaries, where these are the ones that the file names.
  TypeSet Describe(const Container& container, const std::vector<std::pair<const ListedKey*, Bytes>>& objects) {
    const auto described = ListDescribed(container);
    TypeSet known;
    for (const auto& [listed, payload] : objects) rootio::AddClass(known, listed->key.className);
    for (const auto& [name, id] : described) rootio::AddClass(known, name);
    std::set<std::string> elsewhere;
    const auto note = [&](const TypeSet& types) {
      std::ranges::copy(std::views::keys(types), std::inserter(elsewhere, elsewhere.end()));
    };
    for (const StoredObject& object : catalog_->Objects()) note(object.types);
    for (const auto& [index, dataset] : catalog_->Datasets()) {
      note(dataset.schema.schema.types);
      note(dataset.streamedTypes);
    }
    for (const auto& [name, id] : described) {
      if (!known.contains(id) && !elsewhere.contains(id)) undescribed_.insert(name);
    }
    return known;
  }

  const ByteSource* source_;
  Catalog* catalog_;
  const TypeSet* lastTypes_ = nullptr;
  std::set<std::uint64_t> takenKeys_;
  std::set<std::string> takenPaths_;
  std::map<std::uint64_t, ObjectIndex::Entry> damaged_;
  std::set<std::string> lost_;
  std::set<std::string> unchecked_;
  std::set<std::string> undescribed_;
  bool hasFewerEntries_ = false;
};

/// One flipped bit changes only one of these signs.
bool WasFinished(const ByteSource& source, const std::optional<Head>& head, std::uint64_t recordsEnd) {
  if (head && head->IsCommitted() == (head->end != 0)) return head->IsCommitted();
  return MagicFinder(source, "Doubly linked list").Next(recordsEnd).has_value();  // The streamer info's title.
}

}  // namespace

bool Salvage(const std::shared_ptr<const ByteSource>& source, const Uuid& uuid, const std::optional<Head>& head,
             std::uint64_t recordsEnd, Catalog& catalog, const Warn& warn, bool hasTasks) {
  Salvager salvager(*source, catalog);
  const auto index = FindObjectIndex(*source, uuid, recordsEnd);
  if (index) salvager.TakeIndexed(*index, hasTasks);
  if (WasFinished(*source, head, recordsEnd)) {
    std::optional<Container> container;
    if (Survives([&] { container.emplace(source); })) {
      salvager.TakeListed(*container, index.has_value());
    } else if (!index) {
      warn("the list of keys cannot be read, so objects beside the datasets, if there were any, are lost");
    }
  }
  return salvager.Report(warn);
}

}  // namespace sheaf

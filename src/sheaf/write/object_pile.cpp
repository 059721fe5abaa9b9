#include "sheaf/write/object_pile.hpp"

#include <TClass.h>

#include <ranges>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/format/key.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf {
namespace {

/// An object is tried against this many that did not fit each other, so that time stays linear if none fits.
constexpr std::size_t kMostSums = 16;

std::size_t KeyLengthOf(const StoredObject& stored) {
  return MakeKey(stored.className, LeafName(stored.path), stored.title).headerSize;
}

std::optional<rootio::LiveObject> Revive(const StoredObject& stored) {
  return rootio::LiveObject::Read(stored.className, stored.payload, KeyLengthOf(stored));
}

/// "NAME_1", with more underscores while that is taken.
std::string NumberedName(const std::string& path, std::uint64_t number, const Names& names) {
  constexpr std::size_t kLongestStem = 220;
  std::string stem = FolderPart(path) + LeafName(path).substr(0, kLongestStem) + "_";
  while (names.Has(stem + std::to_string(number))) stem += '_';
  return stem + std::to_string(number);
}

}  // namespace

StoredObject ObjectPile::Store(const std::string& path, const void* object, const TClass& type) {
  StoredObject stored{.path = path, .className = type.GetName(), .title = rootio::TitleOf(object, type)};
  stored.payload = rootio::StreamObject(object, type, KeyLengthOf(stored), &types_);
  return stored;
}

void ObjectPile::Add(const std::string& path, const void* object, const TClass& type, Combine combine) {
  Put({.stored = Store(path, object, type), .combine = combine});
}

void ObjectPile::Add(StoredObject object, Combine combine) {
  types_.merge(std::exchange(object.types, {}));
  Put({.stored = std::move(object), .combine = combine});
}

bool ObjectPile::AddToAny(Heap& heap, const rootio::LiveObject& term) {
  for (Part& part : heap.parts | std::views::take(kMostSums)) {
    if (part.combine != Combine::kAdd || part.stored.className != term.Type().GetName()) continue;
    if (!part.sum) part.sum = Revive(part.stored);
    if (part.sum->Add(term)) return true;
  }
  return false;
}

void ObjectPile::Put(Part part) {
  const auto [place, isNew] = heaps_.try_emplace(part.stored.path);
  if (isNew) order_.push_back(part.stored.path);
  if (!isNew && part.stored.path.ends_with('/')) return;  // A folder keeps its first title.
  Heap& heap = place->second;
  if (part.combine == Combine::kSuperseded) {
    heap.superseded.push_back(std::move(part.stored));
    return;
  }
  if (!heap.parts.empty() && part.combine == Combine::kAdd) {
    const auto term = Revive(part.stored);
    // Equal terms are no copies of each other, and without a dictionary any object may be a term.
    if (!term || term->IsAddable()) {
      if (!term || !AddToAny(heap, *term)) heap.parts.push_back(std::move(part));
      return;
    }
  }
  Part* last = heap.parts.empty() ? nullptr : &heap.parts.back();
  if (last != nullptr && last->combine == part.combine && last->stored.className == part.stored.className &&
      last->stored.payload == part.stored.payload) {
    last->copies += part.copies;
  } else {
    heap.parts.push_back(std::move(part));
  }
}

const StoredObject& ObjectPile::Settle(Part& part) {
  if (const auto sum = std::exchange(part.sum, {})) part.stored = Store(part.stored.path, sum->Get(), sum->Type());
  return part.stored;
}

Bytes ObjectPile::Encode() {
  Encoder out;
  const auto put = [&](const StoredObject& stored, Combine combine, std::uint64_t copies) {
    out.Blob(stored.path).Blob(stored.className).Blob(stored.title).Blob(stored.payload);
    out.U8(static_cast<std::uint8_t>(combine)).U64(copies);
  };
  for (const std::string& path : order_) {
    Heap& heap = heaps_.at(path);
    for (const StoredObject& stored : heap.superseded) put(stored, Combine::kSuperseded, 1);
    for (Part& part : heap.parts) put(Settle(part), part.combine, part.copies);
  }
  return Encoder().Blob(EncodeTypesAttachment(types_)).Raw(out.View()).Take();
}

void ObjectPile::Add(ByteView encoded) {
  Decoder in(encoded);
  types_.merge(DecodeTypesAttachment(in.Blob()));
  while (!in.AtEnd()) {
    Put({.stored = {.path = std::string(in.Blob()),
                    .className = std::string(in.Blob()),
                    .title = std::string(in.Blob()),
                    .payload = Bytes(in.Blob())},
         .combine = static_cast<Combine>(in.U8()),
         .copies = in.U64()});
  }
}

StoredObject ObjectPile::Rename(const StoredObject& stored, const std::string& path) {
  // References inside a payload count from the start of its key, so they depend on the length of the name.
  if (const auto object = Revive(stored)) return Store(path, object->Get(), object->Type());
  StoredObject inFolder = stored;
  inFolder.path = Format("{}/{}", path, LeafName(stored.path));
  return inFolder;
}

void ObjectPile::MoveTo(Catalog& catalog, const Warn& warn) {
  Names names;
  for (const auto& [index, dataset] : catalog.Datasets()) {
    names.Require(dataset.schema.name, true);  // Each task has checked only its own.
    names.Add(dataset.schema.name, true);
  }
  // Another rank or task may have made a name a folder, which keeps it. Its contents sort after it.
  std::set<std::string> displaced;
  for (const std::string& path : heaps_ | std::views::keys | std::views::reverse) {
    if (names.Has(path)) {
      displaced.insert(path);
      continue;
    }
    names.Require(path, false);
    names.Add(path, false);
  }

  std::vector<StoredObject> objects;
  std::vector<std::string> numbered;
  for (const std::string& path : order_) {
    Heap& heap = heaps_.at(path);
    if (!displaced.contains(path)) {
      std::ranges::move(heap.superseded, std::back_inserter(objects));
      if (heap.parts.size() == 1) objects.push_back(Settle(heap.parts.front()));
      if (heap.parts.size() <= 1) continue;
    }
    std::uint64_t count = 0;
    for (Part& part : heap.parts) {
      for (std::uint64_t copy = 0; copy < part.copies; ++copy) {
        names.Add(objects.emplace_back(Rename(Settle(part), NumberedName(path, ++count, names))).path, false);
      }
    }
    numbered.push_back(Format("'{}' ({} of them)", path, count));
  }
  if (!objects.empty()) objects.front().types = std::move(types_);  // The file has one list for all.
  for (StoredObject& object : objects) catalog.Add(std::move(object));
  if (numbered.empty()) return;
  warn(Format("objects of one name differ and cannot be added up, so each is stored as NAME_1, NAME_2, ...: {}",
              ListNames(numbered, 10)));
}

}  // namespace sheaf

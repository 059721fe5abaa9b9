#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/combine.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/rootio/live_object.hpp"
#include "sheaf/write/names.hpp"

namespace sheaf {

/// The objects that one rank has added, or on rank 0 in the end those of all. What can be added up is, as it comes, so
/// a name costs the memory of one object however often it is used.
class ObjectPile {
 public:
  void Add(const std::string& path, const void* object, const TClass& type, Combine combine);
  void Add(StoredObject object, Combine combine);
  /// Adds what another pile's Encode gave.
  void Add(ByteView encoded);
  Bytes Encode();

  /// Gives every object its last name, and puts it into the catalog, which must hold the datasets already.
  void MoveTo(Catalog& catalog, const Warn& warn);

 private:
  /// A sum, or equal copies that followed each other.
  struct Part {
    StoredObject stored;
    Combine combine = Combine::kAdd;
    std::uint64_t copies = 1;
    std::optional<rootio::LiveObject> sum;  ///< If set, it is newer than `stored`.
  };
  struct Heap {
    std::vector<StoredObject> superseded;
    std::vector<Part> parts;
  };

  static bool AddToAny(Heap& heap, const rootio::LiveObject& term);
  void Put(Part part);
  StoredObject Store(const std::string& path, const void* object, const TClass& type);
  const StoredObject& Settle(Part& part);
  StoredObject Rename(const StoredObject& stored, const std::string& path);

  std::map<std::string, Heap> heaps_;
  std::vector<std::string> order_;  ///< Of each name's first use.
  TypeSet types_;
};

}  // namespace sheaf

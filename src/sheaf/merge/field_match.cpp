#include "sheaf/merge/field_match.hpp"

#include <algorithm>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"

namespace sheaf::merge {
namespace {

const Encoding* FindFullEncoding(const std::string& type) {
  using enum Encoding::Kind;
  static const std::map<std::string, Encoding> kFull{{"float", {kReal, 32}},
                                                     {"double", {kReal, 64}},
                                                     {"std::int8_t", {kSigned, 8}},
                                                     {"std::uint8_t", {kUnsigned, 8}},
                                                     {"std::int16_t", {kSigned, 16}},
                                                     {"std::uint16_t", {kUnsigned, 16}},
                                                     {"std::int32_t", {kSigned, 32}},
                                                     {"std::uint32_t", {kUnsigned, 32}},
                                                     {"std::int64_t", {kSigned, 64}},
                                                     {"std::uint64_t", {kUnsigned, 64}},
                                                     {"bool", {kBit, 1}},
                                                     {"char", {kChar, 8}}};
  const auto found = kFull.find(type);
  return found == kFull.end() ? nullptr : &found->second;
}

/// What is left of a type's name without what its children say, and without the spellings that mean the same.
std::string FamilyOf(const FieldTree& field) {
  const std::string stem = field.type.substr(0, field.type.find('<'));
  if (field.structure == FieldTree::Structure::kCollection) {
    if (field.alias == rootio::kUntypedOptional || stem == "std::unique_ptr") return "std::optional";
    if (stem.empty() || stem == "ROOT::VecOps::RVec") return "std::vector";
  }
  if (field.repetitions > 0 && !field.children.empty()) return "std::array";
  if (field.type == "char") return "std::int8_t";
  return stem.starts_with("std::") && !field.children.empty() ? stem : field.type;
}

bool CanCount(const FieldTree& field) {
  return IsCardinality(field) || (field.type.ends_with("_t") && FindFullEncoding(field.type) != nullptr);
}

void CollectSources(const FieldTree& field, std::set<std::string>& sources) {
  if (!field.source.empty()) sources.insert(field.source);
  for (const FieldTree& child : field.children) CollectSources(child, sources);
}

bool IsAllProjected(const FieldTree& field, const std::string& path, const std::set<std::string>& sources) {
  return (field.representations.empty() || sources.contains(path)) &&
         std::ranges::all_of(field.children, [&](const FieldTree& child) {
           return IsAllProjected(child, PathBelow(path, child), sources);
         });
}

}  // namespace

bool IsCardinality(const FieldTree& field) { return field.type.find("RNTupleCardinality<") != std::string::npos; }

bool AreAlike(const FieldTree& one, const FieldTree& other) {
  if (IsCardinality(one) || IsCardinality(other)) return CanCount(one) && CanCount(other);
  if (one.structure != other.structure || one.repetitions != other.repetitions) return false;
  if (one.structure == FieldTree::Structure::kRecord && (one.type.empty() || other.type.empty())) return true;
  if (one.structure == FieldTree::Structure::kStreamer && one.checksum != other.checksum) return false;
  if (one.checksum && other.checksum && one.typeVersion != other.typeVersion) return false;
  return FamilyOf(one) == FamilyOf(other) && one.fieldVersion == other.fieldVersion;
}

std::string ShowField(const FieldTree& field, const std::string& path) {
  std::string type = field.type;
  if (type.empty()) type = field.structure == FieldTree::Structure::kRecord ? "a record" : "an untyped collection";
  if (field.checksum) type += Format(", class version {}", static_cast<int>(field.typeVersion));
  if (field.checksum && field.children.empty()) type += Format(" with checksum {}", *field.checksum);
  if (!field.source.empty()) type += Format(", projected from '{}'", field.source);
  return Format("field '{}' ({})", path, type);
}

std::string PathBelow(const std::string& path, const FieldTree& child) {
  return path.empty() ? child.name : path + "." + child.name;
}

Encoding FullEncoding(const FieldTree& field, const Encoding& otherwise) {
  if (otherwise.kind == Encoding::Kind::kOffsets) return {.kind = Encoding::Kind::kOffsets, .bits = 64};
  const Encoding* full = FindFullEncoding(field.type);
  return full == nullptr ? otherwise : *full;
}

bool Holds(const Encoding& to, const Encoding& from, const FieldTree& field) {
  using enum Encoding::Kind;
  const Encoding plain = to.WithSplit(false);
  if (plain == from.WithSplit(false) || plain == FullEncoding(field, from)) return true;
  if (from.kind == kOffsets) return to.kind == kOffsets || IsCardinality(field);  // Each value is checked.
  if (to.IsInteger()) return to.bits == 8 && from.bits == 8;
  return to.kind == kReal && to.bits == 32 && from.kind != kQuantised && from.bits < 32;
}

void SettleCardinalities(FieldTree& field, bool isCompressed) {
  for (FieldTree& child : field.children) SettleCardinalities(child, isCompressed);
  if (!IsCardinality(field) || !field.source.empty()) return;
  field.type = field.type.find("64") == std::string::npos ? "std::uint32_t" : "std::uint64_t";
  field.alias.clear();
  field.representations = {{{.encoding = FullEncoding(field, {}).WithSplit(isCompressed)}}};
}

std::map<std::string_view, const FieldTree*> ChildrenByName(const FieldTree& field) {
  std::map<std::string_view, const FieldTree*> children;
  for (const FieldTree& child : field.children) children[child.name] = &child;
  return children;
}

void KeepShared(FieldTree& field, const FieldTree& other) {
  const auto others = ChildrenByName(other);
  std::erase_if(field.children, [&](const FieldTree& child) { return !others.contains(child.name); });
  for (FieldTree& child : field.children) KeepShared(child, *others.at(child.name));
}

std::vector<std::string> FindCarriers(const FieldTree& top) {
  std::set<std::string> sources;
  CollectSources(top, sources);
  std::vector<std::string> carriers;
  for (const FieldTree& field : top.children) {
    if (field.name.starts_with('_') && sources.contains(field.name) && IsAllProjected(field, field.name, sources)) {
      carriers.push_back(field.name);
    }
  }
  return carriers;
}

}  // namespace sheaf::merge

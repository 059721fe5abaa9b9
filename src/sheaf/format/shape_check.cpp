#include "sheaf/format/shape_check.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <set>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

/// A letter for what a column holds: offsets, a variant's switch, reals, integers (also bits and bytes), or unknown.
char RoleOf(ROOT::ENTupleColumnType type) {
  using enum ROOT::ENTupleColumnType;
  const auto isOneOf = [&](std::initializer_list<ROOT::ENTupleColumnType> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (isOneOf({kIndex32, kIndex64, kSplitIndex32, kSplitIndex64})) return 'o';
  if (isOneOf({kReal16, kReal32, kReal64, kSplitReal32, kSplitReal64, kReal32Trunc, kReal32Quant})) return 'r';
  if (type == kSwitch) return 's';
  return type == kUnknown ? '?' : 'i';
}

bool IsIntegerType(const std::string& type) {
  return (type.starts_with("std::") && type.ends_with("_t")) || type == "bool" || type == "char" || type == "std::byte";
}

/// Only classes have versions so far.
bool HasUnknownVersion(const ROOT::RFieldDescriptor& field) {
  const std::string& type = field.GetTypeName();
  const bool isNumber = IsIntegerType(type) || type == "float" || type == "double";
  if (isNumber || type == "std::string" || type.starts_with("std::array<") || type.starts_with("std::vector<")) {
    return field.GetFieldVersion() != 0 || (field.GetTypeVersion() != 0 && !field.GetTypeChecksum());
  }
  return type.starts_with("std::") && field.GetFieldVersion() != 0;
}

/// Whether ROOT reads such a field from columns with these roles.
bool CanHave(const ROOT::RFieldDescriptor& field, const std::string& roles) {
  using enum ROOT::ENTupleStructure;
  const std::size_t children = field.GetLinkIds().size();
  const std::string& type = field.GetTypeName();
  if (field.GetStructure() != kStreamer) {
    if (type.starts_with("std::vector<") && field.GetStructure() != kCollection) return false;
    if (type.starts_with("std::array<") && !type.ends_with(Format(",{}>", field.GetNRepetitions())) &&
        std::isdigit(type[type.size() - 2]) != 0 && type.find(' ') == std::string::npos) {
      return false;
    }
  }
  if (field.GetStructure() == kCollection) return roles == "o" && children == 1;
  if (field.GetStructure() == kVariant) return roles == "s" && children > 0;
  if (field.GetStructure() == kStreamer) return roles == "oi";
  if (field.GetStructure() == kRecord) return roles.empty();
  if (children > 0) return roles.empty() && children == 1;  // An array, an enum or an atomic.

  if (type == "std::string") return roles == "oi";
  if (type.find("RNTupleCardinality<") != std::string::npos) return roles == "o";
  if (type == "float" || type == "double") return roles == "r";
  if (IsIntegerType(type)) return roles == "i";
  return !roles.empty() || type.starts_with("std::array<");  // One of no items.
}

}  // namespace

ShapeCheck::ShapeCheck(const ROOT::RNTupleDescriptor& schema, const std::vector<std::string>& fields,
                       const std::vector<std::uint64_t>& columns)
    : schema_(&schema) {
  Slots slots;
  for (const std::uint64_t column : columns) slots.emplace(column, slots.size());
  const std::set<std::string> wanted(fields.begin(), fields.end());
  for (const auto& stored : schema.GetTopLevelFields()) {
    if (wanted.contains(stored.GetFieldName())) fields_.push_back(Examine(stored.GetId(), slots));
  }
  std::ranges::stable_sort(fields_, {}, &Field::endSlot);
}

ShapeCheck::Field ShapeCheck::Examine(std::uint64_t id, Slots& slots) {
  const ROOT::RNTupleDescriptor& schema = *schema_;
  const ROOT::RFieldDescriptor& stored = schema.GetFieldDescriptor(id);
  const auto unknown = [&](const char* what) {
    return Error(Format("field '{}' has {} that this ROOT does not know", schema.GetQualifiedFieldName(id), what));
  };
  if (stored.GetStructure() == ROOT::ENTupleStructure::kUnknown) throw unknown("a structure");
  if (HasUnknownVersion(stored)) throw unknown("a version");
  const std::string& type = stored.GetTypeName();
  Field field{.id = id,
              .repetitions = type.starts_with("std::array<") ? stored.GetNRepetitions()
                                                             : std::max<std::uint64_t>(stored.GetNRepetitions(), 1),
              .isVariant = stored.GetStructure() == ROOT::ENTupleStructure::kVariant,
              .isOptional = type.starts_with("std::optional<") || type.starts_with("std::unique_ptr<")};

  std::vector<std::string> roles(1);
  for (const auto& column : schema.GetColumnIterable(stored)) {
    const char role = RoleOf(column.GetType());
    if (role == '?') throw unknown("a column type");
    const std::size_t index = column.GetRepresentationIndex();
    field.representations.resize(std::max(field.representations.size(), index + 1));
    roles.resize(field.representations.size());
    const std::size_t slot = slots.try_emplace(column.GetPhysicalId(), slots.size()).first->second;
    field.representations[index].push_back(slot);
    field.endSlot = std::max(field.endSlot, slot + 1);
    roles[index] += role;
    if (role == 'o' || role == 's') {
      surveys_.insert_or_assign(slot, Survey{.reader = rootio::ElementReader(column),
                                             .alternatives = role == 's' ? stored.GetLinkIds().size() : 0});
    }
  }
  if (!std::ranges::all_of(roles, [&](const std::string& some) { return CanHave(stored, some); })) {
    throw Error(
        Format("field '{}' does not have the columns and subfields of its type", schema.GetQualifiedFieldName(id)));
  }
  for (const std::uint64_t link : stored.GetLinkIds()) {
    field.endSlot = std::max(field.endSlot, field.children.emplace_back(Examine(link, slots)).endSlot);
  }
  return field;
}

void ShapeCheck::Take(const PageStream::Slice& slice) {
  if (slice.isFirst) {
    checked_ = 0;
    for (auto& [slot, survey] : surveys_) {
      survey.reach = {.items = std::vector<std::uint64_t>(std::max<std::size_t>(survey.alternatives, 1))};
    }
  }
  for (const auto& [slot, page] : slice.pages) {
    if (const auto survey = surveys_.find(slot); survey != surveys_.end()) Follow(*page, survey->second);
  }
  for (; checked_ < fields_.size() && fields_[checked_].endSlot <= slice.endSlot; ++checked_) {
    Check(*slice.cluster, fields_[checked_], slice.cluster->entries);
  }
}

void ShapeCheck::Follow(const StoredPage& page, Survey& survey) {
  constexpr std::size_t kAtOnce = 512;
  std::array<std::uint64_t, 2 * kAtOnce> words;  // NOLINT(*-member-init): it is written before it is read.
  Reach& reach = survey.reach;
  survey.reader.Start(page.Unzip(unzipped_), page.elements, unpacked_);
  while (const std::size_t count = std::min(kAtOnce, survey.reader.Left())) {
    if (survey.alternatives > 0) {
      survey.reader.Next(count, words.data());
      for (std::size_t i = 0; i < 2 * count; i += 2) {
        const std::uint64_t tag = words[i + 1];  // 0 is a variant without a value.
        if (tag > 0) reach.isInOrder &= tag <= reach.items.size() && words[i] == reach.items[tag - 1]++;
      }
      continue;
    }
    words.front() = reach.items.front();
    survey.reader.Next(count, &words[1]);
    std::uint64_t sizes = 0;
    std::uint64_t ends = 0;
    for (std::size_t i = 0; i < count; ++i) {
      sizes |= words[i + 1] - words[i];
      ends |= words[i + 1];
    }
    reach.items.front() = words[count];
    reach.isInOrder &= static_cast<std::int64_t>(sizes | ends) >= 0;
    reach.hasSeveralAtOnce |= sizes > 1;
  }
}

void ShapeCheck::Check(const StoredCluster& cluster, const Field& field, std::uint64_t values) const {
  if (__builtin_mul_overflow(values, field.repetitions, &values)) Refuse(cluster, field, "is too long");
  const auto require = [&](std::size_t slot, std::uint64_t needed) {
    const StoredColumn& column = cluster.columns[slot];
    if (column.suppressed) Refuse(cluster, field, "has a suppressed column beside one that is not");
    std::uint64_t elements = 0;
    for (const StoredPage& page : column.pages) elements += page.elements;
    if (elements != needed) Refuse(cluster, field, Format("has {} values where {} are needed", elements, needed));
  };

  // Before a field was added, all its representations are there, and empty.
  const std::vector<std::size_t>* slots = nullptr;
  for (const std::vector<std::size_t>& representation : field.representations) {
    if (cluster.columns[representation.front()].suppressed) continue;
    require(representation.front(), values);
    slots = &representation;
  }
  if (slots == nullptr) {
    if (!field.representations.empty()) Refuse(cluster, field, "has only suppressed columns");
    for (const Field& child : field.children) Check(cluster, child, values);
    return;
  }

  const auto survey = surveys_.find(slots->front());
  if (survey == surveys_.end()) return;
  const Reach& reach = survey->second.reach;
  if (!reach.isInOrder) {
    Refuse(cluster, field,
           field.isVariant ? "points to values that it does not have" : "has offsets that go backwards");
  }
  if (reach.hasSeveralAtOnce && field.isOptional) Refuse(cluster, field, "has several values at once");
  if (slots->size() > 1) require(slots->back(), reach.items.front());
  for (std::size_t i = 0; i < field.children.size(); ++i) Check(cluster, field.children[i], reach.items.at(i));
}

void ShapeCheck::Refuse(const StoredCluster& cluster, const Field& field, const std::string& fault) const {
  throw Error(Format("field '{}' {} in the cluster that starts at entry {}", schema_->GetQualifiedFieldName(field.id),
                     fault, cluster.firstEntry));
}

}  // namespace sheaf

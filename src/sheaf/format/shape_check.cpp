#include "sheaf/format/shape_check.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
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

std::uint64_t CountElements(const ROOT::RClusterDescriptor& cluster, std::uint64_t column) {
  std::uint64_t elements = 0;
  for (const auto& page : cluster.GetPageRange(column).GetPageInfos()) elements += page.GetNElements();
  return elements;
}

}  // namespace

ShapeCheck::ShapeCheck(const StoredDataset& dataset, const std::vector<std::string>& fields) : dataset_(&dataset) {
  const std::set<std::string> wanted(fields.begin(), fields.end());
  for (const auto& stored : dataset.Descriptor().GetTopLevelFields()) {
    if (wanted.contains(stored.GetFieldName())) fields_.push_back(Examine(stored.GetId()));
  }
  for (const StoredDataset::Cluster& cluster : dataset.Clusters()) EndCluster(cluster);
}

ShapeCheck::Field ShapeCheck::Examine(std::uint64_t id) {
  const ROOT::RNTupleDescriptor& schema = dataset_->Descriptor();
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
    field.representations[index].push_back(column.GetPhysicalId());
    roles[index] += role;
    if (!column.IsAliasColumn()) CheckNumbering(column.GetPhysicalId(), field);
    if (role == 'o' || role == 's') {
      decodings_[column.GetPhysicalId()] = {.decode = rootio::MakeColumnDecoder(column),
                                            .alternatives = role == 's' ? stored.GetLinkIds().size() : 0};
    }
  }
  if (!std::ranges::all_of(roles, [&](const std::string& some) { return CanHave(stored, some); })) {
    throw Error(
        Format("field '{}' does not have the columns and subfields of its type", schema.GetQualifiedFieldName(id)));
  }
  for (const std::uint64_t link : stored.GetLinkIds()) field.children.push_back(Examine(link));
  return field;
}

/// ROOT finds a value's cluster by its number in the whole column.
void ShapeCheck::CheckNumbering(std::uint64_t column, const Field& field) const {
  std::uint64_t next = 0;
  for (const StoredDataset::Cluster& cluster : dataset_->Clusters()) {
    const auto& description = dataset_->Descriptor().GetClusterDescriptor(cluster.id);
    if (!description.ContainsColumn(column)) Refuse(cluster, field, "lacks a column");
    const auto& range = description.GetColumnRange(column);
    if (range.GetNElements() > 0 && range.GetFirstElementIndex() != next) {
      Refuse(cluster, field, Format("starts with value {}, after {} values", range.GetFirstElementIndex(), next));
    }
    next += range.GetNElements();
  }
}

void ShapeCheck::Take(std::span<const std::uint64_t> columns, std::span<const StoredColumn> loaded) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto decoding = decodings_.find(columns[i]);
    if (decoding != decodings_.end()) reaches_[columns[i]] = Survey(loaded[i], decoding->second);
  }
}

ShapeCheck::Reach ShapeCheck::Survey(const StoredColumn& column, const Decoding& decoding) {
  const bool isSwitch = decoding.alternatives > 0;
  Reach reach{.items = std::vector<std::uint64_t>(std::max<std::size_t>(decoding.alternatives, 1))};
  for (const StoredPage& page : column.pages) {
    const ByteView packed = page.Unzip(scratch_);
    words_.resize(std::size_t{page.elements} * (isSwitch ? 2 : 1));
    decoding.decode(packed, page.elements, words_.data());
    if (isSwitch) {
      for (std::size_t i = 0; i < words_.size(); i += 2) {
        const std::uint64_t tag = words_[i + 1];  // 0 is a variant without a value.
        if (tag > 0) reach.isInOrder &= tag <= reach.items.size() && words_[i] == reach.items[tag - 1]++;
      }
      continue;
    }
    std::uint64_t last = reach.items.front();
    bool goesBack = false;
    bool hasSeveral = false;
    for (const std::uint64_t end : words_) {
      goesBack |= end < last;
      hasSeveral |= end - std::exchange(last, end) > 1;
    }
    reach.items.front() = last;
    reach.isInOrder &= !goesBack;
    reach.hasSeveralAtOnce |= hasSeveral;
  }
  return reach;
}

void ShapeCheck::EndCluster(const StoredDataset::Cluster& cluster) {
  for (const Field& field : fields_) Check(cluster, field, cluster.entries);
  reaches_.clear();
}

void ShapeCheck::Check(const StoredDataset::Cluster& cluster, const Field& field,
                       std::optional<std::uint64_t> values) const {
  if (values && __builtin_mul_overflow(*values, field.repetitions, &*values)) Refuse(cluster, field, "is too long");
  const auto& description = dataset_->Descriptor().GetClusterDescriptor(cluster.id);
  const auto isSuppressed = [&](std::uint64_t column) {
    return !description.ContainsColumn(column) || description.GetColumnRange(column).IsSuppressed();
  };
  const auto require = [&](std::uint64_t column, std::optional<std::uint64_t> needed) {
    if (isSuppressed(column)) Refuse(cluster, field, "has a suppressed column beside one that is not");
    const std::uint64_t elements = CountElements(description, column);
    if (elements != needed.value_or(elements)) {
      Refuse(cluster, field, Format("has {} values where {} are needed", elements, *needed));
    }
  };

  // Before a field was added, all its representations are there, and empty.
  const std::vector<std::uint64_t>* columns = nullptr;
  for (const std::vector<std::uint64_t>& representation : field.representations) {
    if (isSuppressed(representation.front())) continue;
    require(representation.front(), values);
    columns = &representation;
  }
  if (columns == nullptr) {
    if (!field.representations.empty()) Refuse(cluster, field, "has only suppressed columns");
    for (const Field& child : field.children) Check(cluster, child, values);
    return;
  }

  const auto found = reaches_.find(columns->front());
  const Reach* reach = found == reaches_.end() ? nullptr : &found->second;
  if (reach != nullptr && !reach->isInOrder) {
    Refuse(cluster, field,
           field.isVariant ? "points to values that it does not have" : "has offsets that go backwards");
  }
  if (reach != nullptr && reach->hasSeveralAtOnce && field.isOptional)
    Refuse(cluster, field, "has several values at once");
  const auto items = [&](std::size_t index) {
    return reach == nullptr ? std::nullopt : std::optional(reach->items.at(index));
  };
  if (columns->size() > 1) require(columns->back(), items(0));
  for (std::size_t i = 0; i < field.children.size(); ++i) Check(cluster, field.children[i], items(i));
}

void ShapeCheck::Refuse(const StoredDataset::Cluster& cluster, const Field& field, const std::string& fault) const {
  throw Error(Format("field '{}' {} in the cluster that starts at entry {}",
                     dataset_->Descriptor().GetQualifiedFieldName(field.id), fault, cluster.firstEntry));
}

}  // namespace sheaf

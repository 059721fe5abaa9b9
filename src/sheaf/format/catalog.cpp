#include "sheaf/format/catalog.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "sheaf/base/format.hpp"
#include "sheaf/format/packed_pages.hpp"

namespace sheaf {
namespace {

bool ComesBefore(const Record& left, const Record& right) {
  if (left.place != right.place) return left.place < right.place;
  if (left.orderKey.has_value() != right.orderKey.has_value()) return left.orderKey.has_value();
  if (!left.orderKey) return left.offset < right.offset;
  return std::tie(left.orderKey, left.rank, left.writer, left.sequence) <
         std::tie(right.orderKey, right.rank, right.writer, right.sequence);
}

/// The first variant stays first. The others follow as their entries do, whenever they reached the file.
void Unite(Catalog::Dataset& dataset) {
  std::map<std::uint64_t, std::size_t> firstUse{{dataset.variants.front().hash, 0}};
  for (const Record& cluster : dataset.clusters) firstUse.try_emplace(cluster.schemaHash, firstUse.size());
  std::ranges::sort(dataset.variants, {}, [&](const Catalog::Variant& variant) {
    const auto use = firstUse.find(variant.hash);
    return std::pair(use == firstUse.end() ? firstUse.size() : use->second, variant.hash);
  });
  std::vector<rootio::OwnedHeader> headers;
  for (const Catalog::Variant& variant : dataset.variants) {
    headers.push_back({.header = variant.schema.header, .owner = variant.owner});
    dataset.schema.schema.types.insert(variant.schema.types.begin(), variant.schema.types.end());
  }
  dataset.schema.schema.header = dataset.united.emplace(rootio::UniteSchemas(headers)).header;
}

}  // namespace

void CheckPath(const std::string& path) {
  constexpr std::size_t kLongestName = 254;  // ROOT's RNTuple reader stops at any longer name in a directory.
  const auto isBad = [](auto part) { return part.empty() || part.size() > kLongestName; };
  const auto isForbidden = [](char letter) { return letter == ';' || static_cast<unsigned char>(letter) < ' '; };
  if (path.empty() || std::ranges::any_of(std::views::split(path, '/'), isBad) ||
      std::ranges::any_of(path, isForbidden)) {
    throw UsageError(
        Format("'{}' cannot be a name in a ROOT file; use 1 to {} characters without ';', and '/' "
               "only between folders",
               path, kLongestName));
  }
}

std::map<std::uint64_t, std::size_t> Catalog::Dataset::IndexVariants() const {
  std::map<std::uint64_t, std::size_t> indices;
  for (const Variant& variant : variants) indices.emplace(variant.hash, indices.size());
  return indices;
}

bool Catalog::Knows(const Record& record) const {
  const bool needsSchema = record.kind == RecordKind::kCluster || record.kind == RecordKind::kAttributes;
  return !needsSchema || bySchema_.contains({record.dataset, record.schemaHash});
}

void Catalog::AddSchema(const Record& record, const std::string& owner) {
  if (bySchema_.contains({record.dataset, record.schemaHash})) return;
  NamedSchema schema = DecodeSchemaAttachment(record.attachment);
  CheckPath(schema.name);
  const auto [named, isNew] = byName_.try_emplace(schema.name, datasets_.size());
  bySchema_[{record.dataset, record.schemaHash}] = named->second;
  Dataset& dataset = datasets_[named->second];
  if (isNew) {
    dataset.schema = schema;
    dataset.maxKeySize = record.maxKeySize;
  }
  if (record.maxKeySize != dataset.maxKeySize) throw Error(Format("'{}' has two limits for its keys", schema.name));
  dataset.variants.push_back({.hash = record.schemaHash,
                              .offset = record.offset,
                              .schema = std::move(schema.schema),
                              .owner = owner.empty() ? Format("a writer of rank {}", record.rank) : owner});
}

void Catalog::Add(Record record, const std::string& owner) {
  if (!Knows(record)) throw Error(Format("the cluster at offset {} belongs to no schema in the file", record.offset));
  if (record.kind == RecordKind::kSchema && !schemaOffsets_.insert(record.offset).second) return;
  keys_.insert(keys_.end(), record.keys.begin(), record.keys.end());
  paddingBytes_ += record.paddingBytes;
  if (record.kind == RecordKind::kSchema) AddSchema(record, owner);
  if (record.kind != RecordKind::kCluster && record.kind != RecordKind::kAttributes) return;

  const std::uint32_t index = bySchema_.at({record.dataset, record.schemaHash});
  Dataset& dataset = datasets_.at(index);
  std::pair attachment(index, std::exchange(record.attachment, {}));
  if (attachment != lastAttachment_) {
    dataset.streamedTypes.merge(DecodeTypesAttachment(attachment.second));
    lastAttachment_ = std::move(attachment);
  }
  Pack(record);
  (record.kind == RecordKind::kCluster ? dataset.clusters : dataset.attributeRecords).push_back(std::move(record));
}

void Catalog::Add(std::vector<Record> records) {
  for (Record& record : records) Add(std::move(record));
}

void Catalog::SetListed(std::uint32_t dataset, std::vector<rootio::ClusterGroup> groups, std::uint64_t end,
                        std::uint64_t padding) {
  datasets_.at(dataset).listed = std::move(groups);
  listsEnd_ = end;
  paddingBytes_ += padding;
}

// A resumed job writes again what it did not find, and that may turn up after all.
void Catalog::DropRepeated(Dataset& dataset) {
  std::vector<const Record*> covering;
  for (const Record& cluster : dataset.clusters) {
    if (cluster.covered > 0) covering.push_back(&cluster);
  }
  std::ranges::sort(covering, std::greater(), &Record::offset);
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> firstByEnd;  // Within each task's place.
  std::set<std::uint64_t> dropped;
  std::set<Span> droppedKeys;
  for (const Record* cluster : covering) {
    const std::uint64_t first = cluster->orderKey.value().front();
    const auto next = firstByEnd.upper_bound({cluster->place, first});
    if (next == firstByEnd.end() || next->first.first != cluster->place || next->second >= first + cluster->covered) {
      firstByEnd[{cluster->place, first + cluster->covered}] = first;
      continue;
    }
    dropped.insert(cluster->offset);
    droppedKeys.insert(cluster->keys.begin(), cluster->keys.end());
    paddingBytes_ -= cluster->paddingBytes;
  }
  if (dropped.empty()) return;
  std::erase_if(dataset.clusters, [&](const Record& cluster) { return dropped.contains(cluster.offset); });
  std::erase_if(keys_, [&](Span key) { return droppedKeys.contains(key); });
}

void Catalog::SplitUp(Dataset& dataset, const Warn& warn, const std::string& cause) {
  constexpr std::size_t kLongestStem = 220;
  Dataset whole = std::exchange(dataset, {});
  std::string stem = FolderPart(whole.schema.name) + LeafName(whole.schema.name).substr(0, kLongestStem) + "_";
  const auto startsWithStem = [&](const auto& named) { return named.first.starts_with(stem); };
  while (std::ranges::any_of(byName_, startsWithStem)) stem += '_';
  std::map<std::uint64_t, Dataset*> parts;
  for (Variant& variant : whole.variants) {
    Dataset& part = parts.empty() ? dataset : datasets_[datasets_.size()];
    parts[variant.hash] = &part;
    part.schema = {.name = stem + std::to_string(parts.size()), .schema = variant.schema};
    part.variants = {std::move(variant)};
    part.maxKeySize = whole.maxKeySize;
    part.streamedTypes = whole.streamedTypes;
  }
  for (const auto member : {&Dataset::clusters, &Dataset::attributeRecords}) {
    for (Record& record : whole.*member) (parts.at(record.schemaHash)->*member).push_back(std::move(record));
  }
  warn(Format("{}; so it is stored as '{}1' to '{}{}'", cause, stem, stem, parts.size()));
}

void Catalog::Seal(std::uint64_t firstOffset, const Warn& keepApart) {
  for (auto& [index, dataset] : datasets_) {
    DropRepeated(dataset);
    if (!std::ranges::is_sorted(dataset.clusters, ComesBefore)) std::ranges::sort(dataset.clusters, ComesBefore);
    try {
      if (dataset.variants.size() > 1) Unite(dataset);
    } catch (const UsageError& error) {
      const std::string cause = Format("the fields of '{}' cannot be united: {}", dataset.schema.name, error.what());
      if (!keepApart) throw Error(cause);
      SplitUp(dataset, keepApart, cause);
    }
  }
  std::ranges::sort(keys_);
  std::uint64_t end = firstOffset;
  for (const Span& key : keys_) {
    if (key.offset < end) throw Error(Format("two extents overlap at offset {}", key.offset));
    end = key.End();
  }
}

}  // namespace sheaf

#include "sheaf/format/catalog.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

bool ComesBefore(const Record& left, const Record& right) {
  if (left.orderKey.has_value() != right.orderKey.has_value()) return left.orderKey.has_value();
  if (!left.orderKey) return left.offset < right.offset;
  return std::tie(left.orderKey, left.rank, left.writer, left.sequence) <
         std::tie(right.orderKey, right.rank, right.writer, right.sequence);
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

bool Catalog::Knows(const Record& cluster) const {
  const auto found = datasets_.find(cluster.dataset);
  return found != datasets_.end() && found->second.schemaHash == cluster.schemaHash;
}

void Catalog::Add(Record record) {
  if (record.kind == RecordKind::kCluster && !Knows(record)) {
    throw Error(Format("the cluster at offset {} belongs to no schema in the file", record.offset));
  }
  keys_.insert(keys_.end(), record.keys.begin(), record.keys.end());
  paddingBytes_ += record.paddingBytes;

  if (record.kind == RecordKind::kSchema) {
    if (datasets_.contains(record.dataset)) throw Error(Format("dataset {} has two schemas", record.dataset));
    NamedSchema schema = DecodeSchemaAttachment(record.attachment);
    CheckPath(schema.name);
    Dataset& dataset = datasets_[record.dataset];
    dataset.schema = std::move(schema);
    dataset.schemaHash = record.schemaHash;
    dataset.maxKeySize = record.maxKeySize;
    return;
  }
  Dataset& dataset = datasets_.at(record.dataset);
  std::pair attachment(record.dataset, std::exchange(record.attachment, {}));
  if (attachment != lastAttachment_) {
    dataset.streamedTypes.merge(DecodeTypesAttachment(attachment.second));
    lastAttachment_ = std::move(attachment);
  }
  dataset.clusters.push_back(std::move(record));
}

void Catalog::Seal(std::uint64_t firstOffset) {
  std::ranges::sort(keys_);
  std::uint64_t end = firstOffset;
  for (const Span& key : keys_) {
    if (key.offset < end) throw Error(Format("two extents overlap at offset {}", key.offset));
    end = key.End();
  }
  for (auto& [index, dataset] : datasets_) std::ranges::sort(dataset.clusters, ComesBefore);
}

}  // namespace sheaf

#include "sheaf/tools/findings.hpp"

#include <algorithm>
#include <map>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

constexpr const char* kNoSchema = "it holds no intact schema, so nothing can be recovered";

}  // namespace

FoundIdentity Identify(const ByteSource& source, const Warn& warn) {
  std::optional<Head> head;
  std::string cause;
  try {
    head = ReadHead(source);
    cause = head->length == 0 ? "it has no cluster records, so sheaf did not write it" : kNoSchema;
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    cause = error.what();
  }
  const auto uuid = FindUuid(source, head ? std::optional(head->uuid) : std::nullopt);
  if (!uuid) throw Error(cause);
  if (!head || head->length == 0 || head->uuid != *uuid) warn("the file header is damaged; the records do without it");
  return {.uuid = *uuid, .head = head};
}

bool Findings::Keeps(const Record& record) {
  end_ = record.keys.back().End();
  if (record.kind == RecordKind::kCluster) compression_ = record.content.compression;
  if (record.isOfTask) {
    tasks_.Add(record);
    return false;
  }
  if (record.kind == RecordKind::kSchema) schemas_.emplace(record.dataset, record.schemaHash);
  const bool isKnown = schemas_.contains({record.dataset, record.schemaHash});
  if (!isKnown) ++lost_;
  return isKnown;
}

void Findings::End(std::uint64_t damaged, const Warn& warn) {
  if (schemas_.empty() && tasks_.IsEmpty()) throw Error(kNoSchema);
  if (lost_ > 0) warn(Format("{} clusters are lost with their dataset's damaged schema", lost_));
  lost_ += damaged;
}

void ReportRecovered(const Catalog& catalog, Recovery& recovery) {
  for (const auto& [index, dataset] : catalog.Datasets()) {
    auto& total = recovery.datasets.emplace_back(dataset.schema.name, dataset.clusters.size());
    std::map<std::array<std::uint64_t, 3>, std::vector<const Record*>> byWriter;
    for (const Record& cluster : dataset.clusters) {
      total.entries += cluster.content.entries;
      if (recovery.tasks.empty()) byWriter[{cluster.rank, cluster.writer, cluster.attempt}].push_back(&cluster);
    }
    for (const auto& [id, clusters] : byWriter) {
      auto& writer = recovery.writers.emplace_back(dataset.schema.name, id[0], id[1], clusters.size());
      for (const Record* cluster : clusters) writer.entries += cluster->content.entries;
      writer.missingClusters = std::ranges::max(clusters, {}, &Record::sequence)->sequence + 1 - clusters.size();
    }
  }
}

}  // namespace sheaf

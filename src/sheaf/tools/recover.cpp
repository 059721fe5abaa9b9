#include "sheaf/recover.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/format/task_counter.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/options.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/tools/recovery_output.hpp"
#include "sheaf/tools/salvage.hpp"
#include "sheaf/tools/task_recovery.hpp"
#include "sheaf/tools/url_recovery.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kBufferSize = 4 * kMiB;
constexpr const char* kNoSchema = "it holds no intact schema, so nothing can be recovered";

constexpr const char* kHasTasks = "only 'sheaf commit' finishes a shared file itself";

/// What the input says of itself. Only the UUID is certain, as it is that of the records.
struct Identity {
  Uuid uuid{};
  std::optional<Head> head;  ///< If it can be read. No checksum covers it.
};

Identity Identify(const ByteSource& source, const Warn& warn) {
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

struct Scanned {
  std::uint64_t lostClusters = 0;
  std::uint64_t end = 0;  ///< Of the last intact record.
  std::uint32_t compression = WriteOptions().compression;
  FoundTasks tasks;
};

/// Hands on the intact schemas, and the intact clusters that have one. Those of tasks are only collected.
Scanned Scan(const ByteSource& source, const Uuid& uuid, const Catalog& catalog, const Warn& warn,
             const IntactRecordHandler& keep) {
  Scanned scanned;
  std::uint64_t orphans = 0;
  const std::uint64_t damaged = ScanRecords(source, uuid, [&](Record record, std::span<const ByteView> pages) {
    scanned.end = record.keys.back().End();
    if (record.kind == RecordKind::kCluster) scanned.compression = record.content.compression;
    if (record.isOfTask) {
      scanned.tasks.Add(std::move(record));
    } else if (catalog.Knows(record)) {
      keep(std::move(record), pages);
    } else {
      ++orphans;
    }
  });
  if (catalog.Datasets().empty() && scanned.tasks.IsEmpty()) throw Error(kNoSchema);
  if (orphans > 0) warn(Format("{} clusters are lost with their dataset's damaged schema", orphans));
  scanned.lostClusters = damaged + orphans;
  return scanned;
}

/// Appends intact records to a new file, one after the other.
class Repacker {
 public:
  explicit Repacker(RecoveryOutput& output) : output_(&output), end_(output.GetHead().length) {}

  Record Append(Record record, std::span<const ByteView> pages) {
    std::vector<ByteView> blobs;
    std::map<std::uint64_t, std::size_t> blobAt;  // Merged pages stay merged.
    auto bytes = pages.begin();
    for (ColumnPages& column : record.content.columns) {
      for (Page& page : column.pages) {
        const auto [known, isNew] = blobAt.try_emplace(page.offset, blobs.size());
        if (isNew) blobs.push_back(*bytes);
        page.offset = known->second;
        ++bytes;
      }
    }
    const Geometry geometry{.maxKeySize = record.maxKeySize};
    record.file = output_->GetHead().uuid;
    record.keys.clear();
    record.paddingBytes = 0;
    Extent extent(std::move(record), blobs, geometry);
    output_->Write(extent, end_);
    end_ += extent.Length();
    return std::move(extent.GetRecord()).value();
  }

  std::uint64_t End() const { return end_; }

 private:
  RecoveryOutput* output_;
  std::uint64_t end_;
};

/// Returns nothing, and leaves the input as it is, where finishing it could lose something.
std::optional<Recovery> RecoverInPlace(const std::string& input, const std::string& path, const Warn& warn) {
  const auto decline = [&](std::string_view reason) {
    warn(Format("{}, so '{}' is copied instead of finished in place", reason, input));
    return std::nullopt;
  };
  if (!SchemeOf(path).empty()) return decline("the output is a URL");
  if (!ShowsClaims(input)) return decline("locks cannot tell here whether a job on any node is still writing");
  OutputFile output(input, path);
  const auto source = OpenInput(input);  // Its size is final only now that it is claimed.
  if (!output.GetDescriptor().IsAt(input)) throw Error("it was replaced while it was being opened");
  if (FindTaskCounter(output.GetDescriptor())) return decline(kHasTasks);
  std::vector<std::string> warnings;  // A copy would repeat them.
  const Warn later = [&](const std::string& text) { warnings.push_back(text); };
  const Identity identity = Identify(*source, later);
  Catalog catalog;
  const Scanned scanned = Scan(*source, identity.uuid, catalog, later,
                               [&](Record record, auto /*pages*/) { catalog.Add(std::move(record)); });
  if (!scanned.tasks.IsEmpty()) return decline(kHasTasks);
  if (!Salvage(source, identity.uuid, identity.head, scanned.end, catalog, later)) {
    return decline("the result has less than the finished file lists");
  }
  std::ranges::for_each(warnings, warn);

  catalog.Seal(kFirstKeyOffset, warn);
  Head head = FitHead(identity.head.value_or(Head()), path, catalog.Keys().front().offset);
  head.uuid = identity.uuid;
  head.compression = scanned.compression;
  output.StayAsPrivate();
  output.KeepReplaced(warn);
  Recovery recovery;
  try {
    // Past all that the file holds, so that the tail destroys nothing.
    const std::uint64_t tail = std::max(source->Size(), catalog.Keys().back().End());
    const std::uint64_t padding = CloseGaps(output, head.length, catalog.Keys(), tail, tail);
    recovery.summary = Publish(output, head, catalog, tail, kBufferSize);
    recovery.summary.paddingBytes += padding;
  } catch (const Error& error) {
    const std::string kept = output.GiveUp(true);
    if (kept.empty() || kept == output.GetAddress().path) throw;
    throw Error(Format("{}; it is now '{}'", error.what(), kept));
  }
  recovery.damagedClusters = scanned.lostClusters;
  ReportRecovered(catalog, recovery);
  WarnOfFilled(recovery.summary, warn);
  return recovery;
}

}  // namespace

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

Recovery RecoverByCopy(const std::shared_ptr<const ByteSource>& source, const std::string& original,
                       const std::string& path, bool mayReplace, const Warn& warn) {
  const Identity identity = Identify(*source, warn);
  const std::unique_ptr<RecoveryOutput> output = OpenRecoveryOutput(path, original, mayReplace, warn);
  try {
    Repacker repacker(*output);
    Catalog catalog;
    const auto keep = [&](Record record, std::span<const ByteView> pages, const std::string& owner = {}) {
      catalog.Add(repacker.Append(std::move(record), pages), owner);
    };
    const Scanned scanned = Scan(*source, identity.uuid, catalog, warn, keep);
    Recovery recovery;
    if (!scanned.tasks.IsEmpty()) recovery.tasks = scanned.tasks.Keep(*source, keep, catalog, warn);
    Salvage(source, identity.uuid, identity.head, scanned.end, catalog, warn, !scanned.tasks.IsEmpty());
    catalog.Seal(output->GetHead().length, warn);
    recovery.summary = output->Publish(catalog, scanned.compression, repacker.End());
    recovery.damagedClusters = scanned.lostClusters;
    ReportRecovered(catalog, recovery);
    WarnOfFilled(recovery.summary, warn);
    return recovery;
  } catch (...) {
    output->GiveUp();
    throw;
  }
}

Recovery Recover(const std::string& input, const std::string& output, const RecoverOptions& options) {
  if (output.empty() && !IsStoreUrl(input)) throw UsageError("name the file to make, with --output");
  if (!IsLocal(input)) return RecoverAtUrl(input, output, options);
  OpenInput(input);  // Says best what is wrong with a name.
  std::error_code ignored;
  if (!options.inPlace && (std::filesystem::equivalent(input, output, ignored) ||
                           std::filesystem::equivalent(input, output + ".recovering", ignored))) {
    throw UsageError(Format("the output '{}' is also the input; name another, or recover in place", output));
  }
  try {
    RequireNotLive(input);
    const Warn warn = options.onWarning ? options.onWarning : PrintWarning;
    if (options.inPlace) {
      if (const auto recovery = RecoverInPlace(input, output, warn)) return *recovery;
    }
    return RecoverByCopy(OpenInput(input), input, output, options.replace, warn);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Format("cannot recover '{}': {}", input, Describe(error)));
  }
}

}  // namespace sheaf

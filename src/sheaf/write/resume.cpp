#include "sheaf/write/resume.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/format/task_counter.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/write/charter.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

Coverage CoverageOf(const Catalog& catalog) {
  Coverage coverage;
  for (const auto& [index, dataset] : catalog.Datasets()) {
    std::vector<Span>& ranges = coverage[dataset.schema.name];
    for (const Record& cluster : dataset.clusters) {
      const std::uint64_t first = cluster.orderKey.value().front();
      if (ranges.empty() || ranges.back().End() != first) ranges.push_back({.offset = first, .length = 0});
      ranges.back().length += cluster.covered;
    }
  }
  return coverage;
}

std::optional<Resumed> TakeOver(const std::string& partial, const std::string& path, ByteView charter,
                                const WriteOptions& options) {
  if (!ShowsClaims(partial)) throw Error("locks cannot tell here whether a job on any node is still writing it");
  Resumed resumed{.output = std::make_unique<OutputFile>(partial, path)};
  if (FindTaskCounter(resumed.output->GetDescriptor())) throw Error("it is a shared file that tasks have begun");
  const auto source = OpenInput(partial);
  const auto uuid = FindUuid(*source, std::nullopt);
  if (!uuid) return std::nullopt;

  Catalog catalog;
  ScanRecords(*source, *uuid, [&](Record record, auto /*pages*/) {
    ThrowIfStopped();
    const bool isSchema = record.kind == RecordKind::kSchema;
    // At once, so that a refusal does not wait for the whole file to be read.
    if (isSchema && (resumed.records.empty() || !record.notes.empty())) RequireSameJob(record.notes, charter, options);
    if (!isSchema && (record.covered == 0 || !catalog.Knows(record))) return;
    catalog.Add(resumed.records.emplace_back(std::move(record)));
  });
  if (resumed.records.empty()) return std::nullopt;
  catalog.Seal(kFirstKeyOffset);
  resumed.coverage = CoverageOf(catalog);
  resumed.end = std::max(source->Size(), catalog.Keys().back().End());

  // A commit may have got as far as the header.
  resumed.head = FitHead({.uuid = *uuid, .compression = options.compression}, path, catalog.Keys().front().offset);
  WriteHead(*resumed.output, resumed.head);
  resumed.output->Sync();
  return resumed;
}

}  // namespace

Bytes EncodeCoverage(const Coverage& coverage) {
  Encoder out;
  for (const auto& [name, ranges] : coverage) {
    out.Blob(name).U64(ranges.size());
    for (const Span& range : ranges) out.U64(range.offset).U64(range.length);
  }
  return out.Take();
}

Coverage DecodeCoverage(ByteView bytes) {
  Coverage coverage;
  for (Decoder in(bytes); !in.AtEnd();) {
    std::vector<Span>& ranges = coverage[std::string(in.Blob())];
    ranges.resize(in.U64());
    for (Span& range : ranges) range = {.offset = in.U64(), .length = in.U64()};
  }
  return coverage;
}

bool HoldsMoreThanAHead(const Descriptor& file) {
  const auto source = OpenInput(file.ProcPath());
  try {
    return source->Size() > 0 && (ReadHead(*source).IsCommitted() || ReadHead(*source).length < source->Size());
  } catch (const Error&) {
    return true;
  }
}

std::optional<Resumed> Resume(const std::string& path, ByteView charter, const WriteOptions& options) {
  const std::string partial = PartialPathOf(path);
  if (IsDevicePath(path) || !Exists(partial)) return std::nullopt;
  try {
    return TakeOver(partial, path, charter, options);
  } catch (const LiveError&) {
    throw;
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw Error(Format("cannot resume '{}': {}; it is left as it is", partial, error.what()));
  }
}

}  // namespace sheaf

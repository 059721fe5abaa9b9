#include "sheaf/write/resume.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/format/gathered_records.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/shared_scan.hpp"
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

class Resumer {
 public:
  Resumer(const Group& group, std::string path, ByteView charter, const WriteOptions& options)
      : group_(group), path_(std::move(path)), charter_(charter), options_(&options) {}

  std::optional<Resumed> Run(bool mayWrite) {
    const Bytes uuid = group_.OnRoot([&] {
      partial_ = PartialPathOf(path_);
      if (IsDevicePath(path_) || !Exists(partial_)) return Bytes();
      Refusing([&] { Claim(); });
      return uuid_ ? Bytes(uuid_->data(), uuid_->size()) : Bytes();
    });
    if (uuid.empty()) return std::nullopt;
    std::ranges::copy(uuid, uuid_.emplace().begin());

    partial_ = group_.Broadcast(partial_);
    const SharedInput input = ShareInput(group_, 1, source_, [&] { return OpenInput(partial_); });
    group_.Together([&] { Refusing([&] { Scan(input); }); });
    const bool sharesLists = mayWrite && IsWorthSharing(group_, resumed_.held);
    std::vector<Record> found = GatherRecords(group_, resumed_.held, !sharesLists);
    if (!sharesLists) resumed_.held.clear();
    group_.Together([&] { Refusing([&] { TakeOver(std::move(found)); }); });
    if (group_.Sum(resumed_.records.size()) == 0) return std::nullopt;
    return std::move(resumed_);
  }

 private:
  void Refusing(const std::function<void()>& step) const {
    try {
      step();
    } catch (const LiveError&) {
      throw;
    } catch (const IoError&) {
      throw;
    } catch (const Error& error) {
      throw Error(Format("cannot resume '{}': {}; it is left as it is", partial_, error.what()));
    }
  }

  void Claim() {
    if (!ShowsClaims(partial_)) throw Error("locks cannot tell here whether a job on any node is still writing it");
    resumed_.output = std::make_unique<OutputFile>(partial_, path_);
    if (FindTaskCounter(resumed_.output->GetDescriptor())) throw Error("it is a shared file that tasks have begun");
    source_ = OpenInput(partial_);
    uuid_ = FindUuid(*source_, std::nullopt);
  }

  void Scan(const SharedInput& input) {
    bool isFirst = group_.IsRoot();
    // At once, so that a refusal does not wait for the whole file to be read.
    const auto checkJob = [&](const Record& record, auto /*pages*/) {
      if (record.kind != RecordKind::kSchema) return;
      if (std::exchange(isFirst, false) || !record.notes.empty()) RequireSameJob(record.notes, charter_, *options_);
    };
    resumed_.held = ScanShare(input, uuid_.value(), checkJob).records;
  }

  /// The other ranks find nothing here.
  void TakeOver(std::vector<Record> found) {
    Catalog catalog;
    for (Record& record : found) {
      const bool isSchema = record.kind == RecordKind::kSchema;
      if (isSchema && resumed_.records.empty()) RequireSameJob(record.notes, charter_, *options_);
      if (!isSchema && (record.covered == 0 || !catalog.Knows(record))) continue;
      catalog.Add(resumed_.records.emplace_back(std::move(record)));
    }
    if (resumed_.records.empty()) return;
    catalog.Seal(kFirstKeyOffset);
    resumed_.coverage = CoverageOf(catalog);
    resumed_.end = std::max(source_->Size(), catalog.Keys().back().End());

    // A commit may have got as far as the header.
    resumed_.head =
        FitHead({.uuid = uuid_.value(), .compression = options_->compression}, path_, catalog.Keys().front().offset);
    WriteHead(*resumed_.output, resumed_.head);
    resumed_.output->Sync();
  }

  Group group_;
  std::string path_;
  std::string partial_;
  ByteView charter_;
  const WriteOptions* options_;
  std::shared_ptr<const ByteSource> source_;
  std::optional<Uuid> uuid_;
  Resumed resumed_;
};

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

std::optional<Resumed> Resume(const Group& group, const std::string& path, ByteView charter,
                              const WriteOptions& options, bool mayWrite) {
  return Resumer(group, path, charter, options).Run(mayWrite);
}

}  // namespace sheaf

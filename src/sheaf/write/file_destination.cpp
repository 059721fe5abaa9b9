// A file as the destination: created on rank 0, opened on the others, and filled as its strategy says.
#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/task_counter.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/storage/alignment.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/write/destination.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/tuned_settings.hpp"

namespace sheaf {
namespace {

void CheckDirectIo(const WriteOptions& options, std::uint64_t block) {
  for (const auto& [name, size] :
       {std::pair{"alignment", options.alignment.value_or(block)}, {"buffer-size", options.bufferSize}}) {
    if (size % block != 0) {
      throw UsageError(Format("option {}: Direct I/O needs a multiple of {}, not {}", name, block, size));
    }
  }
}

bool MayWriteBehind(const WriteOptions& options, const StrategyKind& kind, const Group& group, bool isDevice) {
  if (isDevice) return false;  // There is no wait to hide, and it costs memory.
  // These ask for a cluster to be in the file before its writer goes on.
  if (options.localLock != "none" || options.syncInterval == 0.0) return false;
  return !kind.needsMpi || (group.UsesMpi() && HasThreadMultiple());
}

Alignment ChooseAlignment(const WriteOptions& options, const OutputFile& output, int writingNodes) {
  if (const auto step = options.alignment) {
    // Nobody has asked for the zeros, and a small file would be little else.
    const std::uint64_t block = RoundUp(SmallestBlock(), output.IoAlignment());
    const bool leavesHoles = IsTuned(options, "alignment") && output.GetLayout().fileSystem == "lustre";
    return {.step = *step, .written = leavesHoles && *step % block == 0 ? block : *step};
  }
  const Alignment usual = AutoAlignment(output.GetDescriptor(), output.GetLayout(), writingNodes, options.clusterSize);
  const std::uint64_t written = RoundUp(usual.written, output.IoAlignment());
  return {.step = RoundUp(usual.step, written), .written = written};
}

/// What rank 0 decides and tells the others.
struct Decision {
  OutputFile::Address address;
  Layout layout;
  Alignment alignment;
  std::uint64_t block = 0;       ///< The unit of Direct I/O, or 1.
  std::uint64_t earlierEnd = 0;  ///< Of what earlier runs wrote, if it resumes them.
  std::uint64_t attempt = 0;
  Coverage coverage;
  Uuid uuid{};

  Bytes Encode() const {
    Encoder out;
    out.Blob(address.path).U8(address.isDevice ? 1 : 0).Blob(EncodeLayout(layout));
    out.U64(alignment.step).U64(alignment.written).U64(block).U64(earlierEnd).U64(attempt);
    return out.Blob(EncodeCoverage(coverage)).Raw({uuid.data(), uuid.size()}).Take();
  }

  static Decision Decode(ByteView bytes) {
    Decoder in(bytes);
    Decision decision{.address = {.path = std::string(in.Blob()), .isDevice = in.U8() != 0},
                      .layout = DecodeLayout(in.Blob()),
                      .alignment = {.step = in.U64(), .written = in.U64()},
                      .block = in.U64(),
                      .earlierEnd = in.U64(),
                      .attempt = in.U64(),
                      .coverage = DecodeCoverage(in.Blob())};
    std::ranges::copy(in.Raw(decision.uuid.size()), decision.uuid.begin());
    return decision;
  }
};

std::unique_ptr<OutputFile> Join(const Decision& decision, const OutputSettings& settings) {
  std::unique_ptr<OutputFile> output = JoinFile(decision.address, settings, decision.uuid);
  if (decision.block % output->IoAlignment() != 0) {
    throw Error(
        Format("Direct I/O needs blocks of {} bytes here and of {} on rank 0", output->IoAlignment(), decision.block));
  }
  return output;
}

class FileDestination final : public Destination {
 public:
  FileDestination(const Group& group, Failure& failure) : group_(group), failure_(&failure) {}
  void Open(const std::string& path, Opening& opening);

  std::string Name() const override { return output_->GetAddress().path; }
  void CheckThread() const override { strategy_->CheckThread(); }
  void Place(Extent& extent, Lane& lane) override {
    try {
      strategy_->Place(extent, lane);
    } catch (...) {
      hasFailedToPlace_ = true;
      throw;
    }
    if (hasLostName_) return;
    try {
      output_->LookForName();
    } catch (const SystemError&) {
      return;  // Publish looks again.
    } catch (const Error&) {
      hasLostName_ = true;
      throw;
    }
  }
  bool HasLostName() const override { return hasLostName_ && !hasFailedToPlace_; }
  void Sync(bool evenIfClean) override {
    if (!evenIfClean || output_->IsDevice()) {
      output_->Sync();
      return;
    }
    output_->GetDescriptor().Sync();
    if (group_.IsRoot() && !hasSyncedName_.exchange(true)) SyncFolder(folder_);
  }

  std::vector<Record> Finish() override {
    std::vector<Record> records = strategy_->Finish();
    failure_->Catch([&] {
      std::ranges::move(records, std::back_inserter(earlierRecords_));
      records = std::move(earlierRecords_);
    });
    failure_->Catch([&] {
      output_->Sync();  // What an aggregator has written since this rank's own sync.
      // Also makes CephFS's kernel client learn how far the other nodes have written.
      if (group_.IsRoot()) output_->NoteSize();
    });
    group_.Barrier();  // Rank 0 sees any cut that comes too late for another rank's check.
    if (!failure_->IsSet()) failure_->Catch([&] { output_->RequireUnchanged(); });
    return records;
  }

  bool SharesLists(std::span<const Record> records) const override {
    return !hasOneWriter_ && IsWorthSharing(group_, records);
  }

  void WriteLists(Catalog& catalog, std::vector<Record> held, std::uint64_t end) override {
    group_.Together([&] { std::ranges::move(earlierHeld_, std::back_inserter(held)); });
    WriteListsToFile(group_, *output_, catalog, held,
                     {.offset = end, .alignment = writtenPadding_, .compression = head_.compression});
  }

  void Close() override { output_->Close(); }

  Summary Publish(const Catalog& catalog, std::uint64_t end) override {
    if (resumedAt_ > 0) output_->StopDirectIo();  // The earlier runs need not have kept to its blocks.
    const std::uint64_t gaps = resumedAt_ > 0 ? CloseGaps(*output_, head_.length, catalog.Keys(), end, resumedAt_) : 0;
    Summary summary = sheaf::Publish(*output_, head_, catalog, end, options_.bufferSize);
    // A few blocks of padding are a large share of a tiny file, and no cause for concern.
    if (summary.paddingBytes > std::max(summary.fileBytes / 10, 64 * kKiB) && !output_->IsDevice()) {
      const auto padding = static_cast<double>(summary.paddingBytes);
      const auto size = static_cast<double>(summary.fileBytes);
      options_.onWarning(
          Format("padding is {} of the file's {} ({:.0f} %); lower the alignment ({}) or write larger clusters",
                 FormatVolume(padding), FormatVolume(size), 100 * padding / size, FormatSize(*options_.alignment)));
    }
    summary.paddingBytes += gaps;
    return summary;
  }

  std::string GiveUp(bool hasClusters) noexcept override {
    return output_ ? output_->GiveUp(hasClusters || isResumed_) : "";
  }

 private:
  Decision Decide(const std::string& path, const WriteOptions& options, OutputSettings settings,
                  std::optional<Resumed>& resumed);
  /// Collective. Takes the first that can be made, and names it in the options.
  void StartStrategy(std::span<const StrategyKind* const> kinds, PlacementContext context, WriteOptions& options);

  Group group_;
  Failure* failure_;
  WriteOptions options_;
  Head head_;
  bool isResumed_ = false;  ///< Known on rank 0, as are the earlier records and the folder.
  std::uint64_t resumedAt_ = 0;
  std::vector<Record> earlierRecords_;
  std::vector<Record> earlierHeld_;  ///< On the other ranks.
  bool hasOneWriter_ = false;
  std::uint64_t writtenPadding_ = 1;
  std::filesystem::path folder_;
  std::atomic<bool> hasSyncedName_ = false;
  std::atomic<bool> hasLostName_ = false;
  std::atomic<bool> hasFailedToPlace_ = false;
  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<Strategy> strategy_;  ///< Uses `output_`, so it is destroyed first.
};

Decision FileDestination::Decide(const std::string& path, const WriteOptions& options, OutputSettings settings,
                                 std::optional<Resumed>& resumed) {
  Decision decision{.uuid = RandomUuid()};
  if (resumed) {
    isResumed_ = true;
    output_ = std::move(resumed->output);
    output_->GoOn(settings);
    head_ = resumed->head;
    earlierRecords_ = std::move(resumed->records);
    decision = {.earlierEnd = resumed->end,
                .attempt = RandomNumber(),
                .coverage = std::move(resumed->coverage),
                .uuid = head_.uuid};
  } else {
    settings.checkLeftover = [&](const Descriptor& partial) {
      RequireNotShared(partial);
      return !options.resume || HoldsMoreThanAHead(partial);
    };
    output_ = std::make_unique<OutputFile>(path, settings);
  }
  CheckDirectIo(options, output_->IoAlignment());
  decision.address = output_->GetAddress();
  decision.layout = output_->GetLayout();
  decision.alignment = ChooseAlignment(options, *output_, hasOneWriter_ ? 1 : group_.Nodes());
  decision.block = output_->IoAlignment();
  std::error_code ignored;
  folder_ = std::filesystem::absolute(FolderOf(decision.address.path), ignored);
  return decision;
}

void FileDestination::StartStrategy(std::span<const StrategyKind* const> kinds, PlacementContext context,
                                    WriteOptions& options) {
  const bool asksToWriteBehind = options.writeBehind;
  for (const StrategyKind* kind : kinds) {
    options.strategy = kind->name;
    options.writeBehind = asksToWriteBehind && MayWriteBehind(options, *kind, group_, output_->IsDevice());
    context.releasesPages = options.writeBehind;
    try {
      strategy_ = MakeStrategy(*kind, context);
      return;
    } catch (const Error& error) {
      if (kind == kinds.back() || !group_.HasAgreedOn(error)) throw;
    }
  }
}

void FileDestination::Open(const std::string& path, Opening& opening) {
  WriteOptions& options = opening.options;
  const OutputSettings settings{.directIo = options.directIo,
                                .preallocate = options.preallocate,
                                .striping = options.striping,
                                .ranks = group_.Size(),
                                .warn = options.onWarning};
  const std::vector<const StrategyKind*> kinds = options.strategy == "auto"
                                                     ? AutoStrategies(group_, options.localLock != "none")
                                                     : std::vector{FindStrategy(options.strategy)};
  const StrategyKind& kind = *kinds.front();
  hasOneWriter_ = kind.hasOneWriter;
  std::optional<Resumed> resumed;
  if (options.resume) resumed = Resume(group_, path, opening.charter, options, !hasOneWriter_);
  if (resumed) earlierHeld_ = std::move(resumed->held);
  const Decision decision =
      Decision::Decode(group_.OnRoot([&] { return Decide(path, options, settings, resumed).Encode(); }));
  const auto [alignment, written] = decision.alignment;
  options.alignment = alignment;
  writtenPadding_ = written;
  options.preallocate = options.preallocate && !decision.address.isDevice;
  if (decision.address.isDevice) options.syncInterval = options.flushInterval = std::nullopt;

  const std::uint64_t block = std::max(decision.block, 4 * kKiB);
  const Span counterBlock{.offset = std::max(block, RoundUp(decision.earlierEnd, block)), .length = block};
  opening.layout = decision.layout;
  opening.geometry = {.alignment = alignment,
                      .writtenPadding = written,
                      .maxKeySize = options.maxKeySize,
                      .lead = kind.writesKeyApart ? RoundUp(kBlobKeySize, decision.block) : kBlobKeySize};
  Head& head = opening.head;
  head.name = StoredFileName(path);
  head.uuid = decision.uuid;
  head.compression = options.compression;
  const std::uint64_t headBytes = kind.needsCounterBlock ? counterBlock.End() : EncodeHead(head).size();
  head.length = RoundUp(headBytes, alignment);

  if (decision.earlierEnd > 0) opening.resumedAt = resumedAt_ = RoundUp(counterBlock.End(), alignment);
  opening.attempt = decision.attempt;
  opening.coverage = decision.coverage;

  if (!isResumed_) head_ = head;
  options_ = options;

  group_.Together([&] {
    if (!group_.IsRoot() || isResumed_) return;
    WriteHead(*output_, head, RoundUp(headBytes, written));
    if (options.syncInterval) Sync(true);
    if (group_.Nodes() > 1) output_->Sync();  // NFS shows other nodes nothing before.
  });
  group_.Together([&] {
    if (!group_.IsRoot()) output_ = Join(decision, settings);
  });
  StartStrategy(kinds,
                {.group = group_,
                 .output = output_.get(),
                 .failure = failure_,
                 .geometry = opening.geometry,
                 .uuid = head.uuid,
                 .firstOffset = resumedAt_ > 0 ? resumedAt_ : head.length,
                 .counterBlock = counterBlock,
                 .bufferSize = options.bufferSize,
                 .syncsEachExtent = options.syncInterval == 0.0,
                 .writesUnderLock = options.localLock != "none",
                 .lockDir = options.lockDir},
                options);
}

}  // namespace

void OpenFileDestination(const Group& group, const std::string& path, Opening& opening, Failure& failure) {
  auto file = std::make_unique<FileDestination>(group, failure);
  try {
    file->Open(path, opening);
  } catch (...) {
    file->GiveUp(false);
    throw;
  }
  opening.destination = std::move(file);
}

}  // namespace sheaf

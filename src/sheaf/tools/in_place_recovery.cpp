#include "sheaf/tools/in_place_recovery.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/gathered_records.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/task_counter.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/tools/findings.hpp"
#include "sheaf/tools/salvage.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {
namespace {

class InPlaceRecovery {
 public:
  InPlaceRecovery(const Group& group, std::string input, std::string path, Warn warn)
      : group_(group), input_(std::move(input)), path_(std::move(path)), warn_(std::move(warn)) {}

  std::optional<Recovery> Run(int threads) {
    if (Declines([&] { return Claim(); })) return std::nullopt;
    std::ranges::copy(group_.Broadcast(Bytes(identity_.uuid.data(), identity_.uuid.size())), identity_.uuid.begin());
    const SharedInput input = ShareInput(group_, threads, source_, [&] {
      // A node's own disk may have an equal copy, whose page lists would not reach rank 0's file.
      if (!IsClaimed(input_)) throw Error("it is not the file that rank 0 has claimed");
      return OpenInput(input_);
    });
    ScannedShare own;
    group_.Together([&] { own = ScanShare(input, identity_.uuid); });
    const std::uint64_t damaged = group_.Sum(own.damaged);
    const bool sharesLists = input.ranks > 1 && IsWorthSharing(group_, own.records);
    std::vector<Record> found = GatherRecords(group_, own.records, !sharesLists);
    if (Declines([&] { return List(std::move(found), damaged); })) return std::nullopt;

    try {
      return Finish(sharesLists, own.records);
    } catch (const Error& error) {
      if (!group_.HasAgreedOn(error)) throw;
      if (!group_.IsRoot()) output_ = nullptr;
      const std::string moved = group_.OnRoot([&] {
        const std::string kept = output_->GiveUp(true);
        return kept == output_->GetAddress().path ? "" : kept;
      });
      if (moved.empty()) throw;
      throw Agreed<Error>(Format("{}; it is now '{}'", error.what(), moved));
    }
  }

 private:
  static constexpr const char* kHasTasks = "only 'sheaf commit' finishes a shared file itself";

  /// Collective. `step` runs on rank 0, and returns a reason or nothing.
  bool Declines(const std::function<std::string()>& step) const {
    const std::string reason = group_.OnRoot(step);
    if (reason.empty()) return false;
    if (group_.IsRoot()) warn_(Format("{}, so '{}' is copied instead of finished in place", reason, input_));
    return true;
  }

  /// A copy would repeat these.
  Warn Later() {
    return [this](const std::string& text) { warnings_.push_back(text); };
  }

  std::string Claim() {
    if (!SchemeOf(path_).empty()) return "the output is a URL";
    if (!ShowsClaims(input_)) return "locks cannot tell here whether a job on any node is still writing";
    output_ = std::make_unique<OutputFile>(input_, path_);
    source_ = OpenInput(input_);  // Its size is final only now that it is claimed.
    if (!output_->GetDescriptor().IsAt(input_)) throw Error("it was replaced while it was being opened");
    if (FindTaskCounter(output_->GetDescriptor())) return kHasTasks;
    identity_ = Identify(*source_, Later());
    return {};
  }

  std::string List(std::vector<Record> found, std::uint64_t damaged) {
    for (Record& record : found) {
      if (findings_.Keeps(record)) catalog_.Add(std::move(record));
    }
    findings_.End(damaged, Later());
    if (!findings_.Tasks().IsEmpty()) return kHasTasks;
    if (!Salvage(source_, identity_.uuid, identity_.head, findings_.RecordsEnd(), catalog_, Later())) {
      return "the result has less than the finished file lists";
    }
    std::ranges::for_each(warnings_, warn_);
    catalog_.Seal(kFirstKeyOffset, warn_);
    head_ = FitHead(identity_.head.value_or(Head()), path_, catalog_.Keys().front().offset);
    head_.uuid = identity_.uuid;
    head_.compression = findings_.Compression();
    output_->StayAsPrivate();
    output_->KeepReplaced(warn_);
    return {};
  }

  Recovery Finish(bool sharesLists, std::span<const Record> held) {
    const OutputSettings settings{.ranks = group_.Size()};
    TailStart tail{.compression = head_.compression};
    group_.Together([&] {
      if (!group_.IsRoot()) return;
      if (sharesLists) {
        output_->GoOn(settings);
        tail.alignment = SharedAlignment(*output_);
      }
      // Past all that the file holds, so that the tail destroys nothing.
      tail.offset = RoundUp(std::max(source_->Size(), catalog_.Keys().back().End()), tail.alignment);
    });
    if (sharesLists) {
      group_.Together([&] {
        if (!group_.IsRoot()) output_ = std::make_unique<OutputFile>(OutputFile::Address{.path = input_}, settings);
      });
      WriteListsToFile(group_, *output_, catalog_, held, tail);
    }
    Recovery recovery;
    group_.Together([&] {
      if (!group_.IsRoot()) return;
      const std::uint64_t padding = CloseGaps(*output_, head_.length, catalog_.Keys(), tail.offset, tail.offset);
      recovery.summary = Publish(*output_, head_, catalog_, tail.offset, 4 * kMiB);
      recovery.summary.paddingBytes += padding;
      recovery.damagedClusters = findings_.LostClusters();
      ReportRecovered(catalog_, recovery);
      WarnOfFilled(recovery.summary, warn_);
    });
    return recovery;
  }

  Group group_;
  std::string input_;
  std::string path_;
  Warn warn_;
  std::unique_ptr<OutputFile> output_;
  // The rest is rank 0's, but for the UUID.
  std::shared_ptr<const ByteSource> source_;
  FoundIdentity identity_;
  std::vector<std::string> warnings_;
  Findings findings_;
  Catalog catalog_;
  Head head_;
};

}  // namespace

std::optional<Recovery> RecoverInPlace(const Group& group, int threads, const std::string& input,
                                       const std::string& path, const Warn& warn) {
  return InPlaceRecovery(group, input, path, warn).Run(threads);
}

}  // namespace sheaf

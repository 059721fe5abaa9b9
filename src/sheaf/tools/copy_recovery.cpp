#include "sheaf/tools/copy_recovery.hpp"

#include <mutex>
#include <unordered_map>

#include "sheaf/base/url.hpp"
#include "sheaf/format/gathered_records.hpp"
#include "sheaf/tools/findings.hpp"
#include "sheaf/tools/salvage.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {
namespace {

class CopyRecovery {
 public:
  CopyRecovery(const SharedInput& input, Warn warn) : input_(&input), group_(input.group), warn_(std::move(warn)) {}

  Recovery Run(const std::string& original, const std::string& path, bool mayReplace) {
    OnRoot([&] {
      identity_ = Identify(*input_->source, warn_);
      output_ = OpenRecoveryOutput(path, original, mayReplace, warn_, input_->ranks);
    });
    try {
      // A server or a store takes its extents one after the other.
      if (input_->ranks * input_->threads > 1 && SchemeOf(path).empty()) {
        CopyTogether();
      } else {
        OnRoot([&] { CopyWhileScanning(); });
      }
      OnRoot([&] {
        recovery_.summary = output_->Publish(catalog_, findings_.Compression(), end_);
        recovery_.damagedClusters = findings_.LostClusters();
        ReportRecovered(catalog_, recovery_);
        WarnOfFilled(recovery_.summary, warn_);
      });
      return recovery_;
    } catch (...) {
      if (output_) output_->GiveUp();
      throw;
    }
  }

 private:
  void OnRoot(const std::function<void()>& step) const {
    group_.Together([&] {
      if (group_.IsRoot()) step();
    });
  }

  void ChooseTasks(std::vector<Taken>& taken) {
    if (!findings_.Tasks().IsEmpty()) recovery_.tasks = findings_.Tasks().Choose(taken, objects_, warn_);
  }

  void Seal() {
    const bool hasTasks = !findings_.Tasks().IsEmpty();
    if (hasTasks) objects_.MoveTo(catalog_, warn_);
    Salvage(input_->source, identity_.uuid, identity_.head, findings_.RecordsEnd(), catalog_, warn_, hasTasks);
    catalog_.Seal(output_->GetHead().length, warn_);
  }

  void CopyWhileScanning() {
    const ByteSource& source = *input_->source;
    Repacker repacker(output_->GetHead().uuid, output_->GetHead().length,
                      [this](Extent& extent, std::uint64_t offset) { output_->Write(extent, offset); });
    const auto keep = [&](Record record, std::span<const ByteView> pages) {
      if (findings_.Keeps(record)) catalog_.Add(repacker.Append(std::move(record), pages));
    };
    findings_.End(ScanRecords(source, identity_.uuid, keep), warn_);
    std::vector<Taken> ofTasks;
    ChooseTasks(ofTasks);
    for (const Taken& taken : ofTasks) catalog_.Add(repacker.Append(source, identity_.uuid, taken), taken.owner);
    end_ = repacker.End();
    Seal();
  }

  /// Nothing has a place before all is scanned, so the input is read twice.
  void CopyTogether() {
    std::ranges::copy(group_.Broadcast(Bytes(identity_.uuid.data(), identity_.uuid.size())), identity_.uuid.begin());
    std::vector<Taken> taken;
    std::vector<std::uint64_t> lengths;
    ScanTogether(taken, lengths);
    SharedRepacker repacker(*input_, output_.get());
    repacker.Copy(identity_.uuid, taken, lengths, catalog_);
    end_ = repacker.End();
    OnRoot([&] { Seal(); });
    repacker.WriteLists(catalog_, findings_.Compression());
  }

  void ScanTogether(std::vector<Taken>& taken, std::vector<std::uint64_t>& lengths) {
    std::mutex mutex;
    Encoder measured;
    ScannedShare own;
    group_.Together([&] {
      own = ScanShare(*input_, identity_.uuid, [&](const Record& record, std::span<const ByteView> pages) {
        const std::uint64_t length = RepackedLength(record, pages);
        const std::scoped_lock lock(mutex);
        measured.U64(record.offset).U64(length);
      });
    });
    const std::uint64_t damaged = group_.Sum(own.damaged);
    const std::vector<Record> found = GatherRecords(group_, own.records, false);
    group_.Fold([&](ByteView others) { measured.Raw(others); }, [&] { return measured.Take(); });
    OnRoot([&] {
      for (const Record& record : found) {
        if (findings_.Keeps(record)) taken.push_back({.offset = record.offset, .owner = {}});
      }
      findings_.End(damaged, warn_);
      ChooseTasks(taken);
      std::unordered_map<std::uint64_t, std::uint64_t> lengthAt;
      for (Decoder in(measured.View()); !in.AtEnd();) {
        std::uint64_t& length = lengthAt[in.U64()];
        length = in.U64();
      }
      for (const Taken& one : taken) lengths.push_back(lengthAt.at(one.offset));
    });
  }

  const SharedInput* input_;
  Group group_;
  Warn warn_;
  // The rest is rank 0's, but for the UUID.
  FoundIdentity identity_;
  std::unique_ptr<RecoveryOutput> output_;
  Findings findings_;
  ObjectPile objects_;
  Catalog catalog_;
  std::uint64_t end_ = 0;
  Recovery recovery_;
};

}  // namespace

Recovery RecoverByCopy(const SharedInput& input, const std::string& original, const std::string& path, bool mayReplace,
                       const Warn& warn) {
  return CopyRecovery(input, warn).Run(original, path, mayReplace);
}

}  // namespace sheaf

#include "sheaf/tools/recovery_output.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/opening.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/server_destination.hpp"

namespace sheaf {
namespace {

/// The usual input is the output's own NAME.partial, so the copy needs another working name.
constexpr const char* kRecoveringSuffix = ".recovering";
constexpr std::uint64_t kStaged = 4 * kMiB;

class RecoveredFile final : public RecoveryOutput {
 public:
  RecoveredFile(const std::string& path, const std::string& original, const Warn& warn, int ranks)
      : head_(AgreeOnHead(Group(), path, 0)),
        output_(path, {.original = original, .suffix = kRecoveringSuffix, .ranks = ranks, .warn = warn}),
        write_(output_) {
    try {
      output_.KeepReplaced(warn);
      WriteHead(output_, head_);
    } catch (...) {
      output_.GiveUp(false);
      throw;
    }
  }

  const Head& GetHead() const override { return head_; }

  OutputFile* File() override { return &output_; }
  void Write(Extent& extent, std::uint64_t offset) override { write_(extent, offset); }

  Summary Publish(const Catalog& catalog, std::uint32_t compression, std::uint64_t end) override {
    output_.RequireUnchanged();  // Before any header changes.
    const std::uint64_t gaps = CloseGaps(output_, head_.length, catalog.Keys(), end, 0);
    head_.compression = compression;
    Summary summary = sheaf::Publish(output_, head_, catalog, end, kStaged);
    summary.paddingBytes += gaps;
    return summary;
  }

  void GiveUp() noexcept override { output_.GiveUp(false); }

 private:
  Head head_;
  OutputFile output_;
  ExtentWriter write_;
};

class RecoveredAtUrl final : public RecoveryOutput {
 public:
  RecoveredAtUrl(const std::string& url, bool mayReplace, const Warn& warn) {
    opening_.options.onWarning = warn;
    if (IsXRootDUrl(url)) {
      OpenServerDestination(Group(), url, opening_, failure_, {.suffix = kRecoveringSuffix, .keepsReplaced = true});
      return;
    }
    const auto store = OpenStore(url);
    if (!mayReplace && ReadReplacedAnchor(*store->OpenQueue())) {
      throw Error(Format("'{}' holds a dataset; name another output, or give --replace", url));
    }
    OpenStoreDestination(Group(), url, opening_, failure_);
  }

  const Head& GetHead() const override { return opening_.head; }

  void Write(Extent& extent, std::uint64_t offset) override {
    opening_.destination->Place(extent, lane_);
    Record& record = extent.GetRecord().value();
    Relocate(record, offset - record.keys.front().offset);  // A store moves its extents only at the end.
  }

  Summary Publish(const Catalog& catalog, std::uint32_t /*compression*/, std::uint64_t end) override {
    std::size_t keys = 0;
    for (const Record& record : opening_.destination->Finish()) keys += record.keys.size();
    failure_.ThrowIfSet();
    if (keys != catalog.Keys().size()) throw Error("a resumed job has repeated some clusters; recover it into a file");
    return opening_.destination->Publish(catalog, end);
  }

  void GiveUp() noexcept override { opening_.destination->GiveUp(false); }

 private:
  Failure failure_;
  Opening opening_;
  Lane lane_;
};

}  // namespace

void ExtentWriter::operator()(Extent& extent, std::uint64_t offset) {
  extent.MoveTo(offset);
  output_->Watch({.offset = offset, .length = extent.Length()});
  Stager stager(staging_, kStaged, offset, [&](std::uint64_t at, ByteView piece) {
    output_->WriteAt(at, piece);
    if (output_->IsBuffered()) writeBack_.Add(output_->GetDescriptor(), {.offset = at, .length = piece.size()}, true);
  });
  extent.Emit(stager);
  stager.Flush();
  output_->LookForName();
}

std::unique_ptr<RecoveryOutput> OpenRecoveryOutput(const std::string& output, const std::string& original,
                                                   bool mayReplace, const Warn& warn, int ranks) {
  if (SchemeOf(output).empty()) return std::make_unique<RecoveredFile>(output, original, warn, ranks);
  return std::make_unique<RecoveredAtUrl>(output, mayReplace, warn);
}

}  // namespace sheaf

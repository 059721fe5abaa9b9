// A file on a server as the destination. A server takes one writer, so the ranks stream their extents through rank 0.
#include "sheaf/write/server_destination.hpp"

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/placement/send_data.hpp"
#include "sheaf/storage/origin.hpp"
#include "sheaf/write/opening.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

/// What was written, up to `size`.
class WrittenOnServer final : public ByteSource {
 public:
  WrittenOnServer(ServerOutput& output, std::string name, std::uint64_t size)
      : output_(&output), name_(std::move(name)), size_(size) {}

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  void ReadAt(std::uint64_t offset, std::span<char> to) const override {
    Transfer([&] { output_->ReadAt(offset, to); });
  }

 private:
  ServerOutput* output_;
  std::string name_;
  std::uint64_t size_;
};

class ServerDestination final : public Destination {
 public:
  ServerDestination(const Group& group, const std::string& url, const Opening& opening)
      : group_(group), name_(Redact(url)), head_(opening.head) {}

  /// Collective.
  void Open(const std::string& url, const Opening& opening, Failure& failure, const ServerOutputSettings& settings) {
    group_.Together([&] {
      if (!group_.IsRoot()) return;
      output_ = CreateXRootDFile(url, settings);
      WriteFrom(0, [&](Stager& stager) {
        stager.Append(EncodeHead(head_));
        stager.FillWithZerosTo(head_.length);
      });
      output_->Sync();
    });
    const auto endExtent = [this, syncs = opening.options.syncInterval == 0.0] {
      if (syncs) output_->Sync();
    };
    strategy_ = SendDataTo({.write = Writer(), .endExtent = endExtent}, {.group = group_,
                                                                         .failure = &failure,
                                                                         .geometry = opening.geometry,
                                                                         .firstOffset = head_.length,
                                                                         .bufferSize = opening.options.bufferSize});
    failure_ = &failure;
  }

  std::string Name() const override { return name_; }
  void Place(Extent& extent, Lane& lane) override { strategy_->Place(extent, lane); }
  void Sync(bool /*evenIfClean*/) override {
    if (output_) output_->Sync();
  }

  void Leave() noexcept override { GiveUp(true); }

  std::vector<Record> Finish() override {
    std::vector<Record> records = strategy_->Finish();
    failure_->Catch([&] { Sync(false); });  // What the other ranks have sent since this one's own sync.
    return records;
  }

  Summary Publish(const Catalog& catalog, std::uint64_t end) override {
    const WrittenOnServer written(*output_, name_, end);
    Head committed;
    WriteFrom(end, [&](Stager& stager) { committed = WriteTail(catalog, head_, stager, &written); });
    Summary summary = Summarize(catalog, committed);
    {
      // The header goes last, and only after the rest is durable: a file that looks complete is.
      const ScopedTimer timer(summary.phases["sync"]);
      output_->Sync();
      output_->WriteAt(0, EncodeHead(committed));
      output_->Sync();
    }
    output_->Publish();
    return summary;
  }

  std::string GiveUp(bool hasClusters) noexcept override { return output_ ? output_->GiveUp(hasClusters) : ""; }

 private:
  WriteAt Writer() const {
    return [this](std::uint64_t offset, ByteView bytes) { output_->WriteAt(offset, bytes); };
  }

  void WriteFrom(std::uint64_t offset, const std::function<void(Stager&)>& append) const {
    Buffer buffer;
    Stager stager(buffer, kMiB, offset, Writer());
    append(stager);
    stager.Flush();
  }

  Group group_;
  Failure* failure_ = nullptr;
  std::string name_;
  Head head_;
  std::unique_ptr<ServerOutput> output_;  ///< On rank 0.
  std::unique_ptr<Strategy> strategy_;    ///< Uses `output_`, so it is destroyed first.
};

}  // namespace

void OpenServerDestination(const Group& group, const std::string& url, Opening& opening, Failure& failure,
                           ServerOutputSettings settings) {
  WriteOptions& options = opening.options;
  group.Together([&] {
    if (options.strategy != "auto" && options.strategy != "send-data") {
      throw UsageError(
          Format("option strategy: a server takes one writer, so use send-data, not {}", options.strategy));
    }
    if (group.Size() > 1 && !HasThreadMultiple()) {
      throw UsageError(
          "writing to a server from several ranks needs MPI_THREAD_MULTIPLE; ask for it in MPI_Init_thread");
    }
  });
  options.strategy = "send-data";
  options.alignment = options.alignment.value_or(1);
  options.writeBehind = options.writeBehind && options.syncInterval != 0.0;
  opening.layout.fileSystem = "xrootd";
  opening.geometry = {
      .alignment = *options.alignment, .writtenPadding = *options.alignment, .maxKeySize = options.maxKeySize};
  opening.head = AgreeOnHead(group, Redact(url), options.compression);
  opening.head.length = RoundUp(opening.head.length, *options.alignment);
  settings.patience = Patience::Of(options);
  settings.patience.warn = options.onWarning;
  settings.mark.assign(opening.head.uuid.begin(), opening.head.uuid.end());

  auto server = std::make_unique<ServerDestination>(group, url, opening);
  try {
    server->Open(url, opening, failure, settings);
  } catch (...) {
    server->GiveUp(false);
    throw;
  }
  opening.destination = std::move(server);
}

}  // namespace sheaf

// A task as the destination. Its extents lie among those of other tasks, and count once the ledger says that it is
// done.
#include "sheaf/tasks/task_destination.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/tasks/meeting_place.hpp"
#include "sheaf/tasks/schema_board.hpp"
#include "sheaf/tasks/task_output.hpp"
#include "sheaf/tasks/task_records.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

class TaskDestination final : public Destination {
 public:
  TaskDestination(const Group& group, std::string path, TaskKey key, Failure& failure)
      : group_(group), failure_(&failure), path_(std::move(path)), key_(std::move(key)) {}
  void Open(const std::string& id, Opening& opening);

  std::string Name() const override { return Format("{}, task {}", path_, key_.Show()); }

  void Place(Extent& extent, Lane& lane) override {
    if (extent.GetRecord() && extent.GetRecord()->kind == RecordKind::kSchema) {
      PlaceSchema(extent, lane);
      return;
    }
    output_->Place(extent, lane);
  }

  /// Rank 0 syncs once, with the record that ends the task.
  void Sync(bool evenIfClean) override {
    if (evenIfClean || !group_.IsRoot()) output_->Sync();
  }

  std::vector<Record> Finish() override {
    std::vector<Record> records;
    failure_->Catch([&] {
      std::ranges::move(output_->TakeRecords(), std::back_inserter(sharedSchemas_));
      records = std::move(sharedSchemas_);
      if (!group_.IsRoot() && !failure_->IsSet()) output_->RequireUnchanged();
    });
    if (!group_.IsRoot()) Leave();
    return records;
  }

  void TakeObjects(ObjectPile& objects, Catalog& /*catalog*/, const Warn& /*warn*/) override {
    objects_ = objects.Encode();
  }

  Summary Publish(const Catalog& catalog, std::uint64_t /*end*/) override {
    Summary summary = Summarize(catalog, {});
    summary.paddingBytes = catalog.PaddingBytes();
    for (const Span& key : catalog.Keys()) summary.fileBytes += key.length;
    const TaskEvent done{.kind = TaskEvent::Kind::kDone,
                         .attempt = identity_.attempt,
                         .record = PlaceList(catalog),
                         .entries = summary.entries,
                         .key = key_};
    const ScopedTimer timer(summary.phases["sync"]);
    output_->Sync();
    output_->RequireUnchanged();
    ledger_->ChangeOpen([&](TaskCounter& counter) {
      RequireName();
      board_->KeepPosted(counter);
      ledger_->Append(counter, counter.tasks, done.Encode());
    });
    ledger_->File().Sync();
    Leave();
    return summary;
  }

  std::string GiveUp(bool /*hasClusters*/) noexcept override {
    Leave();
    return {};
  }

  void Leave() noexcept override {
    output_.reset();
    if (ledger_) EndAllLocks(ledger_->File());
    board_.reset();
    ledger_.reset();
  }

 private:
  TaskCounter Enter(const std::string& id, const WriteOptions& options);
  void Begin(const WriteOptions& options);

  void RequireName() const {
    if (ledger_->File().IsAt(ledger_->File().Path())) return;
    throw Error(Format("'{}' was removed or replaced while this task ran", ledger_->File().Path()));
  }

  void PlaceSchema(Extent& extent, Lane& lane) {
    Record schema = extent.GetRecord().value();
    if (auto kept = board_->FindKept(schema)) {
      const std::scoped_lock lock(mutex_);
      sharedSchemas_.push_back(std::move(*kept));
      return;
    }
    output_->Place(extent, lane);
    schema.offset = extent.BlobOffset();
    board_->Post(schema);
  }

  Span PlaceList(const Catalog& catalog) {
    DoneTask task{.key = key_, .records = {}, .objects = std::move(objects_)};
    for (const auto& [index, dataset] : catalog.Datasets()) {
      for (const Catalog::Variant& variant : dataset.variants) task.records.push_back(variant.offset);
      for (const Record& record : dataset.clusters) task.records.push_back(record.offset);
      for (const Record& record : dataset.attributeRecords) task.records.push_back(record.offset);
    }
    Record record = identity_;
    record.attachment = task.Encode();
    Extent extent(std::move(record), {}, geometry_);
    Lane lane;
    output_->Place(extent, lane);
    return extent.Keys().back();
  }

  Group group_;
  Failure* failure_;
  std::string path_;
  TaskKey key_;
  Record identity_;
  Geometry geometry_;
  Bytes objects_;
  std::mutex mutex_;  ///< Guards `sharedSchemas_`.
  std::vector<Record> sharedSchemas_;
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<SchemaBoard> board_;
  std::unique_ptr<TaskOutput> output_;
};

/// Opens the file, and keeps any commit away from now on.
TaskCounter TaskDestination::Enter(const std::string& id, const WriteOptions& options) {
  FoundFile found = FindSharedFile(path_, id, true);
  if (!found.isCommitted) AwaitSharedClaim(found.ledger->File());
  const std::string partial = found.ledger->File().Path();
  if (found.isCommitted || !found.ledger->File().IsAt(partial)) {
    FindSharedFile(path_, id, false);  // Says so if it is gone.
    throw Error(Format("'{}' is committed already, so it takes no further task", path_));
  }
  RequireAsBegun(found, options);
  ledger_ = std::move(found.ledger);
  board_ = std::make_unique<SchemaBoard>(*ledger_, key_);
  output_ = std::make_unique<TaskOutput>(*ledger_, found.counter.alignment, options, group_.Size());
  return found.counter;
}

void TaskDestination::Begin(const WriteOptions& options) {
  ledger_->Change([&](TaskCounter& counter) {
    ledger_->AdmitHost(counter);
    if (!group_.IsRoot()) return;
    if (std::exchange(counter.isClosed, false)) {
      // A commit has failed or was killed, or this task would have no claim. What it wrote goes.
      OutputFile buffered(OutputFile::Address{.path = ledger_->File().Path()}, {});
      WriteHead(buffered, HeadOf(counter, path_, options.compression));
      buffered.Truncate(counter.next);
      buffered.Sync();
    }
    ledger_->Hold(identity_.attempt);
    ledger_->Append(counter, counter.tasks, TaskEvent{.attempt = identity_.attempt, .key = key_}.Encode());
  });
}

void TaskDestination::Open(const std::string& id, Opening& opening) {
  WriteOptions& options = opening.options;
  group_.RequireEqual("the task", {key_.Show()});
  opening.attempt = Decoder(group_.Broadcast(Encoder().U64(RandomNumber()).Take())).U64();
  opening.isTask = true;
  group_.Together([&] {
    const TaskCounter counter = Enter(id, options);
    identity_ = {.kind = RecordKind::kDone, .file = counter.file, .attempt = opening.attempt, .isOfTask = true};
    Begin(options);
    opening.head = HeadOf(counter, path_, options.compression);
    opening.layout = ReadLayout(ledger_->File(), ExamineFileSystem(FolderOf(ledger_->File().Path())));
    opening.geometry = geometry_ = {
        .alignment = counter.alignment, .writtenPadding = counter.alignment, .maxKeySize = counter.maxKeySize};
    options.alignment = counter.alignment;
  });
}

}  // namespace

OpenDestination TaskOpener(const std::string& path, const std::string& id, const TaskKey& key) {
  return [=](const Group& group, Opening& opening, Failure& failure) {
    auto task = std::make_unique<TaskDestination>(group, path, key, failure);
    task->Open(id, opening);
    opening.destination = std::move(task);
  };
}

}  // namespace sheaf

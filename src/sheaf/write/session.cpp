#include "sheaf/write/session.hpp"

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <cstdio>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/thread.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/write/budget.hpp"

namespace sheaf {
namespace {

constexpr std::array kPhases{"open", "fill", "seal", "reserve", "write", "commit", "sync"};

/// What a rank sends to rank 0 at commit.
Bytes EncodeContribution(const std::vector<Record>& records, ObjectPile objects) {
  Encoder out;
  out.Blob(objects.Encode());
  for (const Record& record : records) out.Blob(EncodeRecord(record));
  return out.Take();
}

void AddContribution(ByteView bytes, Catalog& catalog, ObjectPile& objects) {
  Decoder in(bytes);
  objects.Add(in.Blob());
  while (!in.AtEnd()) catalog.Add(DecodeRecord(in.Blob()));
}

}  // namespace

Session::Session(const Group& group, const std::string& path, const WriteOptions& options)
    : group_(group), file_(OpenTogether(group_, path, options, failure_)) {
  phases_["open"] = sinceStart_.Seconds();
}

void Session::Start() {
  const std::chrono::duration<double> interval(file_.options.syncInterval.value_or(0));
  if (interval.count() == 0) return;
  const auto syncRegularly = [this, interval](const std::stop_token& stop) {
    failure_.Catch([&] {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never;
      while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
        failure_.Catch([&] { file_.destination->Sync(false); });
      }
    });
  };
  group_.SeeThrough([&] {
    failure_.Catch([&] { syncer_ = StartThread("sync the file", syncRegularly); });
    if (group_.Sum(failure_.IsSet() ? 1 : 0) > 0) End();  // Throws.
  });
}

rootio::FillSettings Session::GetFillSettings() const { return FillSettingsOf(file_.options); }

void Session::RequireOpen() const {
  if (isClosed_) throw UsageError("the file is closed: it was committed, aborted or destroyed");
}

void Session::ThrowForked() const {
  throw UsageError(
      Format("'{}' was opened by another process, and what this one adds would never reach it; hand the entries to "
             "that process, or write from threads or MPI ranks",
             Redact(file_.destination->Name())));
}

Declaration Session::Declare(const std::string& name, const std::function<Schema()>& makeSchema) {
  RequireOpen();
  return group_.SeeThrough([&] { return DeclareTogether(name, makeSchema); });
}

Declaration Session::DeclareTogether(const std::string& name, const std::function<Schema()>& makeSchema) {
  if (Meet(false)) End();  // Throws: another rank has given up, or Meet has noted the mismatch.

  NamedSchema schema{.name = name, .schema = {}};
  Declaration declaration;
  declaration.name = name;
  group_.Together([&] {
    CheckPath(name);
    {
      const std::scoped_lock lock(mutex_);
      names_.Require(name, true);
    }
    schema.schema = makeSchema();
    declaration.header = schema.schema.header;
    declaration.planes = rootio::CountPlanes(schema.schema.header);
    RequireBudgetFor(declaration.planes.size(), file_.options);
    declaration.description = rootio::DescribeSchema(schema.schema.header);
  });
  group_.RequireEqual("the next dataset", {Format("'{}'", name)});
  group_.RequireEqual(Format("the schema of '{}'", name), declaration.description);

  Record& identity = declaration.identity;
  identity.file = file_.head.uuid;
  identity.rank = group_.Rank();
  {
    const std::scoped_lock lock(mutex_);
    identity.dataset = datasets_++;
    names_.Add(name, true);
  }
  // Rank 0's header counts, as descriptions may differ. No rank goes on before it is in the file.
  identity.schemaHash =
      LoadLittleEndian(group_
                           .OnRoot([&] {
                             Record record = identity;
                             record.kind = RecordKind::kSchema;
                             record.schemaHash = TrailingChecksum(schema.schema.header);
                             record.attachment = EncodeSchemaAttachment(schema);
                             Extent extent(std::move(record), {}, file_.geometry);
                             Lane lane;
                             Place(extent, lane);
                             if (file_.options.syncInterval) failure_.Catch([&] { file_.destination->Sync(true); });
                             return schema.schema.header.substr(schema.schema.header.size() - kChecksumSize);
                           })
                           .data());
  return declaration;
}

void Session::Register(const std::shared_ptr<OpenWriter>& writer) {
  const std::scoped_lock lock(mutex_);
  RequireOpen();
  file_.destination->CheckThread();
  // Only now and then, so that many writers take linear time.
  if (std::has_single_bit(writers_.size())) std::erase_if(writers_, [](const auto& other) { return other.expired(); });
  writers_.push_back(writer);
}

void Session::Place(Extent& extent, Lane& lane) {
  const std::shared_lock lock(placing_);
  if (isClosed_ || (failure_.IsSet() && !file_.destination->HasLostName())) return;
  const bool isCluster = extent.GetRecord() && extent.GetRecord()->kind == RecordKind::kCluster;
  // Counted before it is written: a write that reports an error may still have stored all that matters.
  if (isCluster) ++placedClusters_;
  failure_.Catch([&] { file_.destination->Place(extent, lane); });
}

void Session::AddObject(const std::string& name, const void* object, const TClass& type, Combine combine) {
  const std::scoped_lock lock(mutex_);
  RequireOpen();
  names_.Require(name, false);
  objects_.Add(name, object, type, combine);
  names_.Add(name, false);
}

void Session::SetAwaited(const std::string& dataset, bool isAwaited) {
  RequireHome();
  const std::scoped_lock lock(mutex_);
  isAwaited ? void(awaited_.insert(dataset)) : void(awaited_.erase(dataset));
}

void Session::NoteTime(const std::string& phase, double seconds) {
  const std::scoped_lock lock(mutex_);
  phases_[phase] = std::max(phases_[phase], seconds);
}

void Session::NoteWriterTimes(double sealSeconds, const Lane& lane) {
  NoteTime("seal", sealSeconds);
  NoteTime("reserve", lane.reserveSeconds);
  NoteTime("write", lane.writeSeconds);
}

void Session::Drain() {
  std::vector<std::weak_ptr<OpenWriter>> writers;
  {
    const std::scoped_lock lock(mutex_);
    writers.swap(writers_);
  }
  for (const auto& known : writers) {
    if (const auto writer = known.lock()) writer->Close();
  }
  NoteTime("fill", sinceStart_.Seconds() - phases_.at("open"));
  syncer_ = {};
  const Stopwatch watch;
  failure_.Catch([&] { file_.destination->Sync(false); });
  NoteTime("sync", watch.Seconds());
}

bool Session::Meet(bool isEnding) {
  const auto counts = group_.Sums({isEnding ? 1U : 0U, failure_.IsSet() && isEnding ? 1U : 0U});
  const bool differ = counts[0] != 0 && counts[0] != static_cast<std::uint64_t>(group_.Size());
  if (differ && counts[1] == 0 && isEnding) failure_.Set("it called Commit while other ranks called AddDataset");
  return differ;
}

Summary Session::Commit() {
  RequireOpen();
  return group_.SeeThrough([&] {
    Drain();
    if (!awaited_.empty()) {
      failure_.Set(
          Format("the event loop of the snapshot '{}' has not run; get its result before Commit", *awaited_.begin()));
    }
    Meet(true);
    return End();
  });
}

std::optional<std::string> Session::Abort(const std::string& cause) {
  if (isClosed_) return unfinishedPath_;
  group_.SeeThrough([&] {
    Drain();  // Before the cause is set, or the last clusters would be dropped.
    failure_.Set(cause.empty() ? "it called Abort" : cause);
    Meet(true);
  });
  try {
    group_.SeeThrough([&] { End(); });
  } catch (const Error&) {
    return unfinishedPath_;  // The caller knows why.
  }
  return std::nullopt;
}

Summary Session::End() {
  syncer_ = {};
  {
    const std::scoped_lock lock(placing_);
    isClosed_ = true;
  }
  const bool hasClusters = group_.Sum(placedClusters_) > 0;  // After this, no rank is inside Place.
  const std::vector<Record> records = file_.destination->Finish();

  try {
    group_.Together([&] { failure_.ThrowIfSet(); });
    Summary summary = PublishTogether(records);
    group_.Free();
    return summary;
  } catch (const std::exception& error) {
    if (!group_.HasAgreedOn(error)) throw;
    const std::string path = group_.OnRoot([&] { return file_.destination->GiveUp(hasClusters); });
    const bool isKept = !path.empty();
    if (isKept) unfinishedPath_ = path;
    const Agreed<Error> agreed(isKept ? WithRecoveryAdvice(error, path) : Describe(error));
    group_.Free();
    throw agreed;  // NOLINT(misc-throw-by-value-catch-by-reference): nothing may fail once the group is gone.
  }
}

Summary Session::PublishTogether(const std::vector<Record>& records) {
  Bytes contribution;
  group_.Together([&] { contribution = EncodeContribution(records, std::move(objects_)); });
  Catalog catalog;
  ObjectPile objects;
  group_.Gather(contribution,
                [&](ByteView bytes) { failure_.Catch([&] { AddContribution(bytes, catalog, objects); }); });

  Summary summary;
  group_.Together([&] {
    if (group_.IsRoot()) summary = PublishOnRoot(catalog, objects);
  });
  phases_["sync"] += summary.phases["sync"];
  phases_["commit"] = sinceStart_.Seconds() - phases_["open"] - phases_["fill"];

  const std::array numbers{&summary.entries,           &summary.clusters,     &summary.payloadBytes,
                           &summary.uncompressedBytes, &summary.paddingBytes, &summary.fileBytes};
  std::vector<std::uint64_t> counts(numbers.size());
  std::ranges::transform(numbers, counts.begin(), [](const std::uint64_t* number) { return *number; });
  counts = group_.Sums(counts);
  for (std::size_t i = 0; i < numbers.size(); ++i) *numbers.at(i) = counts[i];

  std::vector<double> seconds(kPhases.size());
  std::ranges::transform(kPhases, seconds.begin(), [&](const char* phase) { return phases_[phase]; });
  seconds = group_.Maxima(seconds);
  for (std::size_t i = 0; i < kPhases.size(); ++i) summary.phases[kPhases.at(i)] = seconds[i];
  return summary;
}

Summary Session::PublishOnRoot(Catalog& catalog, ObjectPile& objects) {
  failure_.ThrowIfSet();
  objects.MoveTo(catalog, file_.options.onWarning);
  catalog.Seal(file_.head.length);
  std::uint64_t end = file_.head.length;
  for (const Span& key : catalog.Keys()) {
    if (key.offset != end) throw Error(Format("no rank accounts for the extent at offset {}", end));
    end = key.End();
  }
  return file_.destination->Publish(catalog, end);
}

void Session::Abandon() noexcept {
  {
    const std::scoped_lock lock(placing_);
    if (isClosed_.exchange(true)) return;
  }
  int isFinalized = 1;
  if (group_.Size() > 1) MPI_Finalized(&isFinalized);
  const bool endsJob = isFinalized == 0 && file_.options.abortIfAbandoned;
  std::fprintf(stderr, "sheaf: rank %d dropped '%s' without Commit or Abort%s, so it is not published%s\n",
               group_.Rank(), file_.destination->Name().c_str(),
               std::uncaught_exceptions() > 0 ? " while an exception was thrown" : "",
               endsJob ? "; ending the job, as the other ranks would wait for ever" : "");
  if (group_.Size() == 1 && file_.destination->HasLostName()) {
    syncer_ = {};
    const std::string kept = file_.destination->GiveUp(placedClusters_ > 0);
    if (!kept.empty())
      std::fprintf(stderr, "sheaf: 'sheaf recover' saves the complete clusters in '%s'\n", kept.c_str());
  }
  if (endsJob) EndJobSoon(group_.Comm());
}

std::string WithRecoveryAdvice(const std::exception& error, const std::string& unfinishedPath) {
  const std::string advice = "; 'sheaf recover' saves the complete clusters in '" + unfinishedPath + "'";
  const std::string message = Describe(error);
  return message.ends_with(advice) ? message : message + advice;
}

}  // namespace sheaf

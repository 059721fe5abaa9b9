#include "sheaf/write/session.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdio>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/write/budget.hpp"

namespace sheaf {
namespace {

constexpr std::array kPhases{"open", "fill", "seal", "reserve", "write", "commit", "sync"};

/// What a rank sends to rank 0 at commit.
Bytes EncodeContribution(const std::vector<Record>& records, const std::vector<StoredObject>& objects) {
  Encoder out;
  out.U64(records.size());
  for (const Record& record : records) out.Blob(EncodeRecord(record));
  for (const StoredObject& object : objects) {
    out.Blob(object.path).Blob(object.className).Blob(object.title).Blob(object.payload);
    out.Blob(EncodeTypesAttachment(object.types));
  }
  return out.Take();
}

void AddContribution(ByteView bytes, Catalog& catalog) {
  Decoder in(bytes);
  for (std::uint64_t count = in.U64(); count > 0; --count) catalog.Add(DecodeRecord(in.Blob()));
  while (!in.AtEnd()) {
    catalog.Add(StoredObject{.path = std::string(in.Blob()),
                             .className = std::string(in.Blob()),
                             .title = std::string(in.Blob()),
                             .payload = Bytes(in.Blob()),
                             .types = DecodeTypesAttachment(in.Blob())});
  }
}

/// Whether one path is a folder of the other.
bool AreNested(const std::string& left, const std::string& right) {
  return left.starts_with(right + "/") || right.starts_with(left + "/");
}

}  // namespace

Session::Session(const Group& group, const std::string& path, const WriteOptions& options)
    : group_(group), file_(OpenTogether(group_, path, options, failure_)) {
  if (const double interval = file_.options.syncInterval.value_or(0); interval > 0) {
    syncer_ = std::jthread([this, interval](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never;
      while (
          !never.wait_for(lock, stop, std::chrono::duration<double>(interval), [&] { return stop.stop_requested(); })) {
        failure_.Catch([&] { file_.destination->Sync(false); });
      }
    });
  }
  phases_["open"] = sinceStart_.Seconds();
}

rootio::FillSettings Session::GetFillSettings() const { return FillSettingsOf(file_.options); }

void Session::RequireOpen() const {
  if (isClosed_) throw UsageError("the file is closed: it was committed, aborted or destroyed");
}

void Session::RequireFreeName(const std::string& name, bool isDataset) {
  const auto isTakenBy = [&](const std::string& other, bool mayBeEqual) {
    if ((other == name && !mayBeEqual) || AreNested(name, other)) {
      throw UsageError(Format("the name '{}' collides with '{}', which is in the file already", name, other));
    }
  };
  for (const std::string& other : datasetNames_) isTakenBy(other, false);
  for (const StoredObject& other : objects_) isTakenBy(other.path, !isDataset);
}

Declaration Session::Declare(const std::string& name, const std::function<Schema()>& makeSchema) {
  RequireOpen();
  if (Meet(false)) End();  // Throws: another rank has given up, or Meet has noted the mismatch.

  NamedSchema schema{.name = name, .schema = {}};
  Declaration declaration;
  declaration.name = name;
  group_.Together([&] {
    CheckPath(name);
    {
      const std::scoped_lock lock(mutex_);
      RequireFreeName(name, true);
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
    identity.dataset = datasetNames_.size();
    datasetNames_.push_back(name);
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
  std::erase_if(writers_, [](const auto& other) { return other.expired(); });
  writers_.push_back(writer);
}

void Session::Place(Extent& extent, Lane& lane) {
  const std::shared_lock lock(placing_);
  if (isClosed_ || failure_.IsSet()) return;
  const bool isCluster = extent.GetRecord() && extent.GetRecord()->kind == RecordKind::kCluster;
  // Counted before it is written: a write that reports an error may still have stored all that matters.
  if (isCluster) ++placedClusters_;
  failure_.Catch([&] { file_.destination->Place(extent, lane); });
}

void Session::AddObject(StoredObject object) {
  const std::scoped_lock lock(mutex_);
  RequireOpen();
  RequireFreeName(object.path, false);
  objects_.push_back(std::move(object));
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
  Drain();
  Meet(true);
  return End();
}

std::optional<std::string> Session::Abort(const std::string& cause) {
  if (isClosed_) return unfinishedPath_;
  Drain();  // Before the cause is set, or the last clusters would be dropped.
  failure_.Set(cause.empty() ? "it called Abort" : cause);
  Meet(true);
  try {
    End();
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
    const std::string path = file_.destination->Name();
    const bool isKept = !group_.OnRoot([&] { return file_.destination->GiveUp(hasClusters) ? "kept" : ""; }).empty();
    group_.Free();
    if (!isKept) throw Error(Describe(error));
    unfinishedPath_ = path;
    throw Error(WithRecoveryAdvice(error, path));
  }
}

Summary Session::PublishTogether(const std::vector<Record>& records) {
  Bytes contribution;
  group_.Together([&] { contribution = EncodeContribution(records, objects_); });
  Catalog catalog;
  group_.Gather(contribution, [&](ByteView bytes) { failure_.Catch([&] { AddContribution(bytes, catalog); }); });

  Summary summary;
  group_.Together([&] {
    if (group_.IsRoot()) summary = PublishOnRoot(catalog);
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

Summary Session::PublishOnRoot(Catalog& catalog) {
  failure_.ThrowIfSet();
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
  if (endsJob) MPI_Abort(group_.Comm(), 1);
}

std::string WithRecoveryAdvice(const std::exception& error, const std::string& unfinishedPath) {
  const std::string advice = "; 'sheaf recover' saves the complete clusters in '" + unfinishedPath + "'";
  const std::string message = Describe(error);
  return message.ends_with(advice) ? message : message + advice;
}

}  // namespace sheaf

#include "sheaf/write/writer_core.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/fill/checked_batch.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/write/budget.hpp"

namespace sheaf {
namespace {

std::atomic<std::size_t> writersAlive = 0;

}  // namespace

WriterCore::WriterCore(std::shared_ptr<DatasetState> dataset) : dataset_(std::move(dataset)) {
  Session& session = *dataset_->session;
  const WriteOptions& options = session.GetOptions();
  Record identity = dataset_->declaration.identity;
  identity.writer = session.NumberWriter(dataset_->declaration.name);
  stream_.emplace(std::move(identity),
                  StreamSettings{.geometry = session.GetGeometry(),
                                 .sealing = {.planes = dataset_->declaration.planes,
                                             .compression = options.compression,
                                             .isAdaptive = options.codec == "adaptive",
                                             .mergesEqualPages = options.samePageMerging,
                                             .blockSize = BlockSize(options)},
                                 .sealThreads = [&options] { return SealThreads(options, writersAlive); },
                                 .placesEachPage = options.localLock == "page",
                                 .headStart = HeadStart(options)},
                  [this, &session](Extent& extent) { session.Place(extent, lane_); });
  ++writersAlive;
}

WriterCore::~WriterCore() { --writersAlive; }

void WriterCore::StartFiller() {
  RequireModel();
  const rootio::FillSettings settings = GetSession().GetFillSettings();
  const std::scoped_lock lock(closing_, dataset_->mutex);
  if (!builder_) builder_.emplace(rootio::CodingsOf(dataset_->declaration.header), settings, *stream_);
  filler_.emplace(*dataset_->model, settings, *builder_);
}

void WriterCore::RequireModel() const {
  if (dataset_->model) return;
  throw UsageError(
      Format("dataset '{}' was made from a Source and has no model; fill it with Copy", dataset_->declaration.name));
}

void WriterCore::ThrowClosed() const {
  throw UsageError(Format("this writer of '{}' is closed, by Close, Commit or Abort", dataset_->declaration.name));
}

void WriterCore::Fail(const std::exception& error) {
  isClosed_ = true;
  stream_->Await();  // That cluster is whole, and would be dropped once the file has failed.
  dataset_->session->GetFailure().Set(Describe(error));
}

void WriterCore::FillBatch(const Batch& batch) {
  const std::scoped_lock lock(closing_);
  RequireModel();
  Change([&] {
    if (!shape_) {
      ColumnarSchema schema = rootio::MakeColumnarSchema(dataset_->declaration.header);
      if (!builder_) builder_.emplace(std::move(schema.columns), GetSession().GetFillSettings(), *stream_);
      shape_ = std::move(schema.top);
    }
    const CheckedBatch checked(batch, *shape_, dataset_->declaration.planes.size());
    if (filler_) filler_->Yield();
    checked.AddTo(*builder_);
  });
  entries_ += batch.GetEntries();
  if (isFlushDue_) FlushAsDue();
}

void WriterCore::EndCluster() {
  Change([&] {
    EndCopiedCluster();
    if (filler_) filler_->EndCluster();
    if (builder_) builder_->EndCluster();
  });
}

void WriterCore::WriteCluster() {
  EndCluster();
  stream_->Await();
}

void WriterCore::FlushCluster() {
  const std::scoped_lock lock(closing_);
  WriteCluster();
}

void WriterCore::FlushAsDue() {
  isFlushDue_ = false;
  WriteCluster();
  GetSession().MakeDurable();
}

void WriterCore::FlushSoon() noexcept {
  const std::scoped_lock lock(closing_);
  if (isClosed_) return;
  GetSession().GetFailure().Catch([&] {
    if (isDriven_ || !GetSession().MayPlace()) {
      isFlushDue_ = true;
    } else {
      WriteCluster();
    }
  });
}

void WriterCore::SetOrderKey(OrderKey key, bool covers) {
  const std::scoped_lock lock(closing_);
  EndCluster();
  stream_->SetOrderKey({key.major, key.minor}, covers);
}

void WriterCore::Close() noexcept {
  const std::scoped_lock lock(closing_);
  if (isClosed_) return;
  Session& session = *dataset_->session;
  session.GetFailure().Catch([&] {
    WriteCluster();
    stream_->PlaceAttributes();
    session.NoteWriterTimes(stream_->SealSeconds(), lane_);
  });
  isClosed_ = true;
}

}  // namespace sheaf

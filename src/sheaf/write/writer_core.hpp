#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "sheaf/fill/page_builder.hpp"
#include "sheaf/fill/plain_entry.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/filler.hpp"
#include "sheaf/write/cluster_stream.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/writer.hpp"

namespace sheaf {

struct DatasetState {
  std::shared_ptr<Session> session;
  Declaration declaration;
  std::shared_ptr<const ROOT::RNTupleModel> model;  ///< Null for a dataset that is filled by copying.
  std::mutex mutex;                                 ///< Guards cloning the model.
};

/// What a Writer is. The session knows it too, so that Commit can close it.
class WriterCore final : public OpenWriter {
 public:
  explicit WriterCore(std::shared_ptr<DatasetState> dataset);

  Session& GetSession() const { return *dataset_->session; }
  rootio::Filler& GetFiller() {
    if (!filler_) [[unlikely]]
      ThrowWithoutModel();
    return *filler_;
  }

  /// Runs a step that adds to the open cluster. A UsageError has changed nothing. After any other exception the
  /// cluster is in an unknown state, so the file fails.
  template <typename Step>
  auto Change(const Step& step) {
    if (isClosed_) [[unlikely]]
      ThrowClosed();
    try {
      return step();
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      Fail(error);
      throw;
    }
  }

  /// For calls that take no lock, as Fill does: from now on, no other thread ends a cluster before the file's end.
  void KeepToOwnThread() {
    const std::scoped_lock lock(closing_);
    isDriven_ = true;
  }
  /// After each entry of Fill.
  void CountEntry() {
    ++entries_;
    if (isFlushDue_.load(std::memory_order_relaxed)) [[unlikely]]
      FlushAsDue();
  }
  std::uint64_t Entries() const { return entries_; }
  template <typename Step>
  void ChangeAttributes(const Step& step) {
    const std::scoped_lock lock(closing_);
    Change([&] { step(stream_->Attributes()); });
  }

  /// Whether Fill goes past ROOT's fields.
  bool FillsPlainly() const { return plain_.has_value(); }
  std::size_t FillPlainly(const ROOT::REntry& entry) { return builder_->AddPlainEntry(shape_, plain_->Find(entry)); }
  /// After ROOT's Fill. ROOT counts only its own entries towards a cluster that batches have begun.
  void NoteFilled(std::size_t size) {
    if (roomAfterBatch_ == 0) return;
    roomAfterBatch_ -= std::min<std::uint64_t>(roomAfterBatch_, size);
    if (roomAfterBatch_ == 0) EndCluster();
  }
  void FillBatch(const Batch& batch);
  void FlushCluster();
  void SetOrderKey(OrderKey key, bool covers);
  void Skip(std::uint64_t entries) { stream_->Skip(entries); }
  void Copy(SourceBackend& source, EntryRange range, const Progress& progress);
  void Close() noexcept override;
  void FlushSoon() noexcept override;

 private:
  [[noreturn]] void ThrowWithoutModel() const;
  [[noreturn]] void ThrowClosed() const;
  void StartBuilder();
  /// Returns while the cluster may still be being written.
  void EndCluster();
  void WriteCluster();
  void FlushAsDue();
  void Fail(const std::exception& error);

  std::shared_ptr<DatasetState> dataset_;
  Lane lane_;
  std::optional<ClusterStream> stream_;
  FieldShape shape_;
  std::optional<PageBuilder> builder_;  ///< From the first batch on, or for plain entries.
  std::optional<PlainEntry> plain_;
  std::optional<rootio::Filler> filler_;  ///< Feeds `stream_` or `builder_`, so it is destroyed first.
  std::mutex closing_;                    ///< Commit may close from another thread, and waits for a batch.
  bool isClosed_ = false;
  bool isDriven_ = false;
  std::atomic<bool> isFlushDue_ = false;
  std::uint64_t entries_ = 0;
  std::uint64_t roomAfterBatch_ = 0;  ///< In the open cluster. 0 if no batch is in it.
};

}  // namespace sheaf

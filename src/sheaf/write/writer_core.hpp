#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "sheaf/fill/entry_filler.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/write/cluster_stream.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/writer.hpp"

namespace sheaf {

namespace merge {
class ClusterJoiner;
}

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
  ~WriterCore() override;

  Session& GetSession() const { return *dataset_->session; }
  EntryFiller& GetFiller() {
    if (!filler_) [[unlikely]]
      StartFiller();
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

  void FillBatch(const Batch& batch);
  void FlushCluster();
  void SetOrderKey(OrderKey key, bool covers);
  void Skip(std::uint64_t entries) { stream_->Skip(entries); }
  void Copy(SourceBackend& source, EntryRange range, const Progress& progress);
  void Close() noexcept override;
  void FlushSoon() noexcept override;

 private:
  void RequireModel() const;
  [[noreturn]] void ThrowClosed() const;
  void StartFiller();
  /// Returns while the cluster may still be being written.
  void EndCluster();
  void EndCopiedCluster();
  void WriteCluster();
  void FlushAsDue();
  void Fail(const std::exception& error);

  std::shared_ptr<DatasetState> dataset_;
  Lane lane_;
  std::optional<ClusterStream> stream_;
  std::shared_ptr<merge::ClusterJoiner> joiner_;  ///< From the first Copy on.
  std::optional<FieldShape> shape_;               ///< From the first batch on.
  std::optional<PageBuilder> builder_;            ///< From the first batch or entry on.
  std::optional<EntryFiller> filler_;
  std::mutex closing_;  ///< Commit may close from another thread, and waits for a batch.
  bool isClosed_ = false;
  bool isDriven_ = false;
  std::atomic<bool> isFlushDue_ = false;
  std::uint64_t entries_ = 0;
};

}  // namespace sheaf

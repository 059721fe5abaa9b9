#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/progress.hpp"

namespace ROOT {
class REntry;
class RNTupleModel;
}  // namespace ROOT

namespace sheaf {

class AttributeFiller;
class Batch;
class Source;
class WriterCore;

/// Clusters with a key are listed by `major`, then `minor`, whatever their place in the file.
struct OrderKey {
  std::uint64_t major = 0;
  std::uint64_t minor = 0;
};

/// Attaches values to ranges of one Writer's entries, as an attribute set of the RNTuple. For that writer's thread.
class AttributeWriter {
 public:
  std::unique_ptr<ROOT::REntry> CreateEntry() const;
  /// [first, last) count the writer's own entries, as its GetEntries does.
  void Fill(ROOT::REntry& entry, std::uint64_t first, std::uint64_t last);
  /// The same with a batch of one entry.
  void FillBatch(const Batch& batch, std::uint64_t first, std::uint64_t last);

 private:
  friend class Writer;
  explicit AttributeWriter(std::shared_ptr<AttributeFiller> filler) : filler_(std::move(filler)) {}

  std::shared_ptr<AttributeFiller> filler_;
};

/// Fills clusters of one dataset, for one thread at a time. It never waits for another rank to fill or commit.
///
/// An I/O error is not thrown by Fill. It is remembered, later clusters are dropped, and Commit reports it on every
/// rank.
class Writer {
 public:
  Writer(Writer&& other) noexcept = default;
  Writer& operator=(Writer&& other) noexcept;
  /// Calls Close.
  ~Writer();

  /// An entry for this writer only. It must not be used once the writer is destroyed.
  std::unique_ptr<ROOT::REntry> CreateEntry() const;
  /// This writer's frozen clone of the dataset's model.
  const ROOT::RNTupleModel& GetModel() const;

  /// Returns the entry's uncompressed size. If ROOT throws, as for a value outside a quantised field's range, the
  /// exception passes through and the file has failed: the open cluster holds a part of an entry.
  std::size_t Fill(ROOT::REntry& entry);

  /// Appends many entries from columnar arrays, which is several times faster. It may be mixed with Fill. A batch
  /// that does not fit the model is a UsageError, and adds nothing. See batch.hpp.
  void FillBatch(const Batch& batch);

  /// Appends the entries [first, last) of `source`, which must have the dataset's fields, in any order and encoding.
  /// Of an RNTuple it takes the clusters that start in the range, so ranges that tile a source copy each entry once.
  /// Small clusters are joined, and the last may stay open for the next call.
  void Copy(Source& source, std::uint64_t first, std::uint64_t last, const Progress& progress = {});

  /// How many this writer has taken.
  std::uint64_t GetEntries() const;
  /// The sets of one name, from all writers, become one. Needs ROOT 6.40.
  AttributeWriter CreateAttributeWriter(const std::string& name, const ROOT::RNTupleModel& model);

  /// Throws the error that Commit will report for this rank, if there is one yet.
  void ThrowIfFailed() const;

  /// Ends the open cluster, and writes it.
  void FlushCluster();
  /// Ends the open cluster, and gives this key to the clusters that follow. They stay in the order written.
  /// Clusters without a key come after all others, in file order.
  void SetOrderKey(OrderKey key);
  /// Ends the open cluster, and stores `field` with another of the representations that SetColumnRepresentatives
  /// gave it.
  void SetRepresentation(const std::string& field, std::uint16_t index);

  /// For sheaf's own use, instead of an order key. Ends the open cluster, and says that the entries that follow stand
  /// for those of the job's input from `position` on, so that a resumed job knows what is left.
  void CoverFrom(std::uint64_t position);
  /// For sheaf's own use. Passes over entries of that input.
  void Skip(std::uint64_t entries);

  /// Writes the last cluster. Never collective.
  void Close();

 private:
  friend class Dataset;
  explicit Writer(std::shared_ptr<WriterCore> core) : core_(std::move(core)) {}
  WriterCore& Core() const;

  std::shared_ptr<WriterCore> core_;
};

}  // namespace sheaf

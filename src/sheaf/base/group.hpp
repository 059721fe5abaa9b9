#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/job_end.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {

/// Throws Error with MPI's reason unless `status` is MPI_SUCCESS.
void CheckMpi(int status, const char* action);

/// Marks an exception that every rank of a group throws at the same point.
class Agreement {};

template <typename Kind>
class Agreed : public Kind, public Agreement {
 public:
  using Kind::Kind;
};

/// The ranks that work on one thing, or a single process that never calls MPI.
///
/// Waiting for another rank sleeps instead of spinning, and no message exceeds the limit given, so any size can be
/// sent. A Group is a handle that may be copied. Releasing it is collective, so only Free does that.
class Group {
 public:
  Group() = default;
  /// Collective. Works on a duplicate of `comm`, so that its messages never meet the application's.
  explicit Group(MPI_Comm comm);
  /// Collective.
  void Free();

  int Rank() const { return rank_; }
  int Size() const { return size_; }
  bool IsRoot() const { return rank_ == 0; }
  bool UsesMpi() const { return comm_ != MPI_COMM_NULL; }
  MPI_Comm Comm() const { return comm_; }
  /// How many shared-memory nodes the ranks run on.
  int Nodes() const { return nodes_; }
  /// The ranks must agree on the limit.
  void SetMaxMessageSize(std::uint64_t size) { maxMessageSize_ = size; }

  void Send(ByteView bytes, int destination, int tag) const;
  Bytes Receive(int source, int tag) const;
  /// For a receiver that knows the size.
  void SendRaw(ByteView bytes, int destination, int tag) const;
  void ReceiveRaw(std::span<char> bytes, int source, int tag) const;
  /// A rank whose message with `tag` is waiting, or -1.
  int Probe(int tag) const;

  /// Whether no other rank is left waiting by this exception.
  bool HasAgreedOn(const std::exception& error) const {
    return size_ == 1 || dynamic_cast<const Agreement*>(&error) != nullptr;
  }
  /// Runs `exchange`, in which other ranks wait for this one. If it throws what they do not, the job ends.
  template <typename Exchange>
  auto SeeThrough(const Exchange& exchange) const {
    try {
      return exchange();
    } catch (const std::exception& error) {
      if (!HasAgreedOn(error)) EndJob(comm_, error);
      throw;
    }
  }

  // Everything below is collective. The number of steps grows with the logarithm of the ranks.

  void Barrier() const { Sum(0); }
  std::uint64_t Sum(std::uint64_t value) const { return Sums({value}).front(); }
  std::vector<std::uint64_t> Sums(std::vector<std::uint64_t> values) const;
  /// The sums over the ranks below this one.
  std::vector<std::uint64_t> SumsBefore(std::vector<std::uint64_t> values) const;
  double Max(double value) const { return Maxima({value}).front(); }
  std::vector<double> Maxima(std::vector<double> values) const;
  Bytes Broadcast(Bytes bytes, int root = 0) const;
  /// Hands each rank's bytes to `take` on rank 0, in rank order. `take` must not throw.
  void Gather(ByteView bytes, const std::function<void(ByteView)>& take) const;
  /// Returns the rank's own of rank 0's `parts`.
  Bytes Scatter(std::vector<Bytes> parts) const;
  /// Merges what the ranks have up a tree: `add` gets that of the next ranks, in their order, and all but rank 0 then
  /// `pass` on the result. If either throws, every rank does, as in Together.
  void Fold(const std::function<void(ByteView)>& add, const std::function<Bytes()>& pass) const;
  /// Sends each parcel to the rank of its key, all at once. Returns those that came, by sender.
  std::map<int, Bytes> Exchange(std::map<int, Bytes> parcels) const;

  /// Runs `step` on each rank. If it throws anywhere, every rank throws the lowest such rank's error, as Agreed.
  void Together(const std::function<void()>& step) const;
  /// Runs `step` on rank 0 and returns its result, or throws its error, on every rank.
  Bytes OnRoot(const std::function<Bytes()>& step) const;
  /// Throws on every rank, naming the first difference, unless all ranks describe `subject` as rank 0 does.
  void RequireEqual(const std::string& subject, const std::vector<std::string>& description) const;

 private:
  void Reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op operation) const;
  /// A request ends once its piece is being received.
  void StartSending(ByteView bytes, int destination, int tag, std::vector<MPI_Request>& requests) const;
  /// Fold, for functions that do not throw.
  void Climb(const std::function<void(Bytes)>& add, const std::function<Bytes()>& pass) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int nodes_ = 1;
  std::uint64_t maxMessageSize_ = kGiB;
};

/// Collective. Runs `work` on a group of `comm`'s ranks, as SeeThrough does, and frees the group.
template <typename Work>
auto WithGroup(MPI_Comm comm, const Work& work) {
  Group group(comm);
  try {
    auto result = group.SeeThrough([&] { return work(group); });
    group.Free();
    return result;
  } catch (...) {
    group.Free();
    throw;
  }
}

Bytes EncodeLines(const std::vector<std::string>& lines);
std::vector<std::string> DecodeLines(ByteView bytes);

}  // namespace sheaf

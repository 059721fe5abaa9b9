#include "sheaf/objstore/rados_flight.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/objstore/store.hpp"

namespace sheaf::rados {

Flight::~Flight() {
  for (const Operation& operation : operations_) Calls().aio_cancel(io_, operation.completion.get());
  for (const Operation& operation : operations_) Calls().aio_wait_for_complete_and_cb(operation.completion.get());
}

void Flight::Write(const std::string& object, std::uint64_t bytes, const Build& build, Landing land) {
  MakeRoom(bytes);
  Handle op(Calls().create_write_op(), Calls().release_write_op);
  build(op.get());
  Launch(std::move(op), bytes, std::move(land), [&](void* built, void* completion) {
    // Otherwise librados holds it back in silence until the pool has room, even if it would make some.
    return Calls().aio_write_op_operate(built, io_, completion, object.c_str(), nullptr, Librados::kFullTry);
  });
}

void Flight::Read(const std::string& object, std::uint64_t bytes, const Build& build, Landing land) {
  MakeRoom(bytes);
  Handle op(Calls().create_read_op(), Calls().release_read_op);
  build(op.get());
  Launch(std::move(op), bytes, std::move(land), [&](void* built, void* completion) {
    return Calls().aio_read_op_operate(built, io_, completion, object.c_str(), 0);
  });
}

void Flight::LandAll() {
  while (!operations_.empty()) LandOldest();
}

void Flight::Launch(Handle op, std::uint64_t bytes, Landing land, const std::function<int(void*, void*)>& start) {
  operations_.push_back({.connection = connection_, .op = std::move(op), .bytes = bytes, .land = std::move(land)});
  Operation& operation = operations_.back();
  const auto onAnswer = [](void* /*completion*/, void* argument) {
    auto& done = *static_cast<Operation*>(argument);
    ++done.connection->answers;
    done.answered.set_value();
  };
  void* completion = nullptr;
  int status = Calls().aio_create_completion2(&operation, onAnswer, &completion);
  operation.completion.reset(completion);
  if (status >= 0) status = start(operation.op.get(), completion);
  if (status < 0) operations_.pop_back();
  Check(status, "start an operation in RADOS");
  bytes_ += bytes;
}

// librados copies all that is in flight.
void Flight::MakeRoom(std::uint64_t bytes) {
  constexpr std::size_t kMostOperations = 64;
  while (!operations_.empty() && (operations_.size() >= kMostOperations || bytes_ + bytes > kLargestBlob)) LandOldest();
}

void Flight::AwaitOldest() {
  constexpr std::chrono::duration<double> kSlice(0.25);
  const Patience& patience = connection_->GetPatience();
  const std::future<void> answered = operations_.front().answered.get_future();
  Retry retry(patience, kServer);
  std::uint64_t answers = connection_->answers;
  // In slices, as the time for which a job was suspended is no silence of the cluster.
  for (double silent = 0; answered.wait_for(kSlice) != std::future_status::ready;) {
    silent += kSlice.count();
    if (const std::uint64_t now = connection_->answers; std::exchange(answers, now) != now) {
      silent = 0;
      retry.NoteProgress();
    }
    const std::string fault = Format("Ceph has not answered for {:.0f} s at '{}'", silent, place_);
    if (IsStopRequested() && silent >= kStopPatienceSeconds) {
      throw IoError(Format("{}, without waiting for '{}'", DescribeStop(), place_));
    }
    if (silent >= patience.Timeout() && !IsStopRequested() && !retry.Next(fault))
      throw IoError(fault + "; see: ceph health");
  }
  retry.NoteProgress();
}

void Flight::LandOldest() {
  AwaitOldest();
  Operation& oldest = operations_.front();
  Calls().aio_wait_for_complete_and_cb(oldest.completion.get());
  const int status = Calls().aio_get_return_value(oldest.completion.get());
  const Landing land = std::move(oldest.land);
  bytes_ -= oldest.bytes;
  operations_.pop_front();
  land(status);
}

}  // namespace sheaf::rados

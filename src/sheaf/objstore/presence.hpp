#pragma once

#include <cstdint>
#include <thread>

#include "sheaf/base/pool.hpp"
#include "sheaf/objstore/store.hpp"

// A store has no locks, so a blob shows that a job is writing a generation. It names rank 0's process, which settles
// the matter on that machine, and it is renewed regularly for all others. A job that is frozen on another machine looks
// dead, so nothing that would harm it may rest on this.
namespace sheaf {

/// Shows this process as the writer for as long as it lives. `store` and `queues` must outlive it.
class Presence {
 public:
  Presence(Store& store, Pool<Queue>& queues, std::uint64_t generation);
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence();

 private:
  void Renew() const;

  Store* store_;
  Pool<Queue>* queues_;
  std::string name_;
  std::jthread renewer_;
};

/// May have to wait for the next renewal, and then says so.
bool IsBeingWritten(Queue& queue, std::uint64_t generation, const Warn& warn);

}  // namespace sheaf

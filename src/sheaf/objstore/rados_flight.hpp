#pragma once

#include <deque>
#include <functional>
#include <future>

#include "sheaf/objstore/rados_connection.hpp"

namespace sheaf::rados {

/// Operations in flight. They point to the caller's memory, so those that have not landed are cancelled at its end.
class Flight {
 public:
  using Build = std::function<void(void* op)>;
  /// Takes an operation's result.
  using Landing = std::function<void(int)>;

  /// `place` is for messages.
  Flight(Connection& connection, void* io, std::string place)
      : connection_(&connection), io_(io), place_(std::move(place)) {}
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight();

  /// A full pool answers with EDQUOT or ENOSPC, unless the operation takes no more room.
  void Write(const std::string& object, std::uint64_t bytes, const Build& build, Landing land);
  void Read(const std::string& object, std::uint64_t bytes, const Build& build, Landing land);
  /// This and the two above throw IoError if the cluster is silent for too long.
  void LandAll();

 private:
  struct Operation {
    Connection* connection;
    Handle op;
    std::uint64_t bytes;
    Landing land;
    Handle completion{nullptr, Calls().aio_release};
    std::promise<void> answered;
  };

  /// Calls `start` with the completion of the operation.
  void Launch(Handle op, std::uint64_t bytes, Landing land, const std::function<int(void*, void*)>& start);
  void MakeRoom(std::uint64_t bytes);
  void AwaitOldest();
  void LandOldest();

  Connection* connection_;
  void* io_;
  std::string place_;
  std::deque<Operation> operations_;
  std::uint64_t bytes_ = 0;
};

}  // namespace sheaf::rados

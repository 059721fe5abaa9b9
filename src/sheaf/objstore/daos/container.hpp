#pragma once

#include <daos.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/objstore/daos/silence.hpp"

namespace sheaf::daos {

/// A distribution or attribute key. DAOS takes numbers in the machine's byte order.
using Key = std::variant<std::uint64_t, std::string>;

/// DAOS's view of memory, which has no notion of const.
d_iov_t ToIov(ByteView bytes);
d_iov_t KeyIov(const Key& key);

/// An open container, with the library and the pool connection that it needs. Thread-safe.
class Container {
 public:
  /// Connecting is a request to the pool's service, so the stores of a process share a connection while it lives.
  /// Opening fails, and closing is given up, after the timeout.
  static std::shared_ptr<const Container> Open(const std::string& pool, const std::string& name,
                                               const Patience& patience);

  Container(const std::string& pool, const std::string& name);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container() { Close(); }

  daos_handle_t Handle() const { return container_; }
  /// False if the user may only read.
  bool IsWritable() const { return isWritable_; }

  /// The problem, after the names of pool and container.
  std::string Locate(const std::string& problem) const { return place_ + ": " + problem; }
  std::string Explain(int status, const std::string& call) const;
  /// Throws Error unless `status` is 0.
  void Check(int status, const char* call) const;

  Silence StartWaiting(const Patience& patience) const { return {place_, patience}; }
  /// Makes a blocking call that needs a server, and returns its status. Silence::ExitIfTooLong bounds it.
  int Await(const Patience& patience, const std::function<int()>& call) const;

 private:
  void Connect(const std::string& pool, const std::string& name);
  void Close();

  std::string place_;
  std::string names_;  ///< As the daos command takes them.
  bool isStarted_ = false;
  bool isWritable_ = true;
  daos_handle_t pool_{};
  daos_handle_t container_{};
};

/// An open object. Opening one asks no server, and succeeds whether or not it holds anything.
class Object {
 public:
  Object(const Container& container, daos_obj_id_t id);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() { daos_obj_close(handle_, nullptr); }

  daos_handle_t Handle() const { return handle_; }
  bool Is(daos_obj_id_t id) const { return id.lo == id_.lo && id.hi == id_.hi; }
  /// The attribute keys under `dkey`, or else the distribution keys, that begin with `prefix`. Sorted, each once.
  std::vector<std::string> Keys(const Patience& patience, const std::optional<Key>& dkey,
                                const std::string& prefix = {}) const;

 private:
  const Container* container_;
  daos_obj_id_t id_;
  daos_handle_t handle_{};
};

}  // namespace sheaf::daos

#pragma once

#include <cstdint>
#include <memory>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// The Checksum of bytes that come in parts.
class RunningChecksum {
 public:
  RunningChecksum();

  void Add(ByteView bytes);
  std::uint64_t Get() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sheaf

#include "sheaf/base/running_checksum.hpp"

#define XXH_INLINE_ALL  // ROOT exports a copy of its own under the same names.
#include <xxhash.h>

namespace sheaf {

struct RunningChecksum::State {
  XXH3_state_t hash;
};

RunningChecksum::RunningChecksum() : state_(std::make_shared<State>()) { XXH3_64bits_reset(&state_->hash); }

void RunningChecksum::Add(ByteView bytes) { XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size()); }

std::uint64_t RunningChecksum::Get() const { return XXH3_64bits_digest(&state_->hash); }

}  // namespace sheaf

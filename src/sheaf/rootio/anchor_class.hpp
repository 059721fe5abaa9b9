#pragma once

// The one class that every file has, streamed here because ROOT would load its interpreter to do so.
#include <optional>

#include "sheaf/rootio/envelopes.hpp"

namespace sheaf::rootio {

/// The payload of the anchor's key, with this ROOT's version of the format. Adds its class to `types`.
Bytes StreamAnchor(const EnvelopeLink& header, const EnvelopeLink& footer, std::uint64_t maxKeySize, TypeSet& types);

/// As EncodeStreamerInfoKey, but nothing if `types` has another class than the anchor's.
std::optional<Bytes> EncodePlainStreamerInfoKey(const TypeSet& types);

}  // namespace sheaf::rootio

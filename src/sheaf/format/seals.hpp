#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/format/container.hpp"
#include "sheaf/rootio/envelopes.hpp"

// Which bytes of a ROOT file can be checked without knowing what they mean.
namespace sheaf {

/// Uncompressed, and with the right checksum. It insists, as healing.hpp says.
Bytes ReadEnvelope(const ByteSource& source, const rootio::EnvelopeLink& link, std::uint64_t maxKeySize);

struct PagePlaces {
  std::vector<Span> sealed;  ///< Each with its checksum.
  std::vector<Span> others;  ///< Without one, or in several keys.
};
/// Adds those of an RNTuple. Unlike ROOT's descriptor, this costs little time and memory for a million pages.
void ListPages(const Container& container, const Key& anchor, PagePlaces& pages);

/// Whether a key's payload is uncompressed, or decompresses to its size.
bool Decompresses(ByteView payload, std::uint64_t size);
/// Whether a page without a checksum starts as a compressed one does, and fails to.
bool IsDamagedPage(ByteView page);
/// Whether a basket that lies wholly in `bytes`, which were read at `offset`, fails to.
bool HoldsDamagedBasket(ByteView bytes, std::uint64_t offset);

}  // namespace sheaf

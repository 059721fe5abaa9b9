#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/pages.hpp"

namespace ROOT {
class RNTupleDescriptor;
}

namespace sheaf::rootio {

/// Where an RNTuple header, page list or footer is stored.
struct EnvelopeLink {
  Span stored;
  std::uint64_t size = 0;  ///< Uncompressed.
};

/// The object under an RNTuple's name in a TFile.
struct Anchor {
  std::array<std::uint16_t, 4> version{};
  EnvelopeLink header;
  EnvelopeLink footer;
  std::uint64_t maxKeySize = 0;  ///< Longer pages and envelopes are chunked. 0: never.
};

constexpr const char* kAnchorClass = "ROOT::RNTuple";

/// An attribute set, as the footer of its dataset lists it.
struct LinkedSet {
  std::string name;
  EnvelopeLink anchor;  ///< The payload, as no directory lists its key.
};
constexpr std::uint16_t kAttributeSetVersion = 1;

/// Consecutive clusters with one page list.
struct ClusterGroup {
  std::uint64_t entries = 0;
  std::uint64_t clusters = 0;
  EnvelopeLink pageList;
};

using EnvelopeStore = std::function<EnvelopeLink(ByteView envelope)>;

/// Hands `store` the header and the footer of a dataset whose page lists are stored.
/// Returns the payload of its anchor key, and adds the anchor's class to `fileTypes`.
Bytes StoreEnvelopes(ByteView header, std::span<const ClusterGroup> groups, const TypeSet& streamedTypes,
                     std::span<const LinkedSet> attributeSets, std::uint64_t maxKeySize, const EnvelopeStore& store,
                     TypeSet& fileTypes);

/// Throws if the checksum or the version is wrong.
Anchor DecodeAnchor(ByteView payload);

Bytes EncodeHeader(const ROOT::RNTupleDescriptor& schema);
/// The fields and columns of a header alone.
std::shared_ptr<const ROOT::RNTupleDescriptor> DecodeHeader(ByteView header);

}  // namespace sheaf::rootio

#pragma once

#include <cstddef>

#include "sheaf/base/pages.hpp"

class TClass;
class TVirtualStreamerInfo;

namespace sheaf::rootio {

void AddType(TypeSet& types, const TVirtualStreamerInfo& info);

/// Adds a class that has a dictionary, and the classes of its bases and members.
void AddClass(TypeSet& types, const TClass& type);

/// The same by name. Does nothing for a class without a dictionary.
void AddClass(TypeSet& types, const std::string& name);

/// Whether `id`, a key of a TypeSet, describes a class with this checksum.
bool HasChecksum(const std::string& id, std::uint32_t checksum);

/// The payload of a TFile's "StreamerInfo" key. References inside it count from the start of the key.
Bytes EncodeStreamerInfoKey(const TypeSet& types, std::size_t keyLength);
TypeSet DecodeStreamerInfoKey(ByteView payload, std::size_t keyLength);

/// The extra type information in the footer of an RNTuple with streamer fields.
Bytes EncodeExtraTypeInfo(const TypeSet& types);
TypeSet DecodeExtraTypeInfo(ByteView content);

}  // namespace sheaf::rootio

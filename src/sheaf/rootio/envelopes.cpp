#include "sheaf/rootio/envelopes.hpp"

#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleSerialize.hxx>
#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/anchor_class.hpp"
#include "sheaf/rootio/features.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/types.hpp"
#include "sheaf/version.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RNTupleDescriptorBuilder;
using Serializer = ROOT::Internal::RNTupleSerializer;

ROOT::RNTupleLocator ToLocator(std::uint64_t offset, std::uint64_t size) {
  ROOT::RNTupleLocator locator;
  locator.SetPosition(offset);
  locator.SetNBytesOnStorage(size);
  return locator;
}

/// Calls a ROOT serializer twice, as it wants: for the size, then for the bytes.
template <typename Serialize>
Bytes SerializeEnvelope(const Serialize& serialize) {
  Bytes envelope(serialize(nullptr).Unwrap(), '\0');
  serialize(envelope.data()).Unwrap();
  return envelope;
}

/// ROOT's serializer names ROOT as the writer, and has no way to be told another. So the text is exchanged afterwards.
Bytes NameSheafAsWriter(ByteView header, const ROOT::RNTupleDescriptor& schema) {
  const auto encode = [](const std::string& text) {
    Bytes bytes(Serializer::SerializeString(text, nullptr), '\0');
    Serializer::SerializeString(text, bytes.data());
    return bytes;
  };
  constexpr std::size_t kPreambleSize = 8;  // The envelope's type in 16 bits, and its length in the other 48.
  std::vector<std::uint64_t> flags;
  std::size_t start = kPreambleSize;
  start += Serializer::DeserializeFeatureFlags(&header[start], header.size() - start, flags).Unwrap();
  start += encode(schema.GetName()).size() + encode(schema.GetDescription()).size();
  std::string root;
  const std::size_t end = start + Serializer::DeserializeString(&header[start], header.size() - start, root).Unwrap();

  Bytes named(header);
  named.replace(start, end - start, encode(Format("sheaf {} ({})", GetVersions().at("sheaf"), root)));
  StoreLittleEndian((named.size() << 16U) | Serializer::kEnvelopeTypeHeader, named.data());
  const std::size_t body = named.size() - kChecksumSize;
  StoreLittleEndian(Checksum(ByteView(named).substr(0, body)), &named[body]);
  return named;
}

class FooterBuilder {
 public:
  FooterBuilder(ByteView header, const EnvelopeStore& store) : store_(&store) {
    footer_.SetSchemaFromExisting(*DecodeHeader(header));
    footer_.SetVersionForWriting();
    footer_.SetNTuple("unstored", "");
    context_ = Serializer::SerializeHeader(nullptr, footer_.GetDescriptor()).Unwrap();
    context_.SetHeaderXxHash3(TrailingChecksum(header));
  }

  void AddGroup(const ClusterGroup& group) {
    const EnvelopeLink& link = group.pageList;
    const ROOT::DescriptorId_t id = footer_.GetDescriptor().GetNClusterGroups();
    ROOT::Internal::RClusterGroupDescriptorBuilder summary;
    summary.ClusterGroupId(id).MinEntry(nextEntry_).EntrySpan(group.entries).NClusters(group.clusters);
    nextEntry_ += group.entries;
    summary.PageListLocator(ToLocator(link.stored.offset, link.stored.length)).PageListLength(link.size);
    footer_.AddClusterGroup(summary.MoveDescriptor().Unwrap()).ThrowOnError();
    context_.MapClusterGroupId(id);
  }

  void Link([[maybe_unused]] const LinkedSet& set) {
#ifdef SHEAF_ROOT_WRITES_ATTRIBUTES
    ROOT::Experimental::Internal::RNTupleAttrSetDescriptorBuilder link;
    link.Name(set.name).SchemaVersion(kAttributeSetVersion, 0).AnchorLength(set.anchor.size);
    link.AnchorLocator(ToLocator(set.anchor.stored.offset, set.anchor.stored.length));
    footer_.AddAttributeSet(link.MoveDescriptor().Unwrap()).ThrowOnError();
#else
    throw Error(Format("the attribute set '{}' needs a build of sheaf with ROOT 6.40 or later", set.name));
#endif
  }

  EnvelopeLink Finish(const TypeSet& streamedTypes) {
    footer_.BeginHeaderExtension();
    if (!streamedTypes.empty()) {
      ROOT::Internal::RExtraTypeInfoDescriptorBuilder info;
      info.ContentId(ROOT::EExtraTypeInfoIds::kStreamerInfo).Content(EncodeExtraTypeInfo(streamedTypes));
      footer_.AddExtraTypeInfo(info.MoveDescriptor().Unwrap()).ThrowOnError();
    }
    return (*store_)(SerializeEnvelope(
        [&](void* to) { return Serializer::SerializeFooter(to, footer_.GetDescriptor(), context_); }));
  }

 private:
  const EnvelopeStore* store_;
  RNTupleDescriptorBuilder footer_;
  Serializer::RContext context_;
  std::uint64_t nextEntry_ = 0;
};

}  // namespace

Bytes StoreEnvelopes(ByteView header, std::span<const ClusterGroup> groups, const TypeSet& streamedTypes,
                     std::span<const LinkedSet> attributeSets, std::uint64_t maxKeySize, const EnvelopeStore& store,
                     TypeSet& fileTypes) {
  const EnvelopeLink head = store(header);
  FooterBuilder builder(header, store);
  for (const ClusterGroup& group : groups) builder.AddGroup(group);
  for (const LinkedSet& set : attributeSets) builder.Link(set);
  const EnvelopeLink foot = builder.Finish(streamedTypes);
  return StreamAnchor(head, foot, maxKeySize, fileTypes);
}

Anchor DecodeAnchor(ByteView payload) {
  // A byte count and a class version, the members, and a checksum of the members. Later versions add members.
  constexpr std::size_t kPrefix = 6;
  Decoder decoder(payload);
  decoder.Raw(kPrefix);
  const ByteView members = decoder.Raw(payload.size() - kPrefix - kChecksumSize);
  if (decoder.U64() != Checksum(members)) throw Error("the checksum of its anchor is wrong");

  decoder = Decoder(members);
  Anchor anchor;
  for (std::uint16_t& part : anchor.version) part = decoder.U16();
  if (anchor.version[0] != ROOT::RNTuple::kVersionEpoch) {
    throw Error(
        Format("it has RNTuple format epoch {}, which ROOT {} does not read", anchor.version[0], RootVersion()));
  }
  for (EnvelopeLink* link : {&anchor.header, &anchor.footer}) {
    *link = {.stored = {.offset = decoder.U64(), .length = decoder.U64()}, .size = decoder.U64()};
  }
  anchor.maxKeySize = decoder.U64();
  return anchor;
}

Bytes EncodeHeader(const ROOT::RNTupleDescriptor& schema) {
  Bytes header(Serializer::SerializeHeader(nullptr, schema).Unwrap().GetHeaderSize(), '\0');
  Serializer::SerializeHeader(header.data(), schema).Unwrap();
  return NameSheafAsWriter(header, schema);
}

std::shared_ptr<const ROOT::RNTupleDescriptor> DecodeHeader(ByteView header) {
  RNTupleDescriptorBuilder builder;
  builder.SetVersionForWriting();
  Serializer::DeserializeHeader(header.data(), header.size(), builder).ThrowOnError();
  return std::make_shared<ROOT::RNTupleDescriptor>(builder.MoveDescriptor());
}

}  // namespace sheaf::rootio

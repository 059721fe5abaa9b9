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

/// ROOT makes up the values that such a column lacks, and aborts if it has too many or an unknown type.
void CheckDeferredColumns(const ROOT::RNTupleDescriptor& raw, ROOT::DescriptorId_t group) {
  for (const auto& column : raw.GetColumnIterable()) {
    if (!column.IsDeferredColumn() || column.IsAliasColumn()) continue;
    const std::string name = raw.GetQualifiedFieldName(column.GetFieldId());
    if (column.GetType() == ROOT::ENTupleColumnType::kUnknown) {
      throw Error(Format("field '{}' has a column type that this ROOT does not know", name));
    }
    std::uint64_t repetitions = 1;
    for (auto id = column.GetFieldId(); id != raw.GetFieldZeroId(); id = raw.GetFieldDescriptor(id).GetParentId()) {
      repetitions *= std::max<std::uint64_t>(raw.GetFieldDescriptor(id).GetNRepetitions(), 1);
    }
    for (const ROOT::DescriptorId_t member : raw.GetClusterGroupDescriptor(group).GetClusterIds()) {
      const auto& cluster = raw.GetClusterDescriptor(member);
      if (!cluster.ContainsColumn(column.GetPhysicalId())) continue;
      const auto& range = cluster.GetColumnRange(column.GetPhysicalId());
      if (range.IsSuppressed() || range.GetNElements() <= cluster.GetNEntries() * repetitions) continue;
      throw Error(Format("field '{}' has too many values in the cluster that starts at entry {}", name,
                         cluster.GetFirstEntryIndex()));
    }
  }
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

std::shared_ptr<const ROOT::RNTupleDescriptor> LoadDescriptor(const Anchor& anchor, const EnvelopeLoader& load) {
  using enum Serializer::EDescriptorDeserializeMode;
  const Bytes header = load(anchor.header);
  const Bytes footer = load(anchor.footer);
  const auto describe = [&] {
    RNTupleDescriptorBuilder builder;
    builder.SetVersion(anchor.version[0], anchor.version[1], anchor.version[2], anchor.version[3]);
    Serializer::DeserializeHeader(header.data(), header.size(), builder).ThrowOnError();
    Serializer::DeserializeFooter(footer.data(), footer.size(), builder).ThrowOnError();
    return std::make_shared<ROOT::RNTupleDescriptor>(builder.MoveDescriptor());
  };
  const auto descriptor = describe();
  bool hasDeferred = false;
  for (const auto& column : descriptor->GetColumnIterable()) hasDeferred |= column.IsDeferredColumn();
  const auto raw = hasDeferred ? describe() : nullptr;

  for (ROOT::DescriptorId_t id = 0; id < descriptor->GetNClusterGroups(); ++id) {
    const auto& group = descriptor->GetClusterGroupDescriptor(id);
    const ROOT::RNTupleLocator locator = group.GetPageListLocator();
    const Bytes list =
        load({.stored = {.offset = locator.GetPosition<std::uint64_t>(), .length = locator.GetNBytesOnStorage()},
              .size = group.GetPageListLength()});
    if (raw) {
      Serializer::DeserializePageList(list.data(), list.size(), id, *raw, kRaw).ThrowOnError();
      CheckDeferredColumns(*raw, id);
    }
    Serializer::DeserializePageList(list.data(), list.size(), id, *descriptor, kForReading).ThrowOnError();
  }
  return descriptor;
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

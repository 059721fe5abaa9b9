#include "sheaf/cache/identity.hpp"

#define XXH_INLINE_ALL  // As in base/checksum.cpp.
#include <xxhash.h>

#include <list>

#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/seals.hpp"
#include "sheaf/rootio/envelopes.hpp"

namespace sheaf {
namespace {

/// Keeps all that is read through it. For one thread.
class Recorder final : public VectorSource<ByteSource> {
 public:
  Recorder(const ByteSource& source, Excerpt& excerpt) : source_(&source), excerpt_(&excerpt) {}

  const std::string& Name() const override { return source_->Name(); }
  std::uint64_t Size() const override { return source_->Size(); }
  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    if (std::ranges::all_of(parts, [&](const ReadPart& part) { return excerpt_->Fill(part); })) return 0;
    constexpr std::uint64_t kOverreach = 8;  // uproot reads so far past a list of keys, also offline.
    std::list<Bytes> memory;
    std::vector<ReadPart> longer;
    for (const ReadPart& part : parts) {
      Require({.offset = part.offset, .length = part.to.size()});
      const std::uint64_t size = std::min(part.End() + kOverreach, Size()) - part.offset;
      longer.push_back({.offset = part.offset, .to = memory.emplace_back(size, '\0')});
    }
    source_->ReadParts(longer);
    for (const ReadPart& part : longer) excerpt_->Add(part.offset, Bytes(part.to.data(), part.to.size()));
    for (const ReadPart& part : parts) excerpt_->Fill(part);
    return 0;
  }

 private:
  const ByteSource* source_;
  Excerpt* excerpt_;
};

Identity Survey(const ByteSource& origin, const Origin::Stamp& stamp, bool& hasUuid) {
  constexpr std::uint64_t kStartSize = 440;  // Enough for the first read of sheaf, of ROOT and of uproot.
  Identity identity;
  const auto source = std::make_shared<const Recorder>(origin, identity.outline);
  source->Read({.offset = 0, .length = std::min(kStartSize, source->Size())});
  const Container container(source);
  const Head& head = container.GetHead();
  hasUuid = head.uuid != Uuid();
  Encoder facts;
  facts.Blob(stamp.text).U64(source->Size());
  facts.Raw({head.uuid.data(), head.uuid.size()}).Blob(source->Read(head.keyList));
  for (const ListedKey& listed : container.Keys()) {
    facts.Blob(listed.path).U64(listed.key.span.offset).U64(listed.key.span.length);
    if (listed.key.className != rootio::kAnchorClass) continue;
    const Bytes payload = container.ReadPayload(listed.key);
    const rootio::Anchor anchor = rootio::DecodeAnchor(payload);
    facts.Blob(payload);
    ReadEnvelope(*source, anchor.footer, anchor.maxKeySize);
    for (const Span& chunk : LocateBlob(*source, anchor.footer.stored, anchor.maxKeySize)) {
      facts.Blob(source->Read(chunk));
    }
  }
  const XXH128_hash_t hash = XXH3_128bits(facts.View().data(), facts.View().size());
  identity.digits = Format("{:016x}{:016x}", hash.high64, hash.low64);
  return identity;
}

}  // namespace

std::optional<Identity> Identify(const std::shared_ptr<const ByteSource>& source, const Origin::Stamp& stamp) {
  bool hasUuid = false;
  Identity identity;
  try {
    identity =
        Insist(*source, {.offset = 0, .length = source->Size()}, [&] { return Survey(*source, stamp, hasUuid); });
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;  // The reader meets the same fault, and says what it is.
  }
  if (!hasUuid && !stamp.isExact) throw UsageError("it has no UUID, so a replacement could go unnoticed");
  return identity;
}

}  // namespace sheaf

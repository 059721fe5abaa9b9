#include "sheaf/cache/identity.hpp"

#define XXH_INLINE_ALL  // As in base/checksum.cpp.
#include <xxhash.h>

#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/rootio/envelopes.hpp"

namespace sheaf {

std::optional<std::string> Identify(const std::shared_ptr<const ByteSource>& source, const Origin::Stamp& stamp) {
  Encoder facts;
  facts.Blob(stamp.text).U64(source->Size());
  bool hasUuid = false;
  try {
    const Container container(source);
    const Head& head = container.GetHead();
    hasUuid = head.uuid != Uuid();
    facts.Raw({head.uuid.data(), head.uuid.size()}).Blob(source->Read(head.keyList));
    for (const ListedKey& listed : container.Keys()) {
      facts.Blob(listed.path).U64(listed.key.span.offset).U64(listed.key.span.length);
      if (listed.key.className != rootio::kAnchorClass) continue;
      const Bytes payload = container.ReadPayload(listed.key);
      const rootio::Anchor anchor = rootio::DecodeAnchor(payload);
      facts.Blob(payload);
      for (const Span& chunk : LocateBlob(*source, anchor.footer.stored, anchor.maxKeySize)) {
        facts.Blob(source->Read(chunk));
      }
    }
  } catch (const Error&) {
    return std::nullopt;  // The reader meets the same fault, and says what it is.
  }
  if (!hasUuid && !stamp.isExact) throw UsageError("it has no UUID, so a replacement could go unnoticed");
  const XXH128_hash_t hash = XXH3_128bits(facts.View().data(), facts.View().size());
  return Format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace sheaf

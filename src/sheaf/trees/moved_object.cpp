#include "sheaf/trees/moved_object.hpp"

#include <cctype>

#include "sheaf/trees/objects.hpp"

namespace sheaf::trees {
namespace {

/// Whatever is referred to follows the first mention of a class: a tag of all ones, and a name.
bool MayHoldReferences(ByteView payload) {
  constexpr ByteView kTag = "\xff\xff\xff\xff";
  for (std::size_t at = payload.find(kTag); at != ByteView::npos; at = payload.find(kTag, at + 1)) {
    const ByteView name = payload.substr(at + kTag.size(), 1);
    if (name == "_" || (!name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0)) return true;
  }
  return false;
}

std::set<std::size_t> FindReferences(const Key& key, ByteView payload, const Classes& classes) {
  Findings findings;
  for (;;) {
    Values values;
    Objects objects(classes, findings, values);
    std::set<std::size_t> references;
    Cursor in(payload, key.headerSize);
    in.Confine(key.headerSize, key.headerSize + payload.size());
    in.NoteReferences(references);
    try {
      objects.OfType(key.className, "").read(in, 1);
      if (in.Left() > 0) Cursor::ThrowMisfit();
      return references;
    } catch (const Unforeseen& news) {
      if (!news.AddTo(findings)) throw;
    }
  }
}

}  // namespace

Bytes MoveObject(const Key& key, Bytes payload, std::size_t headerSize, const Classes& classes) {
  if (headerSize == key.headerSize || !MayHoldReferences(payload)) return payload;
  for (const std::size_t position : FindReferences(key, payload, classes)) {
    char* word = &payload[position - key.headerSize];
    Encoder().U32(LoadBigEndian<std::uint32_t>(word) + headerSize - key.headerSize).View().copy(word, 4);
  }
  return payload;
}

}  // namespace sheaf::trees

#include "sheaf/format/container.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf {
namespace {

constexpr std::ptrdiff_t kDeepest = 100;  // Of folders.

bool IsFolderKey(const Key& key) { return key.className == "TDirectory" || key.className == "TDirectoryFile"; }

/// A list says with a sign that a cycle is to be kept.
int CycleOf(const Key& key) { return std::abs(static_cast<std::int16_t>(key.cycle)); }

bool IsSameKey(const Key& stored, const Key& listed) {
  if (stored.span != listed.span || stored.name != listed.name) return false;
  return (IsFolderKey(stored) && IsFolderKey(listed)) ||
         (stored.className == listed.className && CycleOf(stored) == CycleOf(listed) &&
          stored.headerSize == listed.headerSize && stored.objectSize == listed.objectSize);
}

[[noreturn]] void ThrowNotAsListed(const Key& listed) {
  throw Error(Format("the key of '{}' is not what its directory lists", listed.name));
}

/// Nothing unless `decoder` is at a key's header.
std::optional<Key> TryDecodeKey(Decoder decoder) {
  try {
    return DecodeKey(decoder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A list has no checksum, but each key repeats what it says. This compares those that decide which datasets there
/// are: datasets, folders, and one key of each other class, which may be a dataset's class with a wrong letter.
void CompareWithStored(const ByteSource& source, const std::vector<Key>& keys) {
  std::set<std::string> classes;
  std::map<std::uint64_t, std::pair<const Key*, Bytes>> headers;
  for (const Key& key : keys) {
    const std::string& type = key.className;
    const bool decides =
        IsFolderKey(key) || type == rootio::kAnchorClass || type == "TTree" || type.starts_with("TNtuple");
    if (!classes.insert(type).second && !decides) continue;
    if (!headers.try_emplace(key.span.offset, &key, Bytes(key.headerSize, '\0')).second) ThrowNotAsListed(key);
  }
  std::vector<ReadPart> parts;
  for (auto& [offset, header] : headers) {
    if (!parts.empty() && offset < parts.back().End()) ThrowNotAsListed(*header.first);
    parts.push_back({.offset = offset, .to = header.second});
  }
  if (!parts.empty()) source.ReadParts(parts);
  for (const auto& [offset, header] : headers) {
    const std::optional<Key> stored = TryDecodeKey(Decoder(header.second));
    if (!stored || !IsSameKey(*stored, *header.first)) ThrowNotAsListed(*header.first);
  }
}

}  // namespace

Container::Container(std::shared_ptr<const ByteSource> source, bool takesUnclosed)
    : source_(std::move(source)), head_(ReadHead(*source_)) {
  if (!head_.IsCommitted() && (!takesUnclosed || head_.title == kFileTitle)) throw Error(DescribeUnfinished(head_));
  if (head_.IsCommitted() && head_.end > source_->Size()) {
    throw Error(Format("it is truncated: it has {} of its {} bytes{}", source_->Size(), head_.end,
                       head_.length != 0 ? "; 'sheaf recover' saves its complete clusters" : ""));
  }
  try {
    std::set<std::uint64_t> seen;
    head_.IsCommitted() ? List(head_.keyList, "", seen) : Walk();
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw Error(Format("its list of keys is damaged: {}", error.what()));
  }
  if (!head_.IsCommitted() && keys_.empty())
    throw Error(Format("{}, and holds nothing whole", DescribeUnfinished(head_)));

  std::map<std::string, int> newest;
  for (const ListedKey& listed : keys_) newest[listed.path] = std::max(newest[listed.path], CycleOf(listed.key));
  for (ListedKey& listed : keys_) listed.isNewest = CycleOf(listed.key) == newest[listed.path];
}

void Container::List(Span keyList, const std::string& prefix, std::set<std::uint64_t>& seen) {
  if (!seen.insert(keyList.offset).second || std::ranges::count(prefix, '/') > kDeepest) {
    throw Error("folders hold each other, or are more than 100 deep");
  }

  const Bytes bytes = source_->Read(keyList);
  Decoder decoder(bytes);
  // Some writers leave the list's own offset at 0, and ROOT never looks at it.
  const Key own = DecodeKey(decoder);
  if (own.span.offset != keyList.offset && own.span.offset != 0) throw Error("it is not where it should be");
  std::vector<Key> keys;
  for (std::uint32_t count = decoder.U32(); count > 0; --count)
    source_->Require(keys.emplace_back(DecodeKey(decoder)).span);
  // A wrong length in the list's own header moves the count to where it may read as 0.
  if (keys.empty() && own.headerSize + 4U <= bytes.size() &&
      Decoder(ByteView(bytes).substr(own.headerSize)).U32() != 0) {
    throw Error("its header has the wrong length");
  }
  // What follows the last key may be left from keys that were deleted.
  if (const std::optional<Key> more = TryDecodeKey(decoder)) {
    const bool isCounted = std::ranges::count(keys, more->span, &Key::span) > 0;
    if (!isCounted && IsInUse(*more)) throw Error(Format("it holds '{}' without counting it", more->name));
  }
  CompareWithStored(*source_, keys);

  for (Key& key : keys) {
    if (!IsFolderKey(key)) {
      keys_.push_back({.path = prefix + key.name, .key = std::move(key)});
      continue;
    }
    folders_.emplace_back(prefix + key.name, key.title);
    const Bytes payload = source_->Read(key.Payload());
    Decoder fields(payload);
    const Span inner = DecodeDirectory(fields).keyList;
    if (inner.offset != 0) List(inner, prefix + key.name + "/", seen);
  }
}

void Container::Walk() {
  constexpr Span kBegin{.offset = 8, .length = 4};
  constexpr std::uint64_t kLongestHeader = 32 * kKiB;
  std::uint64_t offset = Decoder(source_->Read(kBegin)).U32();
  std::map<std::uint64_t, std::string> folders{{offset, ""}};
  std::vector<Key> found;
  // One request serves many small keys.
  Span held;
  Bytes window;
  while (offset + 4 <= source_->Size()) {
    if (std::min(offset + kLongestHeader, source_->Size()) > held.End()) {
      held = {.offset = offset, .length = std::min(8 * kLongestHeader, source_->Size() - offset)};
      window = source_->Read(held);
    }
    const ByteView start = ByteView(window).substr(offset - held.offset);
    if (const std::int64_t size = static_cast<std::int32_t>(Decoder(start).U32()); size < 0) {
      offset += -size;  // A gap.
      continue;
    }
    std::optional<Key> key = TryDecodeKey(Decoder(start));
    if (!key || key->span.offset != offset || !key->span.FitsIn(source_->Size())) break;
    offset = key->span.End();
    if (key->className == "TList" && key->name == "StreamerInfo") {
      if (key->span.length > head_.streamerInfo.length) head_.streamerInfo = key->span;  // It only grows.
    } else if (!key->className.empty() && key->className != "TFile" && key->className != "TBasket" &&
               key->className != "RBlob") {
      found.push_back(std::move(*key));
    }
  }
  for (Key& key : found) {
    const auto folder = folders.find(key.directory);
    if (folder == folders.end()) continue;  // It was deleted.
    if (!IsFolderKey(key)) {
      keys_.push_back({.path = folder->second + key.name, .key = std::move(key)});
    } else if (std::ranges::count(folder->second, '/') < kDeepest) {
      folders_.emplace_back(folder->second + key.name, key.title);
      folders.emplace(key.span.offset, folder->second + key.name + "/");
    }
  }
}

bool Container::IsInUse(const Key& listed) const {
  if (!listed.span.FitsIn(source_->Size())) return false;
  const Bytes header = source_->Read({.offset = listed.span.offset, .length = listed.headerSize});
  const std::optional<Key> stored = TryDecodeKey(Decoder(header));
  if (!stored || !IsSameKey(*stored, listed) || stored->directory != listed.directory) return false;
  return listed.span.End() <= head_.end && std::ranges::none_of(ReadFreeList(), [&](const auto& gap) {
           return gap.first < listed.span.End() && listed.span.offset < gap.second;
         });
}

std::map<std::uint64_t, std::uint64_t> Container::ReadFreeList() const {
  constexpr std::uint16_t kWideSegment = 1000;
  std::map<std::uint64_t, std::uint64_t> gaps;
  if (head_.freeList.offset == 0) return gaps;
  const Bytes list = ReadPayload(ReadKey(head_.freeList.offset));
  for (Decoder in(list); !in.AtEnd();) {
    const bool isWide = in.U16() > kWideSegment;
    const std::uint64_t first = isWide ? in.U64() : in.U32();
    const std::uint64_t last = isWide ? in.U64() : in.U32();
    if (last >= head_.end) break;  // The space after the file, which ends the list.
    if (first <= last) gaps[first] = last + 1;
  }
  return gaps;
}

Key Container::ReadKey(std::uint64_t offset) const {
  constexpr std::uint64_t kHeaderSizeEnd = 16;
  try {
    const Bytes start = source_->Read({.offset = offset, .length = kHeaderSizeEnd});
    const std::uint64_t headerSize = Decoder(ByteView(start).substr(kHeaderSizeEnd - 2)).U16();
    const Bytes bytes = source_->Read({.offset = offset, .length = headerSize});
    Decoder decoder(bytes);
    Key key = DecodeKey(decoder);
    if (key.span.offset != offset) throw Error("it gives another offset");
    source_->Require(key.span);
    return key;
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw Error(Format("the key at offset {} is damaged: {}", offset, error.what()));
  }
}

Bytes Container::ReadPayload(const Key& key) const {
  const Bytes stored = source_->Read(key.Payload());
  return key.objectSize > stored.size() ? rootio::Unzip(stored, key.objectSize) : stored;
}

TypeSet Container::ReadStreamerInfo() const {
  if (head_.streamerInfo.offset == 0) return {};
  const Key key = ReadKey(head_.streamerInfo.offset);
  return rootio::DecodeStreamerInfoKey(ReadPayload(key), key.headerSize);
}

Bytes Container::CheckObject(const Key& listed) const {
  const Key stored = ReadKey(listed.span.offset);
  if (!IsSameKey(stored, listed)) ThrowNotAsListed(listed);
  Bytes payload = ReadPayload(stored);
  std::call_once(streamerInfoChecked_, [&] {
    if (head_.streamerInfo.offset != 0) ReadPayload(ReadKey(head_.streamerInfo.offset));
  });
  return payload;
}

std::vector<Span> LocateBlob(const ByteSource& source, Span stored, std::uint64_t maxKeySize) {
  const std::uint64_t others = CountChunks(stored.length, maxKeySize) - 1;
  std::vector<Span> chunks{
      {.offset = stored.offset, .length = others == 0 ? stored.length : maxKeySize - (8 * others)}};
  source.Require(chunks.front());
  const Bytes table = source.Read({.offset = chunks.front().End(), .length = 8 * others});
  for (std::uint64_t i = 0, left = stored.length - chunks.front().length; i < others; ++i) {
    chunks.push_back({.offset = LoadLittleEndian(&table[8 * i]), .length = std::min(left, maxKeySize)});
    source.Require(chunks.back());
    left -= chunks.back().length;
  }
  return chunks;
}

std::uint64_t ReadBlob(const ByteSource& source, std::uint64_t offset, std::uint64_t maxKeySize, std::span<char> to) {
  std::uint64_t cached = 0;
  for (const Span& chunk : LocateBlob(source, {.offset = offset, .length = to.size()}, maxKeySize)) {
    const ReadPart part{.offset = chunk.offset, .to = to.first(chunk.length)};
    if (chunk.length > 0) cached += source.ReadParts({&part, 1});
    to = to.subspan(chunk.length);
  }
  return cached;
}

}  // namespace sheaf

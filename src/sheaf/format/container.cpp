#include "sheaf/format/container.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf {

Container::Container(std::shared_ptr<const ByteSource> source) : source_(std::move(source)), head_(ReadHead(*source_)) {
  if (!head_.IsCommitted()) throw Error(DescribeUnfinished(head_));
  if (head_.end > source_->Size()) {
    throw Error(Format("it is truncated: it has {} of its {} bytes{}", source_->Size(), head_.end,
                       head_.length != 0 ? "; 'sheaf recover' saves its complete clusters" : ""));
  }
  try {
    std::vector<std::uint64_t> seen;
    List(head_.keyList, "", seen);
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    throw Error(Format("its list of keys is damaged: {}", error.what()));
  }

  std::map<std::string, std::uint16_t> newest;
  for (const ListedKey& listed : keys_) newest[listed.path] = std::max(newest[listed.path], listed.key.cycle);
  for (ListedKey& listed : keys_) listed.isNewest = listed.key.cycle == newest[listed.path];
}

void Container::List(Span keyList, const std::string& prefix, std::vector<std::uint64_t>& seen) {
  constexpr std::ptrdiff_t kDeepest = 100;
  if (std::ranges::count(seen, keyList.offset) > 0 || std::ranges::count(prefix, '/') > kDeepest) {
    throw Error("folders hold each other, or are more than 100 deep");
  }
  seen.push_back(keyList.offset);

  const Bytes bytes = source_->Read(keyList);
  Decoder decoder(bytes);
  // Some writers leave the list's own offset at 0, and ROOT never looks at it.
  if (const std::uint64_t offset = DecodeKey(decoder).span.offset; offset != keyList.offset && offset != 0)
    throw Error("it is not where it should be");
  for (std::uint32_t count = decoder.U32(); count > 0; --count) {
    Key key = DecodeKey(decoder);
    source_->Require(key.span);
    if (key.className != "TDirectory" && key.className != "TDirectoryFile") {
      keys_.push_back({.path = prefix + key.name, .key = std::move(key)});
      continue;
    }
    const Bytes payload = source_->Read(key.Payload());
    Decoder fields(payload);
    const Span inner = DecodeDirectory(fields).keyList;
    if (inner.offset != 0) List(inner, prefix + key.name + "/", seen);
  }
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

void Container::CheckObject(const Key& listed) const {
  const Key stored = ReadKey(listed.span.offset);
  if (stored.span != listed.span || stored.headerSize != listed.headerSize || stored.objectSize != listed.objectSize ||
      stored.name != listed.name || stored.className != listed.className) {
    throw Error(Format("the key of '{}' is not what its directory lists", listed.name));
  }
  ReadPayload(stored);
  std::call_once(streamerInfoChecked_, [&] {
    if (head_.streamerInfo.offset != 0) ReadPayload(ReadKey(head_.streamerInfo.offset));
  });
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

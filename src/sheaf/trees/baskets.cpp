#include "sheaf/trees/baskets.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf::trees {
namespace {

constexpr std::uint64_t kRequestSize = 8 * kMiB;
/// Added to a basket's flag if the starts of its entries were left out.
constexpr int kWithoutStarts = 80;

/// A basket's key, and what it adds to that.
struct BasketHeader {
  std::size_t storedSize = 0;
  std::size_t size = 0;  ///< Of the payload, uncompressed.
  std::size_t headerSize = 0;
  std::uint64_t offset = 0;
  int version = 0;
  bool storesSizes = false;  ///< Instead of starts.
  std::size_t entries = 0;
  std::size_t end = 0;  ///< The position after the last entry.
  int flag = 0;
};

/// Not with DecodeKey, as a basket in a tree's record has no valid lengths.
BasketHeader ReadBasketHeader(Cursor& in, const BasketPlace& place) {
  constexpr int kWideKey = 1000;
  BasketHeader header{.storedSize = in.Get<std::uint32_t>()};
  const bool isWide = in.Get<std::int16_t>() > kWideKey;
  header.size = in.Get<std::uint32_t>();
  in.Take(4);  // The date.
  header.headerSize = in.Get<std::uint16_t>();
  in.Take(2);  // The cycle.
  header.offset = isWide ? in.Get<std::uint64_t>() : in.Get<std::uint32_t>();
  in.Take(isWide ? 8 : 4);  // The folder.
  for (int text = 0; text < 3; ++text) in.String();
  header.version = in.Get<std::int16_t>();
  in.Take(4);  // The size of its buffer.
  if (in.Get<std::int32_t>() < 0) {
    const auto features = in.Get<std::uint8_t>();
    if (features > 1) throw Error("a basket uses features of a later ROOT");
    header.storesSizes = features == 1;
  }
  header.entries = in.Count();
  header.end = in.Count();
  header.flag = in.Get<std::uint8_t>();
  if (header.entries != place.last - place.first) {
    throw Error(Format("a basket has {} entries instead of {}", header.entries, place.last - place.first));
  }
  if (header.end < header.headerSize) Cursor::ThrowPastEnd();
  return header;
}

ByteView ReadStarts(Cursor& in, std::size_t entries) {
  const std::size_t count = in.Count();
  if (count < entries) Cursor::ThrowMisfit();
  return in.Take(count, 4);
}

Basket ReadFromRecord(const BasketPlace& place) {
  Cursor in(place.inRecord, 0);
  const BasketHeader header = ReadBasketHeader(in, place);
  Basket basket{.origin = header.headerSize, .entries = header.entries};
  const int flag = header.flag % kWithoutStarts;
  if (header.flag < kWithoutStarts && flag % 10 != 2) {
    basket.starts = ReadStarts(in, header.entries);
    if (flag > 40) basket.formerStarts = ReadStarts(in, header.entries);
  }
  if (flag != 1 && flag <= 10) throw Error("a basket was stored without its entries");
  if (header.version <= 1) in.Count();
  basket.data = in.Take(header.end).substr(header.headerSize);
  return basket;
}

/// Each size, but for the first, is that of the entry before.
void TurnSizesIntoStarts(std::span<char> sizes, std::uint32_t first) {
  std::uint32_t start = first;
  for (std::size_t i = 0; i < sizes.size(); i += 4) {
    if (i > 0) start += LoadBigEndian<std::uint32_t>(&sizes[i]);
    for (std::size_t byte = 0; byte < 4; ++byte) sizes[i + byte] = static_cast<char>(start >> (24 - (8 * byte)));
  }
}

void Unpack(ByteView stored, const BasketPlace& place, Basket& basket) {
  Cursor key(stored, 0);
  const BasketHeader header = ReadBasketHeader(key, place);
  if (header.offset != place.stored.offset || header.storedSize > stored.size() ||
      header.headerSize > header.storedSize) {
    throw Error("a basket is not where its branch has it");
  }
  ByteView payload = stored.substr(header.headerSize, header.storedSize - header.headerSize);
  payload = payload.substr(0, header.size);
  rootio::CheckUnzippedSize(payload, header.size);
  const std::span<char> bytes = basket.memory.Reserve(header.size);
  rootio::Unzip(payload, bytes);

  Cursor in({bytes.data(), bytes.size()}, header.headerSize);
  basket.origin = header.headerSize;
  basket.entries = header.entries;
  basket.data = in.Take(header.end - header.headerSize);
  if (in.Left() == 0 || header.flag >= kWithoutStarts) return;
  basket.starts = ReadStarts(in, header.entries);
  if (header.storesSizes) {
    TurnSizesIntoStarts(bytes.subspan(basket.starts.data() - bytes.data(), basket.starts.size()), header.headerSize);
  }
  if (in.Left() > 0) basket.formerStarts = ReadStarts(in, header.entries);
}

}  // namespace

void Basket::Select(Cursor& in, std::size_t from, std::size_t to) const {
  if (!HasStarts()) {
    const std::size_t size = data.size() / entries;
    if (size * entries != data.size()) Cursor::ThrowMisfit();
    in.Confine(origin + (from * size), origin + (to * size));
    return;
  }
  const std::size_t start = StartOf(from);
  const std::size_t former = formerStarts.empty() ? start : LoadBigEndian<std::uint32_t>(&formerStarts[4 * from]);
  in.Confine(start, StartOf(to), static_cast<std::int64_t>(start - former));
}

void BasketLoader::Announce(const BasketPlace& place) {
  const Span& stored = place.stored;
  if (stored.length > 0 && stored.FitsIn(source_->Size()) && ahead_.try_emplace(stored).second) {
    announced_.push_back(stored);
  }
}

void BasketLoader::Fetch(std::vector<Span> spans) {
  std::ranges::sort(spans);
  std::uint64_t size = 0;
  for (const Span& span : spans) size += span.length;
  if (block_.use_count() != 1) block_ = std::make_shared<Buffer>();
  std::span<char> room = block_->Reserve(size);
  std::vector<ReadPart> parts;
  for (const Span& span : spans) {
    parts.push_back({.offset = span.offset, .to = room.first(span.length)});
    room = room.subspan(span.length);
  }
  cachedBytes_ += source_->ReadParts(parts);
  readBytes_ += size;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    ahead_[spans[i]] = {.block = block_, .bytes = {parts[i].to.data(), spans[i].length}};
  }
}

BasketLoader::Fetched BasketLoader::Take(Span stored) {
  // Old files do not list the sizes.
  if (stored.length == 0) stored.length = Decoder(source_->Read({.offset = stored.offset, .length = 4})).U32();
  source_->Require(stored);
  if (!ahead_.contains(stored)) Fetch({stored});
  while (!ahead_.at(stored).block) {
    std::vector<Span> spans;
    for (std::uint64_t size = 0; !announced_.empty(); announced_.pop_front()) {
      size += announced_.front().length;
      if (size > kRequestSize && !spans.empty()) break;
      spans.push_back(announced_.front());
    }
    Fetch(spans.empty() ? std::vector{stored} : std::move(spans));
  }
  return std::move(ahead_.extract(stored).mapped());
}

Basket BasketLoader::Load(const BasketPlace& place, bool isPassing) {
  if (place.stored.offset == 0) return ReadFromRecord(place);
  return Insist(*source_, place.stored, [&] {
    const Fetched fetched = Take(place.stored);
    Basket basket{.isPassing = isPassing};
    if (isPassing && !spare_.empty()) {
      basket.memory = std::move(spare_.back());
      spare_.pop_back();
    }
    try {
      Unpack(fetched.bytes, place, basket);
    } catch (const Error& error) {
      throw Error(Format("its data is damaged: {}", error.what()));
    }
    return basket;
  });
}

void BasketLoader::Release(Basket basket) {
  if (basket.isPassing) spare_.push_back(std::move(basket.memory));
}

void BasketLoader::Clear() {
  announced_.clear();
  ahead_.clear();
  block_.reset();
  spare_.clear();
}

}  // namespace sheaf::trees

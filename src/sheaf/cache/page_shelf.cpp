// The page cache: each record is a blob, so processes never wait for each other. Its name says which stretch of the
// source it touches, and only the headers of records near a read are fetched.
#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/cache/shelf.hpp"

namespace sheaf {
namespace {

struct Listed {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t headerSize = 0;
  std::uint64_t hash = 0;

  std::string Name() const { return Format("{:x}-{:x}-{:x}-{:x}", first, end, headerSize, hash); }
};

std::optional<Listed> ParseName(const std::string& name) {
  Listed listed;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the result must give the name again.
  std::sscanf(name.c_str(), "%" SCNx64 "-%" SCNx64 "-%" SCNx64 "-%" SCNx64, &listed.first, &listed.end,
              &listed.headerSize, &listed.hash);
  const bool isValid = listed.Name() == name && listed.headerSize > 0 && listed.headerSize <= kMiB;
  return isValid ? std::optional(listed) : std::nullopt;
}

class PageShelf final : public Shelf {
 public:
  explicit PageShelf(ShelfPlace place) : place_(std::move(place)) {
    for (const std::string& name : place_.store->Names(place_.folder)) {
      if (const auto listed = ParseName(name.substr(place_.folder.size()))) unread_.push_back(*listed);
    }
  }

  std::vector<CacheRecord> Discover(std::span<const ReadPart> parts) override {
    const std::uint64_t first = std::ranges::min(parts, {}, &ReadPart::offset).offset;
    const std::uint64_t end = std::ranges::max(parts, {}, &ReadPart::End).End();
    const auto near =
        std::ranges::partition(unread_, [&](const Listed& one) { return one.end <= first || one.first >= end; });
    std::vector<Bytes> headers;
    headers.reserve(near.size());
    std::vector<Get> gets;
    for (const Listed& listed : near) {
      gets.push_back({.id = {.name = place_.folder + listed.Name()},
                      .parts = {{.offset = 0, .to = headers.emplace_back(listed.headerSize, '\0')}}});
    }
    unread_.erase(near.begin(), near.end());
    Read(gets);

    std::vector<CacheRecord> records;
    for (std::size_t i = 0; i < gets.size(); ++i) {
      if (auto record = DecodeCacheHeader(place_.folder, headers[i], 0); record && !gets[i].isMissing) {
        records.emplace_back(std::move(*record)).blob = gets[i].id.name;
      } else if (!gets[i].isMissing) {
        Discard({.blob = gets[i].id.name});
      }
    }
    return records;
  }

  void Read(std::span<Get> gets) override {
    if (!gets.empty()) place_.queues->Use([&](Queue& queue) { queue.Read(gets); });
  }

  std::optional<CacheRecord> Add(ByteView header, ByteView data) override {
    CacheRecord record = DecodeCacheHeader(place_.folder, header, 0).value();
    // Processes that cache the same ranges choose the same name, so they are stored once.
    Listed listed{.first = record.ranges.front().source.offset, .headerSize = header.size(), .hash = Checksum(header)};
    for (const CacheRecord::Range& range : record.ranges) {
      listed.first = std::min(listed.first, range.source.offset);
      listed.end = std::max(listed.end, range.source.End());
    }
    record.blob = place_.folder + listed.Name();
    const Put put{.id = {.name = record.blob}, .values = {{header, data}}, .isCached = true};
    place_.queues->Use([&](Queue& queue) { queue.Write({&put, 1}); });
    return record;
  }

  void Discard(const CacheRecord& record) override {
    try {
      place_.store->Remove({&record.blob, 1});
    } catch (const Error&) {
      return;  // A cache that this user may only read. Its other records still serve.
    }
  }

 private:
  ShelfPlace place_;
  std::vector<Listed> unread_;
};

}  // namespace

std::unique_ptr<Shelf> OpenPageShelf(ShelfPlace place) { return std::make_unique<PageShelf>(std::move(place)); }

}  // namespace sheaf

#include "sheaf/cache/cache.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {
namespace {

struct CacheKind {
  std::string_view name;
  std::unique_ptr<Shelf> (*open)(ShelfPlace);
  std::size_t threads;  ///< That store records. More than one would mix up their order.
};

constexpr std::array kKinds{CacheKind{"pages", OpenPageShelf, 4}, CacheKind{"journal", OpenJournalShelf, 1}};

const CacheKind& KindOf(const CacheSettings& settings) {
  return *std::ranges::find(kKinds, settings.kind, &CacheKind::name);
}

}  // namespace

Cache::Cache(CacheSettings settings)
    : settings_(std::move(settings)),
      url_(CacheUrl(settings_.place)),
      sharing_(settings_.isShared ? Sharing::kOthers : Sharing::kNobody),
      queues_([this] { return store_->OpenQueue(); }, settings_.keepsQueues) {
  try {
    store_ = OpenStore(url_, {.patience = settings_.patience, .sharing = sharing_});
    folder_ = PrepareCacheFolder(url_, settings_.isShared);
  } catch (const UsageError&) {
    throw;
  } catch (const Error&) {
    Try(isReadable_, [] { throw; });
    return;
  }
  const std::uint64_t step = limit_.emplace(*store_, queues_, folder_, settings_.limit).Step();
  fills_.emplace(KindOf(settings_).threads, std::clamp(step, kCacheBlockSize, kMostCacheRecordBytes));
}

std::string Cache::Title() const {
  return Format("the {}cache '{}'", settings_.kind == "journal" ? "journal " : "", settings_.place);
}

void Cache::WarnOnce(const std::string& text) {
  if (!hasWarned_.exchange(true)) settings_.warn(text);
}

bool Cache::Try(std::atomic<bool>& works, const std::function<void()>& step) {
  try {
    if (works && isReadable_) step();
  } catch (const std::exception& error) {
    works = false;
    WarnOnce(Format("the cache '{}' is {}: {}", settings_.place, isReadable_ ? "not filled further" : "not used",
                    Describe(error)));
  }
  return works && isReadable_;
}

std::unique_ptr<Cache::Entry> Cache::Open(const SourceAddress& address, const CachedVersion& version, bool hasGiven) {
  const std::string folder = Format("{}{}/", folder_, version.identity);
  std::unique_ptr<Shelf> shelf;
  const bool isOpen = Try(isReadable_, [&] {
    shelf = KindOf(settings_).open({.folder = folder,
                                    .store = store_.get(),
                                    .queues = &queues_,
                                    .path = std::filesystem::absolute(AddressOf(url_)),
                                    .sharing = sharing_,
                                    .limit = settings_.limit});
  });
  if (!isOpen) return nullptr;
  Try(isWritable_, [&] {
    queues_.Use([&](Queue& queue) {
      NoteUse(queue, folder, address.name);
      if (hasGiven) Link(queue, folder_, address, version);
    });
  });
  return std::make_unique<Entry>(shared_from_this(), folder, std::move(shelf), address.name.size() + 64);
}

CachedVersion Cache::FindLast(const SourceAddress& address) {
  try {
    if (!isReadable_) throw Error("it does not work");
    std::optional<CachedVersion> found;
    queues_.Use([&](Queue& queue) { found = FindLastVersion(*store_, queue, folder_, address); });
    if (found) return *found;
    throw Error(address.hasParameters ? "it was never cached there with this query, or has been evicted"
                                      : "it was never cached there, or has been evicted");
  } catch (const Error& error) {
    throw IoError(Format("cannot read '{}' offline from {}: {}", address.name, Title(), error.what()));
  }
}

std::vector<std::string> Cache::ListNames() {
  std::set<std::string> names;
  Try(isReadable_, [&] {
    for (const SourceFolder& source : TakeInventory(*store_, {folder_})) {
      if (!source.name.empty()) names.insert(SourceAddress(source.name).name);
    }
  });
  return {names.begin(), names.end()};
}

void Cache::Finish() {
  if (fills_) fills_->Drain(nullptr);
  if (limit_) Try(isWritable_, [&] { limit_->Enforce(); });
}

Cache::Entry::Entry(std::shared_ptr<Cache> cache, std::string folder, std::unique_ptr<Shelf> shelf,
                    std::uint64_t noteBytes)
    : cache_(std::move(cache)),
      folder_(std::move(folder)),
      uncounted_(noteBytes),
      index_(std::move(shelf)),
      sink_([this](std::span<const Span> ranges, ByteView data) { Store(ranges, data); }) {}

Cache::Entry::~Entry() {
  Settle();
  cache_->Try(cache_->isWritable_, [&] { cache_->limit_->Tell(); });
}

SourceIndex::Served Cache::Entry::Serve(std::span<const ReadPart> parts) {
  SourceIndex::Served served{.misses = {parts.begin(), parts.end()}};
  cache_->Try(cache_->isReadable_, [&] { served = index_.Serve(parts); });
  return served;
}

void Cache::Entry::Add(std::span<const ReadPart> parts) {
  cache_->Try(cache_->isWritable_, [&] { cache_->fills_->Add(sink_, parts); });
}

void Cache::Entry::Store(std::span<const Span> ranges, ByteView data) {
  cache_->Try(cache_->isWritable_, [&] { Put(EncodeCacheHeader(folder_, ranges, data), data); });
}

void Cache::Entry::Put(ByteView header, ByteView data) {
  const std::uint64_t bytes =
      header.size() + data.size() + (cache_->settings_.kind == "journal" ? kJournalAlignment : 0);
  if (!cache_->limit_->Admit(folder_, bytes)) return;
  index_.Add(header, data);
  cache_->limit_->Count(bytes + uncounted_.exchange(0));
}

void Cache::Entry::CutOut(const CacheRecord& record, Span span) {
  Bytes memory(record.end, '\0');
  std::vector<ReadPart> parts;
  for (const CacheRecord::Range& range : record.ranges) {
    const std::uint64_t offset = range.source.offset;
    const std::span<char> to = std::span(memory).subspan(range.position, range.source.length);
    const std::uint64_t before = std::clamp(span.offset, offset, range.source.End()) - offset;
    const std::uint64_t after = std::clamp(span.End(), offset, range.source.End()) - offset;
    if (before > 0) parts.push_back({.offset = offset, .to = to.first(before)});
    if (after < to.size()) parts.push_back({.offset = offset + after, .to = to.subspan(after)});
  }
  const std::vector<ReadPart> rest = index_.Serve(parts).hits;
  index_.Forget(record);
  Add(rest);
  Settle();
}

void Cache::Entry::Drop(Span span) {
  const std::scoped_lock lock(dropping_);
  cache_->Try(cache_->isReadable_, [&] {
    Bytes filler(span.length, '\0');
    const auto records = index_.RecordsAt({.offset = span.offset, .to = filler});
    if (records.empty()) return;
    if (!records.front()->blob.empty()) {
      for (const auto& record : records) CutOut(*record, span);
      return;
    }
    // Nothing leaves a journal. A record whose checksums are wrong hides the span, from older readers too.
    const Bytes header = EncodeCacheHeader(folder_, {&span, 1}, filler);
    std::ranges::fill(filler, '!');
    cache_->Try(cache_->isWritable_, [&] { Put(header, filler); });
    index_.Hide(span);
  });
}

}  // namespace sheaf

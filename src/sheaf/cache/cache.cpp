#include "sheaf/cache/cache.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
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
  std::uint64_t batchSize = kMostCacheRecordBytes;
  if (settings_.limit) {
    batchSize = std::clamp(limit_.emplace(*store_, folder_, *settings_.limit).Step(), kCacheBlockSize, batchSize);
  }
  fills_.emplace(KindOf(settings_).threads, batchSize);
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

std::unique_ptr<Cache::Entry> Cache::Open(const std::string& identity, const std::string& sourceName) {
  const std::string folder = Format("{}{}/", folder_, identity);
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
  Try(isWritable_, [&] { queues_.Use([&](Queue& queue) { NoteUse(queue, folder, sourceName); }); });
  return std::make_unique<Entry>(shared_from_this(), folder, std::move(shelf));
}

void Cache::Finish() {
  if (fills_) fills_->Drain(nullptr);
  if (limit_) Try(isWritable_, [&] { limit_->Enforce(); });
}

Cache::Entry::Entry(std::shared_ptr<Cache> cache, std::string folder, std::unique_ptr<Shelf> shelf)
    : cache_(std::move(cache)),
      folder_(std::move(folder)),
      index_(std::move(shelf)),
      sink_([this](std::span<const Span> ranges, ByteView data) { Store(ranges, data); }) {}

Cache::Entry::~Entry() { cache_->fills_->Drain(&sink_); }

SourceIndex::Served Cache::Entry::Serve(std::span<const ReadPart> parts) {
  SourceIndex::Served served{.misses = {parts.begin(), parts.end()}};
  cache_->Try(cache_->isReadable_, [&] { served = index_.Serve(parts); });
  return served;
}

void Cache::Entry::Add(std::span<const ReadPart> parts) {
  cache_->Try(cache_->isWritable_, [&] { cache_->fills_->Add(sink_, parts); });
}

void Cache::Entry::Store(std::span<const Span> ranges, ByteView data) {
  cache_->Try(cache_->isWritable_, [&] {
    const Bytes header = EncodeCacheHeader(folder_, ranges, data);
    if (!cache_->limit_ || cache_->limit_->Admit(folder_, header.size() + data.size())) index_.Add(header, data);
  });
}

}  // namespace sheaf

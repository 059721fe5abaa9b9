#include "sheaf/read/opener.hpp"

#include <algorithm>
#include <filesystem>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/cache.hpp"
#include "sheaf/cache/identity.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/virtual_file.hpp"
#include "sheaf/read/fetcher.hpp"
#include "sheaf/remote/remote_file.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

Patience PatienceWithOrigin(const ReadOptions& options) {
  Patience patience = Patience::Of(options);
  if (options.onWarning) patience.warn = options.onWarning;
  return patience;
}

/// While there is an origin to read from, a cache is not worth a long wait.
Patience PatienceWithCache(const ReadOptions& options) {
  Patience patience = PatienceWithOrigin(options);
  if (!options.offline && !options.retryTime) patience.retryTime = std::min(patience.RetryTime(), 8.0);
  return patience;
}

class ThroughCache final : public VectorSource<ByteSource> {
 public:
  ThroughCache(std::shared_ptr<const ByteSource> origin, std::unique_ptr<Cache::Entry> entry,
               std::shared_ptr<Meter> meter)
      : origin_(std::move(origin)), entry_(std::move(entry)), meter_(std::move(meter)) {}

  const std::string& Name() const override { return origin_->Name(); }
  std::uint64_t Size() const override { return origin_->Size(); }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    for (const ReadPart& part : parts) Require({.offset = part.offset, .length = part.to.size()});
    const double start = meter_->Now();
    const SourceIndex::Served served = entry_->Serve(parts);
    const std::uint64_t cached = meter_->Note(Meter::From::kCache, Name(), start, served.hits);
    if (served.misses.empty()) return cached;
    origin_->ReadParts(served.misses);
    entry_->Add(served.misses);
    return cached;
  }

 private:
  std::shared_ptr<const ByteSource> origin_;
  std::unique_ptr<Cache::Entry> entry_;
  std::shared_ptr<Meter> meter_;
};

class OpenedInEachProcess final : public VectorSource<ByteSource> {
 public:
  explicit OpenedInEachProcess(std::function<std::shared_ptr<const ByteSource>()> open)
      : source_(std::move(open)), name_(source_->Name()), size_(source_->Size()) {}

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override { return source_->ReadParts(parts); }

 private:
  PerProcess<const ByteSource> source_;
  std::string name_;
  std::uint64_t size_;
};

}  // namespace

bool IsLocal(const std::string& url) { return SchemeOf(url).empty() || SchemeOf(url) == "file"; }

std::shared_ptr<const Origin> OpenOrigin(const std::string& url, const ReadOptions& options) {
  const std::string scheme = SchemeOf(url);
  if (url.find('\0') != std::string::npos) throw UsageError("the name of an input holds a NUL character");
  if (IsLocal(url)) return OpenSteadyInput(AddressOf(url));
  const Patience patience = PatienceWithOrigin(options);
  if (scheme == "http" || scheme == "https" || scheme == "dav" || scheme == "davs") return OpenHttpFile(url, patience);
  if (scheme == "root" || scheme == "roots" || scheme == "xroot" || scheme == "xroots") {
    return OpenXRootDFile(Format("{}://{}", scheme, AddressOf(url)), patience, options.connections);
  }
  if (!IsStoreUrl(url)) {
    throw UsageError(Format("cannot read '{}': an input is a path, or starts with root://, http(s)://, dav(s)://, {}",
                            Redact(url), SpellStoreSchemes()));
  }
  return OpenVirtualFile(url, {.patience = patience}, options.queue == "persistent");
}

void SeenVersions::Add(const std::string& name, const Bytes& version) {
  std::unique_lock lock(ForkSafeMutex());
  if (!std::ranges::all_of(versions_, [&](const Bytes& seen) { return IsSameVersion(seen, version); })) {
    lock.unlock();  // In a thread of ROOT's, nothing catches this, and so nothing is unwound.
    ThrowChanged(name);
  }
  if (std::ranges::count(versions_, version) == 0) versions_.push_back(version);
}

Bytes SeenVersions::First() const {
  const std::scoped_lock lock(ForkSafeMutex());
  return versions_.empty() ? Bytes() : versions_.front();
}

/// One process's way from its readers to the origins.
class Opener::Path {
 public:
  Path(ReadOptions options, std::int64_t rank) : options_(std::move(options)) {
    options_.Check();
    if (!options_.onWarning) options_.onWarning = PrintWarning;
    meter_ = std::make_shared<Meter>(options_.trace, rank);
    if (options_.cache.empty()) return;
    cache_ = std::make_shared<Cache>(CacheSettings{.place = options_.cache,
                                                   .kind = options_.cacheKind,
                                                   .limit = options_.cacheLimit,
                                                   .isShared = options_.cacheShared,
                                                   .keepsQueues = options_.queue == "persistent",
                                                   .patience = PatienceWithCache(options_),
                                                   .warn = options_.onWarning});
  }

  std::shared_ptr<const ByteSource> Open(const std::string& url, SeenVersions& seen) const {
    ThrowIfStopped();
    const auto origin = OpenOrigin(url, options_);
    seen.Add(origin->Name(), origin->GetVersion());
    std::shared_ptr<const ByteSource> fetcher = std::make_shared<Fetcher>(
        origin, meter_,
        Fetcher::Settings{
            .vectorReads = options_.vectorReads, .gapSize = options_.gapSize, .remembers = !IsLocal(url)});
    if (!cache_) return fetcher;

    std::optional<std::string> identity;
    try {
      identity = Identify(fetcher, origin->GetStamp());
    } catch (const UsageError& error) {
      cache_->WarnOnce(Format("'{}' is not cached: {}", origin->Name(), error.what()));
    }
    const std::string name = IsLocal(url) ? std::filesystem::absolute(origin->Name()).string() : origin->Name();
    auto entry = identity ? cache_->Open(*identity, name) : nullptr;
    if (!entry) return fetcher;
    return std::make_shared<ThroughCache>(std::move(fetcher), std::move(entry), meter_);
  }

  Traffic GetTraffic() const { return meter_->GetTraffic(); }

  void Finish() const {
    if (cache_) cache_->Finish();
    meter_->Flush();
  }

 private:
  ReadOptions options_;
  std::shared_ptr<Meter> meter_;
  std::shared_ptr<Cache> cache_;
};

struct Opener::Shared {
  Shared(ReadOptions options, std::int64_t rank)
      : path([options = std::move(options), rank] { return std::make_shared<const Path>(options, rank); }) {}

  PerProcess<const Path> path;
};

Opener::Opener(ReadOptions options, std::int64_t rank)
    : shared_(std::make_shared<const Shared>(std::move(options), rank)) {}

std::shared_ptr<const ByteSource> Opener::Open(const std::string& url,
                                               const std::shared_ptr<SeenVersions>& seen) const {
  return std::make_shared<OpenedInEachProcess>(
      [shared = shared_, url, seen] { return shared->path->Open(url, *seen); });
}

Traffic Opener::GetTraffic() const { return shared_->path->GetTraffic(); }

void Opener::Finish() const { shared_->path->Finish(); }

}  // namespace sheaf

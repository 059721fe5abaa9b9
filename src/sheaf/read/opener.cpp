#include "sheaf/read/opener.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/cache.hpp"
#include "sheaf/cache/identity.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/virtual_file.hpp"
#include "sheaf/read/checked_input.hpp"
#include "sheaf/read/fetcher.hpp"
#include "sheaf/remote/remote_file.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

/// While there is an origin to read from, a cache is not worth a long wait.
Patience PatienceWithCache(const ReadOptions& options) {
  Patience patience = PatienceWithOrigin(options);
  if (!options.offline && !options.retryTime) patience.retryTime = std::min(patience.RetryTime(), 8.0);
  return patience;
}

class OpenedInEachProcess final : public VectorSource<ByteSource> {
 public:
  explicit OpenedInEachProcess(std::function<std::shared_ptr<const OpenedBytes>()> open)
      : opened_(std::move(open)), name_(opened_->source->Name()), size_(opened_->source->Size()) {}

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override { return opened_->source->ReadParts(parts); }
  bool Distrust(Span span) const override { return opened_->source->Distrust(span); }
  bool IsCached() const { return opened_->isCached; }

 private:
  PerProcess<const OpenedBytes> opened_;
  std::string name_;
  std::uint64_t size_;
};

Bytes VersionOf(const CachedVersion& cached) { return MakeVersion(0, cached.identity, "", ""); }

/// Whether it is on a server, and TLS does not guard the way from there.
bool IsUnguarded(const std::string& url) { return !IsLocal(url) && !IsStoreUrl(url) && !SchemeOf(url).ends_with('s'); }

}  // namespace

bool IsLocal(const std::string& url) { return SchemeOf(url).empty() || SchemeOf(url) == "file"; }

void RequireNoNul(const std::string& name, const char* owner) {
  if (name.find('\0') != std::string::npos) throw UsageError(Format("the name of {} holds a NUL character", owner));
}

Patience PatienceWithOrigin(const ReadOptions& options) {
  Patience patience = Patience::Of(options);
  if (options.onWarning) patience.warn = options.onWarning;
  return patience;
}

std::shared_ptr<const Origin> OpenOrigin(const std::string& url, const ReadOptions& options) {
  const std::string scheme = SchemeOf(url);
  RequireNoNul(url, "an input");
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

  OpenedBytes Open(Reader reader, const std::string& url, SeenVersions& seen) const {
    ThrowIfStopped();
    if (options_.offline) return OpenOffline(reader, url, seen);
    const auto origin = OpenOrigin(url, options_);
    seen.Add(origin->Name(), origin->GetVersion());
    const std::shared_ptr<const ByteSource> fetcher = std::make_shared<Fetcher>(
        origin, meter_,
        Fetcher::Settings{.vectorReads = options_.vectorReads, .gapSize = options_.gapSize, .isRemote = !IsLocal(url)});
    if (!cache_) return {.source = fetcher};

    std::optional<Identity> identity;
    try {
      identity = Identify(fetcher, origin->GetStamp());
    } catch (const UsageError& error) {
      cache_->WarnOnce(Format("'{}' is not cached: {}", origin->Name(), error.what()));
    }
    if (!identity) return {.source = fetcher};
    auto entry = cache_->Open(SourceAddress(url), {.identity = identity->digits, .size = origin->Size()}, true);
    if (!entry) return {.source = fetcher};
    auto input = std::make_shared<const CachedInput>(fetcher, std::move(identity->outline), std::move(entry), meter_);
    return {.source = CheckFor(reader, std::move(input), IsUnguarded(url)), .isCached = true};
  }

  Bytes GetVersion(const std::string& url) const {
    return options_.offline ? VersionOf(FindLast(url)) : OpenOrigin(url, options_)->GetVersion();
  }

  std::vector<std::string> ListCached() const { return cache_ ? cache_->ListNames() : std::vector<std::string>(); }

  Traffic GetTraffic() const { return meter_->GetTraffic(); }

  void Finish() const {
    if (cache_) cache_->Finish();
    meter_->Flush();
  }

 private:
  CachedVersion FindLast(const std::string& url) const {
    RequireNoNul(url, "an input");
    return cache_->FindLast(SourceAddress(url));
  }

  OpenedBytes OpenOffline(Reader reader, const std::string& url, SeenVersions& seen) const {
    const CachedVersion version = FindLast(url);
    seen.Add(Redact(url), VersionOf(version));
    auto entry = cache_->Open(SourceAddress(url), version, false);
    if (!entry) throw IoError(Format("cannot read '{}' offline: {} does not work", Redact(url), cache_->Title()));
    auto input = std::make_shared<const CachedInput>(Redact(url), version.size, std::move(entry), meter_);
    return {.source = CheckFor(reader, std::move(input), false), .isCached = true};
  }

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
  return OpenFor(Reader::kOwn, url, seen).source;
}

OpenedBytes Opener::OpenFor(Reader reader, const std::string& url, const std::shared_ptr<SeenVersions>& seen) const {
  const auto source = std::make_shared<const OpenedInEachProcess>([shared = shared_, reader, url, seen] {
    return std::make_shared<const OpenedBytes>(shared->path->Open(reader, url, *seen));
  });
  return {.source = source, .isCached = source->IsCached()};
}

Bytes Opener::GetVersion(const std::string& url) const { return shared_->path->GetVersion(url); }

std::vector<std::string> Opener::ListCached() const { return shared_->path->ListCached(); }

Traffic Opener::GetTraffic() const { return shared_->path->GetTraffic(); }

void Opener::Finish() const { shared_->path->Finish(); }

}  // namespace sheaf

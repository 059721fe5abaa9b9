#include "sheaf/route.hpp"

#include <unistd.h>

#include <ROOT/RNTupleReader.hxx>
#include <filesystem>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/thread.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/read/option_table.hpp"
#include "sheaf/read/patterns.hpp"
#include "sheaf/read/route_name.hpp"
#include "sheaf/read/routing.hpp"
#include "sheaf/rootio/forked_readers.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/plugins.hpp"

namespace sheaf {
namespace {

constexpr char kMark = '_';

/// For a path, or a URL that holds one.
std::string Absolute(const std::string& url) {
  const std::string scheme = SchemeOf(url);
  if (url.empty() || (!scheme.empty() && scheme != "dir" && scheme != "file")) return url;
  return (scheme == "dir" ? "dir://" : "") + std::filesystem::absolute(AddressOf(url)).string();
}

ReadOptions DecodeReadOptions(std::string_view text) {
  ReadOptions options;
  for (const auto item : std::views::split(text, '/')) {
    const std::string_view setting(item.begin(), item.end());
    const std::size_t dash = setting.find('-');
    if (setting.empty()) continue;
    options.Set(Unescape(setting.substr(0, dash), kMark), Unescape(setting.substr(dash + 1), kMark));
  }
  return options;
}

/// One opener for each set of options, so that all inputs share its cache's threads and its trace.
class Openers {
 public:
  /// Never destroyed, as readers may be until the very end.
  static Openers& Get() {
    static auto* openers = new PerProcess<Openers>([] { return std::make_shared<Openers>(); });
    return *openers->operator->();
  }

  std::shared_ptr<const Opener> For(const std::string& options) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = openers_.find(options); known != openers_.end()) return known->second;
    const auto opener = std::make_shared<const Opener>(DecodeReadOptions(options), getpid());
    // Registered after the cache's store has started, so it runs before that one's libraries end.
    std::atexit([] { Get().EndAll(); });
    return openers_[options] = opener;
  }

  Traffic FinishAll() {
    const std::scoped_lock lock(mutex_);
    Traffic total;
    for (const auto& [options, opener] : openers_) {
      opener->Finish();
      const Traffic traffic = opener->GetTraffic();
      total.originRequests += traffic.originRequests;
      total.originBytes += traffic.originBytes;
      total.cacheRequests += traffic.cacheRequests;
      total.cacheBytes += traffic.cacheBytes;
    }
    return total;
  }

 private:
  void EndAll() {
    try {
      FinishAll();
    } catch (const std::exception& error) {
      PrintWarning(Describe(error));
    }
    const std::scoped_lock lock(mutex_);
    openers_.clear();
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Opener>> openers_;
};

/// What names cannot say. A forked child inherits it. Guarded by ForkSafeMutex.
struct RouteMemory {
  static RouteMemory& Get() {
    static auto* memory = new RouteMemory;
    return *memory;
  }

  std::map<std::pair<std::string, Bytes>, std::string> secretUrls;  ///< By place and secret key.
  std::map<std::string, std::shared_ptr<SeenVersions>> seen;        ///< By name.
};

rootio::Served ForRoot(const OpenedBytes& opened) { return {.source = opened.source, .holdsKeys = opened.isCached}; }

template <Reader kReader>
rootio::Served OpenRouted(const std::string& name) {
  const RouteName route = RouteName::Decode(name);
  std::string url = route.place;
  std::shared_ptr<SeenVersions> seen;
  {
    const std::scoped_lock lock(ForkSafeMutex());
    RouteMemory& memory = RouteMemory::Get();
    if (!route.secretKey.empty()) url = memory.secretUrls[{route.place, route.secretKey}];
    seen = memory.seen.try_emplace(route.Encode(), std::make_shared<SeenVersions>()).first->second;
  }
  if (url.empty()) {
    throw UsageError(Format(
        "the password or query of '{}' does not travel with its route; route it in this process too", route.place));
  }
  if (!route.version.empty()) seen->Add(route.place, route.version);
  return ForRoot(SharedOpener(route.options)->OpenFor(kReader, url, seen));
}

rootio::Served OpenRemote(const std::string& url) {
  return ForRoot(
      SharedOpener(Variable(kOptionsVariable))->OpenFor(Reader::kRootNTuple, url, std::make_shared<SeenVersions>()));
}

/// ROOT's RNTuple reader searches a file whose key list is at offset 0 for minutes.
template <auto kOpen>
rootio::Served OpenFinished(const std::string& name) {
  rootio::Served served = kOpen(name);
  Head head;
  try {
    head = ReadHead(*served.source);
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return served;  // ROOT reads other formats this way too.
  }
  if (head.IsCommitted()) return served;
  throw Error(Format("cannot read '{}': {}", served.source->Name(), DescribeUnfinished(head)));
}

}  // namespace

std::string EncodeReadOptions(ReadOptions options) {
  options.Check();
  options.cache = Absolute(options.cache);
  options.trace = Absolute(options.trace);
  std::string text;
  for (const settings::Option& option : ChangedOptions(options)) {
    text += Format("{}-{}/", Escape(option.key, "", kMark), Escape(option.Text(), "", kMark));
  }
  return text;
}

std::shared_ptr<const Opener> SharedOpener(const std::string& options) { return Openers::Get().For(options); }

void EnableRoutes() {
  static std::once_flag once;
  std::call_once(once, [] {
    rootio::Initialize();
    rootio::ServeRawFiles(Format("^{}", kRoutePrefix), OpenFinished<OpenRouted<Reader::kRootNTuple>>);
    rootio::ServeFiles(Format("^{}", kRoutePrefix), OpenRouted<Reader::kRootFile>);
  });
}

void ServeRemoteNames() {
  static std::once_flag once;
  std::call_once(once, [] {
    rootio::ThrowStandardErrors();
    // Spelt unlike ROOT's own patterns, which would replace them.
    rootio::ServeRawFiles("^roots?://", OpenFinished<OpenRemote>);
    rootio::ServeRawFiles("^https?://", OpenFinished<OpenRemote>);
  });
}

std::string RouteToVersion(const std::string& url, const ReadOptions& options, const std::string& version) {
  if (url.empty()) throw UsageError("the input's name is empty");
  RequireNoNul(url, "an input");
  const std::string shown = Redact(url);
  RouteName route{.shown = shown, .place = Absolute(shown), .options = EncodeReadOptions(options), .version = version};
  if (version.empty()) route.serial = Encoder().U64(RandomNumber()).Take();
  if (AddressOf(shown) != AddressOf(url)) {
    // Not of the password, which could be guessed from it.
    const std::size_t query = url.find('?', url.find(AddressOf(shown)));
    route.secretKey = Encoder().U64(Checksum(url.substr(std::min(query, url.size())))).Take();
    const std::scoped_lock lock(ForkSafeMutex());
    RouteMemory::Get().secretUrls[{route.place, route.secretKey}] = url;
  }
  EnableRoutes();
  return route.Encode();
}

std::string Route(const std::string& url, const ReadOptions& options) {
  // No server is asked yet. The name then keeps to the version that each process meets first.
  Bytes version;
  try {
    if (IsLocal(url) && !options.offline) version = OpenOrigin(url)->GetVersion();
  } catch (const Error&) {
    version.clear();  // It may exist by the time that it is read, or on another node.
  }
  return RouteToVersion(url, options, version);
}

std::vector<RoutedInput> RouteAll(const std::vector<std::string>& patterns, const ReadOptions& options) {
  constexpr std::size_t kMostAsked = 8;
  const auto opener = SharedOpener(EncodeReadOptions(options));
  std::vector<RoutedInput> inputs;
  std::map<std::string, Bytes> versions;
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) throw UsageError("the input's name is empty");
    const std::vector<std::string> urls = MatchInputs(pattern, options);
    if (urls.empty()) {
      throw Error(Format("no {}input matches '{}'", options.offline ? "cached " : "", Redact(pattern)));
    }
    for (const std::string& url : urls) versions[inputs.emplace_back(url).url];
  }

  // Each takes a few round trips.
  Failure failure;
  std::mutex mutex;
  auto next = versions.begin();
  const auto ask = [&] {
    for (std::unique_lock lock(mutex); next != versions.end() && !failure.IsSet(); lock.lock()) {
      const auto input = next++;
      lock.unlock();
      failure.Catch([&] { input->second = opener->GetVersion(input->first); });
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(kMostAsked, versions.size())) helpers.push_back(StartThread("open inputs", ask));
  ask();
  helpers.clear();
  failure.ThrowIfSet();
  for (RoutedInput& input : inputs) input.name = RouteToVersion(input.url, options, versions[input.url]);
  return inputs;
}

std::unique_ptr<ROOT::RNTupleReader> OpenReader(const std::string& dataset, const std::string& url,
                                                const ReadOptions& options) {
  auto reader = ROOT::RNTupleReader::Open(dataset, Route(url, options));
  rootio::KeepReadingAfterFork(*reader);
  return reader;
}

Traffic RoutedTraffic() { return Openers::Get().FinishAll(); }

}  // namespace sheaf

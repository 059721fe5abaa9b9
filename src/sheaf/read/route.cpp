#include "sheaf/route.hpp"

#include <unistd.h>

#include <ROOT/RNTupleReader.hxx>
#include <filesystem>
#include <mutex>
#include <ranges>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/read/option_table.hpp"
#include "sheaf/read/routing.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/plugins.hpp"

namespace sheaf {
namespace {

/// ROOT takes this for HTTP, and so asks its plugins. Their own patterns are in lower case, so only sheaf's matches,
/// and a process without it gets an error instead of looking for such a host.
constexpr std::string_view kRoutePrefix = "HTTP://sheaf/";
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
    static auto* openers = new Openers;
    return *openers;
  }

  std::shared_ptr<const Opener> For(const std::string& options) {
    const std::scoped_lock lock(mutex_);
    if (const pid_t process = getpid(); std::exchange(process_, process) != process) {
      inherited_.push_back(std::exchange(openers_, {}));
    }
    if (const auto known = openers_.find(options); known != openers_.end()) return known->second;
    const auto opener = std::make_shared<const Opener>(DecodeReadOptions(options), getpid());
    // Registered after the cache's store has started, so it runs before that one's libraries end.
    std::atexit([] { Get().EndAll(); });
    return openers_[options] = opener;
  }

  Traffic FinishAll() {
    const std::scoped_lock lock(mutex_);
    Traffic total;
    if (getpid() != process_) return total;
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
    if (getpid() == process_) openers_.clear();
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Opener>> openers_;
  /// A forked child has none of these caches' threads, so it neither uses nor destroys them.
  std::vector<decltype(openers_)> inherited_;
};

std::shared_ptr<const ByteSource> OpenRouted(const std::string& name) {
  const std::string rest = name.substr(kRoutePrefix.size(), name.find_first_of("?#") - kRoutePrefix.size());
  const std::size_t url = rest.rfind('/') + 1;
  return Openers::Get().For(rest.substr(0, url))->Open(Unescape(rest.substr(url), kMark));
}

std::shared_ptr<const ByteSource> OpenRemote(const std::string& url) {
  return Openers::Get().For(Variable(kOptionsVariable))->Open(url);
}

/// ROOT's RNTuple reader searches a file whose key list is at offset 0 for minutes.
template <auto kOpen>
std::shared_ptr<const ByteSource> OpenFinished(const std::string& name) {
  auto source = kOpen(name);
  Head head;
  try {
    head = ReadHead(*source);
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return source;  // ROOT reads other formats this way too.
  }
  if (head.IsCommitted()) return source;
  // PyROOT drops the message of an exception whose class it does not know.
  throw std::runtime_error(Format("cannot read '{}': {}", source->Name(), DescribeUnfinished(head)));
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

void EnableRoutes() {
  static std::once_flag once;
  std::call_once(once, [] {
    rootio::Initialize();
    rootio::ServeRawFiles(Format("^{}", kRoutePrefix), OpenFinished<OpenRouted>);
    rootio::ServeFiles(Format("^{}", kRoutePrefix), OpenRouted);
  });
}

void ServeRemoteNames() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Spelt unlike ROOT's own patterns, which would replace them.
    rootio::ServeRawFiles("^roots?://", OpenFinished<OpenRemote>);
    rootio::ServeRawFiles("^https?://", OpenFinished<OpenRemote>);
  });
}

std::string Route(const std::string& url, const ReadOptions& options) {
  if (url.empty()) throw UsageError("the input's name is empty");
  const std::string encoded = EncodeReadOptions(options);
  EnableRoutes();
  return Format("{}{}{}", kRoutePrefix, encoded, Escape(Absolute(url), "", kMark));
}

std::unique_ptr<ROOT::RNTupleReader> OpenReader(const std::string& dataset, const std::string& url,
                                                const ReadOptions& options) {
  return ROOT::RNTupleReader::Open(dataset, Route(url, options));
}

Traffic RoutedTraffic() { return Openers::Get().FinishAll(); }

}  // namespace sheaf

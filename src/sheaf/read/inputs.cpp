#include "sheaf/inputs.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/source_file.hpp"

namespace sheaf {
namespace {

bool IsDataset(const Key& key) { return key.className == rootio::kAnchorClass || rootio::IsTreeClass(key.className); }

Contents List(const Container& container) {
  Contents contents;
  for (const ListedKey& listed : container.Keys()) {
    if (listed.isNewest) (IsDataset(listed.key) ? contents.datasets : contents.objects).push_back(listed.path);
  }
  return contents;
}

}  // namespace

class Inputs::State {
 public:
  State(const ReadOptions& options, int rank) : opener_(options, rank), isCached_(!options.cache.empty()) {}

  std::unique_ptr<Container> OpenContainer(const std::string& url) {
    const auto source = SchemeOf(url).empty() && !isCached_ ? opener_.Open(url) : Reopen(url);
    try {
      return std::make_unique<Container>(source);
    } catch (const Error& error) {
      throw Error(Format("cannot read '{}': {}", Redact(url), error.what()));
    }
  }

  Traffic Finish() const {
    opener_.Finish();
    return opener_.GetTraffic();
  }

 private:
  using Opened = std::pair<std::string, std::shared_ptr<const ByteSource>>;

  std::shared_ptr<const ByteSource> Reopen(const std::string& url) {
    constexpr std::size_t kKeptOpen = 8;
    std::list<Opened> closing;  // Closing waits for the cache, so it happens outside the lock.
    std::unique_lock lock(mutex_);
    if (const auto known = std::ranges::find(recent_, url, &Opened::first); known != recent_.end())
      return known->second;
    lock.unlock();
    auto source = opener_.Open(url);
    lock.lock();
    recent_.emplace_back(url, source);
    if (recent_.size() > kKeptOpen) closing.splice(closing.end(), recent_, recent_.begin());
    return source;
  }

  Opener opener_;
  bool isCached_;
  std::mutex mutex_;  ///< Guards `recent_`.
  std::list<Opened> recent_;
};

Inputs::Inputs(const ReadOptions& options, int rank) : state_(std::make_shared<State>(options, rank)) {}

Contents Inputs::ListContents(const std::string& url) const { return List(*state_->OpenContainer(url)); }

std::unique_ptr<TFile> Inputs::OpenForObjects(const std::string& url, const std::vector<std::string>& objects) const {
  const auto container = state_->OpenContainer(url);
  for (const ListedKey& listed : container->Keys()) {
    if (std::ranges::count(objects, listed.path) == 0) continue;
    SourceName{.path = Redact(url), .dataset = listed.path}.Explain([&] { container->CheckObject(listed.key); });
  }
  return OpenRootFile(*container);
}

Source Inputs::Open(const std::string& url, const std::string& dataset, const std::vector<std::string>& columns) const {
  auto container = state_->OpenContainer(url);
  const SourceName name{.path = Redact(url), .dataset = dataset};
  const auto listed = std::ranges::find_if(container->Keys(), [&](const ListedKey& candidate) {
    return candidate.path == dataset && candidate.isNewest && IsDataset(candidate.key);
  });
  if (listed == container->Keys().end()) {
    throw Error(Format("'{}' has no dataset '{}'; its datasets are {}", name.path, dataset,
                       ListNames(List(*container).datasets)));
  }
  const Key key = listed->key;
  return Source(name.Explain([&] {
    return key.className == rootio::kAnchorClass ? OpenNTuple(name, std::move(container), key, columns)
                                                 : OpenTree(name, *container, key, columns);
  }));
}

Traffic Inputs::Finish() const { return state_->Finish(); }

}  // namespace sheaf

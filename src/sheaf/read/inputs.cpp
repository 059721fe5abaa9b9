#include "sheaf/inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/read/opened_input.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/foreign_objects.hpp"
#include "sheaf/rootio/source_file.hpp"

namespace sheaf {
namespace {

std::string PlaceOf(const std::string& url) {
  std::error_code error;
  const std::string path = std::filesystem::absolute(url, error);
  return error || !SchemeOf(url).empty() ? url : path;
}

/// A request to a server must be worth a round trip. For a file, fresh memory costs more than a request does.
ReadAhead ChooseReadAhead(const std::string& url, std::optional<std::uint64_t> given) {
  if (given) return {.first = *given, .most = *given};
  if (IsLocal(url) || SchemeOf(url) == "dir") return {.first = kMiB / 2, .most = 4 * kMiB, .patience = 16};
  return {.first = 4 * kMiB, .most = 32 * kMiB};
}

}  // namespace

class Inputs::State {
 public:
  State(const ReadOptions& options, int rank)
      : opener_(options, rank),
        readAhead_(options.readAhead),
        warn_(options.onWarning ? options.onWarning : PrintWarning) {}

  std::shared_ptr<OpenedInput> Open(const std::string& url) {
    constexpr std::size_t kKeptOpen = 8;
    const std::string place = PlaceOf(url);
    std::list<Opened>& recent = recent_->inputs;
    std::list<Opened> closing;  // Closing waits for the cache, so it happens outside the lock.
    std::unique_lock lock(recent_->mutex);
    if (const auto known = std::ranges::find(recent, place, &Opened::first); known != recent.end()) {
      recent.splice(recent.end(), recent, known);
      return known->second;
    }
    lock.unlock();
    const auto source = opener_.Open(url, Seen(place));
    std::shared_ptr<OpenedInput> input;
    try {
      input = std::make_shared<OpenedInput>(source, ChooseReadAhead(url, readAhead_));
    } catch (const Error& error) {
      throw Error(Format("cannot read '{}': {}", Redact(url), error.what()));
    }
    if (!input->GetContainer().GetHead().IsCommitted() && IsFirstWarning(place)) {
      warn_(Format("'{}' was not closed by the program that wrote it; only what that had saved is read", Redact(url)));
    }
    lock.lock();
    recent.emplace_back(place, input);
    if (recent.size() > kKeptOpen) closing.splice(closing.end(), recent, recent.begin());
    return input;
  }

  std::shared_ptr<SeenVersions> Seen(const std::string& place) {
    const std::scoped_lock lock(ForkSafeMutex());
    return seen_.try_emplace(place, std::make_shared<SeenVersions>()).first->second;
  }

  Traffic Finish() const {
    opener_.Finish();
    return opener_.GetTraffic();
  }

 private:
  using Opened = std::pair<std::string, std::shared_ptr<OpenedInput>>;
  struct Recent {
    std::mutex mutex;
    std::list<Opened> inputs;
  };

  bool IsFirstWarning(const std::string& place) {
    const std::scoped_lock lock(ForkSafeMutex());
    return warned_.insert(place).second;
  }

  Opener opener_;
  std::optional<std::uint64_t> readAhead_;
  Warn warn_;
  std::set<std::string> warned_;                               ///< Guarded by ForkSafeMutex.
  std::map<std::string, std::shared_ptr<SeenVersions>> seen_;  ///< Guarded by ForkSafeMutex.
  PerProcess<Recent> recent_{[] { return std::make_shared<Recent>(); }};
};

Inputs::Inputs(const ReadOptions& options, int rank) : state_(std::make_shared<State>(options, rank)) {}

Contents Inputs::ListContents(const std::string& url) const {
  const auto input = state_->Open(url);
  Contents contents = input->GetContents();
  contents.folders = input->GetContainer().Folders();
  contents.bytes = input->GetContainer().Source().Size();
  return contents;
}

std::string Inputs::GetVersion(const std::string& url) const {
  state_->Open(url);
  return state_->Seen(PlaceOf(url))->First();
}

void Inputs::RequireVersion(const std::string& url, const std::string& version) const {
  state_->Seen(PlaceOf(url))->Add(Redact(url), version);
}

std::unique_ptr<TFile> Inputs::OpenForObjects(const std::string& url, const std::vector<std::string>& objects) const {
  const auto input = state_->Open(url);
  const std::set<std::string> wanted(objects.begin(), objects.end());
  for (const ListedKey& listed : input->GetContainer().Keys()) {
    if (!wanted.contains(listed.path)) continue;
    SourceName{.path = Redact(url), .dataset = listed.path}.Explain(
        [&] { rootio::RequireSelfContained(listed.key.className, input->CheckObject(listed.key)); });
  }
  return input->TakeRootFile();
}

Source Inputs::Open(const std::string& url, const std::string& dataset, const std::vector<std::string>& columns) const {
  const auto input = state_->Open(url);
  const SourceName name{.path = Redact(url), .dataset = dataset};
  const Key* key = input->FindDataset(dataset);
  if (key == nullptr) {
    throw Error(Format("'{}' has no dataset '{}'; its datasets are {}", name.path, dataset,
                       ListNames(input->GetContents().datasets)));
  }
  return Source(name.Explain(
      [&] { return (key->className == rootio::kAnchorClass ? OpenNTuple : OpenTree)(name, input, *key, columns); }));
}

Traffic Inputs::Finish() const { return state_->Finish(); }

}  // namespace sheaf

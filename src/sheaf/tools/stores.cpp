#include "sheaf/stores.hpp"

#include <algorithm>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {

std::vector<std::string> ListStoreSchemes() {
  std::vector<std::string> schemes;
  for (const StoreKind& kind : Stores()) {
    Failure failure;
    failure.Catch(kind.load);
    if (!failure.IsSet()) schemes.emplace_back(kind.scheme);
  }
  return schemes;
}

std::vector<StoreEntry> ListStore(const std::string& url) {
  const auto store = OpenStore(url);
  const auto queue = store->OpenQueue();
  std::vector<StoreEntry> entries;
  for (auto& [folder, found] : FindDatasets(*store)) {
    StoreEntry& entry = entries.emplace_back();
    entry.url = Format("{}{}{}", url, url.ends_with('/') ? "" : "/", folder);
    entry.url.pop_back();
    entry.modified = found.anchorTime;
    std::optional<StoreAnchor> anchor;
    try {
      if (found.hasAnchor) anchor = ReadStoreAnchor(*queue, folder + kAnchorName);
    } catch (const DamagedAnchorError&) {
      anchor.reset();
    } catch (const Error& error) {
      throw Error(Format("cannot read '{}': {}", entry.url, error.what()));
    }
    if (anchor) {
      entry.isReadable = true;
      entry.bytes = anchor->fileSize;
      found.generations.erase(anchor->generation);
    }
    entry.unfinished = found.generations.size();
    for (const std::uint64_t generation : found.LatestFirst()) {
      entry.unfinishedUrls.push_back(GenerationUrl{.dataset = entry.url, .generation = generation}.Text());
      if (!anchor) entry.modified = std::max(entry.modified, found.generations.at(generation));
    }
  }
  return entries;
}

bool RemoveFromStore(const std::string& url, bool onlyUnfinished) {
  const GenerationUrl named = GenerationUrl::Parse(url);
  const auto store = OpenStore(named.dataset);
  const auto queue = store->OpenQueue();
  FoundDataset found = FindDatasets(*store)[""];
  if (named.generation) {
    onlyUnfinished = true;
    std::erase_if(found.generations, [&](const auto& one) { return one.first != named.generation; });
  }
  const auto readAnchor = [&]() -> std::optional<StoreAnchor> {
    try {
      return ReadStoreAnchor(*queue);
    } catch (const Error& error) {
      // Without a whole anchor, nothing tells the dataset from what is unfinished.
      if (!onlyUnfinished && dynamic_cast<const DamagedAnchorError*>(&error) != nullptr) return std::nullopt;
      throw Error(Format("cannot remove from '{}': {}", url, error.what()));
    }
  };
  bool hasRemoved = false;
  if (!onlyUnfinished && found.hasAnchor) {
    if (const auto anchor = readAnchor()) found.generations.try_emplace(anchor->generation);
    const std::string name = kAnchorName;
    store->Remove({&name, 1});
    hasRemoved = true;
  }
  for (const auto& [generation, time] : found.generations) {
    if (const auto anchor = readAnchor(); anchor && anchor->generation == generation) continue;
    RemoveGeneration(*store, *queue, generation);
    hasRemoved = true;
  }
  return hasRemoved;
}

}  // namespace sheaf

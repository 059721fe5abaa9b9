#include "sheaf/objstore/generations.hpp"

#include <algorithm>
#include <ranges>
#include <regex>
#include <set>

#include "sheaf/base/text.hpp"
#include "sheaf/storage/shared_folder.hpp"

namespace sheaf {
namespace {

constexpr const char* kBegun = "begun";
constexpr const char* kRemoving = "removing";

bool IsMarker(const std::string& name) {
  return (LeafName(name) == kBegun || LeafName(name) == kRemoving) && ParseGenerationFolder(FolderPart(name));
}

}  // namespace

std::uint64_t BeginGeneration(Store& store, Queue& queue) {
  const std::uint64_t generation = store.NewGeneration();
  PutOne(queue, GenerationFolder(generation) + kBegun, "\n");
  return generation;
}

bool IsGenerationIntact(Queue& queue, std::uint64_t generation) {
  return GetOne(queue, GenerationFolder(generation) + kBegun, 1).has_value();
}

void RemoveGeneration(Store& store, Queue& queue, std::uint64_t generation) {
  const std::string folder = GenerationFolder(generation);
  const std::string begun = folder + kBegun;
  const std::string removing = folder + kRemoving;
  try {
    PutOne(queue, removing, "\n");
    store.Remove({&begun, 1});  // First, so that a job that is still writing cannot commit what is left.
  } catch (const Error&) {
    store.Remove({&begun, 1});  // A full store takes no marker, and must still be emptied.
  }
  store.RemoveKeyed(generation);

  std::vector<std::string> names;
  std::set<std::string> folders;
  const auto isSheafs = [&](const std::string& name) {
    static const std::regex kNames(
        R"(begun|removing|writer|committed|metadata(\.[0-9a-f]{16})?\.\d+|\d+/(record|\d+)\.\d+\.\d+)");
    return name != removing && std::regex_match(WithoutTemporaryEnding(name.substr(folder.size())), kNames);
  };
  for (ListedBlob& blob : store.List(folder, isSheafs)) {
    if (FolderPart(blob.name) != folder) folders.insert(FolderPart(blob.name));
    names.push_back(std::move(blob.name));
  }
  store.Remove(names);
  names.assign(folders.begin(), folders.end());
  names.insert(names.end(), {removing, folder});
  store.Remove(names);
}

std::string CommittedAnchorName(std::uint64_t generation) { return GenerationFolder(generation) + "committed"; }

std::optional<StoreAnchor> ReadReplacedAnchor(Queue& queue, const std::string& name) {
  try {
    return ReadStoreAnchor(queue, name);
  } catch (const DamagedAnchorError&) {
    return std::nullopt;
  }
}

void RemoveReplaced(Store& store, Queue& queue, const StoreAnchor& replaced, const StoreAnchor& anchor) {
  if (replaced.generation != anchor.generation) {
    RemoveGeneration(store, queue, replaced.generation);
    return;
  }
  if (replaced.edition == 0 || replaced.edition == anchor.edition) return;
  std::vector<std::string> names;
  while (names.size() * kMetadataBlobSize < replaced.skeletonSize + replaced.indexSize) {
    names.push_back(MetadataBlobId(replaced, names.size()).name);
  }
  store.Remove(names);
}

GenerationUrl GenerationUrl::Parse(std::string url) {
  while (url.ends_with('/') && !url.ends_with(":///") && !url.ends_with("://")) url.pop_back();
  const std::optional<std::uint64_t> generation = ParseGenerationFolder(url + "/");
  const std::string folder = FolderPart(url);
  if (!generation || folder.ends_with("://")) return {.dataset = url, .generation = std::nullopt};
  return {.dataset = Parse(folder).dataset, .generation = generation};
}

std::string GenerationUrl::Text() const {
  if (!generation) return dataset;
  std::string text = dataset + (dataset.ends_with('/') ? "" : "/") + GenerationFolder(*generation);
  text.pop_back();
  return text;
}

std::vector<std::uint64_t> FoundDataset::LatestFirst() const {
  const auto numbers = std::views::keys(generations);
  std::vector<std::uint64_t> sorted(numbers.begin(), numbers.end());
  std::ranges::sort(sorted, std::greater(), [&](std::uint64_t generation) { return generations.at(generation); });
  return sorted;
}

std::map<std::string, FoundDataset> FindDatasets(Store& store) {
  std::map<std::string, FoundDataset> found;
  const auto keep = [](const std::string& name) { return LeafName(name) == kAnchorName || IsMarker(name); };
  for (const ListedBlob& blob : store.List("", keep)) {
    const std::string folder = FolderPart(blob.name);
    if (IsMarker(blob.name)) {
      found[FolderPart(folder.substr(0, folder.size() - 1))].generations[*ParseGenerationFolder(folder)] =
          blob.modified;
    } else {
      found[folder].hasAnchor = true;
      found[folder].anchorTime = blob.modified;
    }
  }
  return found;
}

}  // namespace sheaf

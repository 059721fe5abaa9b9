#include "sheaf/objstore/generations.hpp"

#include <regex>
#include <set>

#include "sheaf/base/text.hpp"
#include "sheaf/objstore/manifest.hpp"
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
    static const std::regex kNames(R"(begun|removing|metadata\.\d+|\d+/\d+\.\d+\.\d+)");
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

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sheaf/objstore/manifest.hpp"

// Each writing of a dataset is a generation, whose blobs no other touches. A marker shows it from its first blob until
// its last is gone, so that what a dead job left can be found.
namespace sheaf {

std::uint64_t BeginGeneration(Store& store, Queue& queue);
/// Whether it was begun in this store, and nobody has started to remove it.
bool IsGenerationIntact(Queue& queue, std::uint64_t generation);
void RemoveGeneration(Store& store, Queue& queue, std::uint64_t generation);

/// The name of the copy of its anchor that a commit stores just before the anchor itself.
std::string CommittedAnchorName(std::uint64_t generation);
/// The anchor that a new one would replace. A damaged one counts as none, so its blobs are then listed as unfinished.
std::optional<StoreAnchor> ReadReplacedAnchor(Queue& queue, const std::string& name = kAnchorName);
/// Removes what only `replaced` needed, once `anchor` has taken its place.
void RemoveReplaced(Store& store, Queue& queue, const StoreAnchor& replaced, const StoreAnchor& anchor);

/// A dataset's URL, or that of one of its generations, which has the generation's folder as its last part.
struct GenerationUrl {
  std::string dataset;
  std::optional<std::uint64_t> generation;

  static GenerationUrl Parse(std::string url);
  std::string Text() const;
};

struct FoundDataset {
  bool hasAnchor = false;
  double anchorTime = 0;
  std::map<std::uint64_t, double> generations;  ///< With the time of their markers.

  std::vector<std::uint64_t> LatestFirst() const;
};

/// Everything below the store's URL that has an anchor or a generation, by folder.
std::map<std::string, FoundDataset> FindDatasets(Store& store);

}  // namespace sheaf

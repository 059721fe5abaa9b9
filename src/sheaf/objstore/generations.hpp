#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sheaf/objstore/store.hpp"

// Each writing of a dataset is a generation, whose blobs no other touches. A marker shows it from its first blob until
// its last is gone, so that what a dead job left can be found.
namespace sheaf {

std::uint64_t BeginGeneration(Store& store, Queue& queue);
/// Whether it was begun in this store, and nobody has started to remove it.
bool IsGenerationIntact(Queue& queue, std::uint64_t generation);
void RemoveGeneration(Store& store, Queue& queue, std::uint64_t generation);

struct FoundDataset {
  bool hasAnchor = false;
  double anchorTime = 0;
  std::map<std::uint64_t, double> generations;  ///< With the time of their markers.
};

/// Everything below the store's URL that has an anchor or a generation, by folder.
std::map<std::string, FoundDataset> FindDatasets(Store& store);

}  // namespace sheaf

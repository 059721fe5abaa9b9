#pragma once

#include <cstdint>
#include <memory>

namespace sheaf::workloads {

class EventFeed;

/// Pythia's particles, as a std::vector of a class with a nested struct. They are generated here, and then cycled
/// through: enough for `events`, or for more than a page of each column.
std::unique_ptr<EventFeed> MakeParticleFeed(std::uint64_t seed, std::uint64_t events, std::uint64_t pageSize);

}  // namespace sheaf::workloads

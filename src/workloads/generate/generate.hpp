#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "workloads/common/write_job.hpp"
#include "workloads/generate/stand_in.hpp"

namespace sheaf::workloads {

struct GenerateJob {
  std::unique_ptr<StandIn> (*makeEvents)() = nullptr;
  std::uint64_t entries = 0;  ///< Of all writers together.
  std::uint64_t seed = 0;
  std::string output;
  WriteOptions options;
};

/// Writes the events in their order as an RNTuple, with the fields that a copy of the same TTree would have.
WriteResult Generate(const Team& team, const GenerateJob& job);

class EventFeed;
std::unique_ptr<EventFeed> MakeFeed(std::unique_ptr<StandIn> events, std::uint64_t seed);

}  // namespace sheaf::workloads

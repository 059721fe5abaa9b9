#include <TH1D.h>

#include <cstdlib>
#include <format>
#include <thread>

#include "mpi/world.hpp"

namespace test {
namespace {

using Scenario = World;

/// Rank r has r + 1 threads' worth of events, except that rank 1 of several has none and no writer either.
std::uint64_t EntriesOf(int rank, const std::string& shape) {
  return shape == "empty" || rank == 1 ? 0 : 1500 * (rank + 1);
}

void WriteScenario(sheaf::File file, int rank, int ranks, const std::string& shape) {
  const auto events = file.AddDataset("Events", EventModel());
  const auto runs = file.AddDataset("Runs", EventModel());
  const std::uint64_t entries = EntriesOf(rank, shape);
  {
    std::vector<std::jthread> threads;
    for (std::uint64_t thread = 0; thread < (rank == 1 ? 0 : 2); ++thread) {
      threads.emplace_back([&, thread] {
        auto writer = events.CreateWriter();
        FillEvents(writer, (rank * 100000) + (thread * 50000), entries / (thread + 1), shape != "hollow");
      });
    }
    if (rank == ranks - 1 && shape != "empty") {
      auto writer = runs.CreateWriter();
      FillEvents(writer, 1, 3);
    }
  }
  if (rank == ranks - 1) {
    TH1D histogram("h", "ranks", 10, 0, 10);
    histogram.Fill(ranks);
    file.AddObject("h", histogram);
  }
  if (rank == 0) file.AddObject("note", std::string("written by sheaf"));
  const sheaf::Summary summary = file.Commit();

  std::uint64_t total = shape == "empty" ? 0 : 3;
  for (int other = 0; other < ranks; ++other) total += EntriesOf(other, shape) * 3 / 2;
  EXPECT_EQ(summary.entries, total);
}

/// The one scenario. tests/command/test_scenario.py checks the files that it leaves in SHEAF_TEST_KEEP.
TEST_F(Scenario, EveryStrategyBufferedAndDirect) {
  const char* keep = std::getenv("SHEAF_TEST_KEEP");
  std::vector<std::string> strategies = MpiStrategies();
  if (ranks == 1) strategies.emplace_back("local");
  for (const std::string& name : strategies) {
    strategy = name;
    for (const bool isDirect : {false, true}) {
      for (const char* shape : {"uneven", "empty", "hollow"}) {
        path = (keep != nullptr ? keep : folder) /
               std::format("{}_{}_{}.root", strategy, isDirect ? "direct" : "buffered", shape);
        WriteScenario(Create({.directIo = isDirect, .bufferSize = 8192, .clusterSize = 10000}), rank, ranks, shape);
      }
    }
  }
}

}  // namespace
}  // namespace test

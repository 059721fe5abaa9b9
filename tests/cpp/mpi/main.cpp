#include <cstdlib>

#include "mpi/world.hpp"
#include "sheaf/placement/registry.hpp"
#include "support/faults.hpp"

namespace test {

World::World() {
  folder = group.OnRoot([] { return MakeFolder().string(); });
  path = folder / "out.root";
}

World::~World() {
  faults::Set("");
  group.Barrier();
  if (group.IsRoot()) std::filesystem::remove_all(folder);
  group.Free();
}

sheaf::File World::Create(sheaf::WriteOptions options) {
  if (!strategy.empty()) options.strategy = strategy;
  options.onWarning = [this](const std::string& text) { warnings.push_back(text); };
  return sheaf::File::Create(MPI_COMM_WORLD, path, options);
}

const std::vector<std::string>& MpiStrategies() {
  static const auto kNames = [] {
    std::vector<std::string> names;
    for (const sheaf::StrategyKind& kind : sheaf::Strategies()) {
      if (!kind.isForOneProcess) names.emplace_back(kind.name);
    }
    return names;
  }();
  return kNames;
}

INSTANTIATE_TEST_SUITE_P(All, EachStrategy, testing::ValuesIn(MpiStrategies()), [](auto test) {
  std::ranges::replace(test.param, '-', '_');
  return test.param;
});

}  // namespace test

int main(int argc, char** argv) {
  const bool isFunneled = std::getenv("SHEAF_TEST_FUNNELED") != nullptr;
  int level = 0;
  MPI_Init_thread(&argc, &argv, isFunneled ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  GTEST_FLAG_SET(brief, rank != 0);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}

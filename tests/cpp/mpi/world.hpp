#pragma once

#include <string>
#include <vector>

#include "sheaf/base/group.hpp"
#include "support/support.hpp"

namespace test {

/// Every rank runs every test, so a test must not leave early on some: use EXPECT, not ASSERT.
class World : public testing::Test {
 protected:
  World();
  ~World() override;

  sheaf::File Create(sheaf::WriteOptions options = {});
  bool IsLast() const { return rank == ranks - 1; }

  sheaf::Group group{MPI_COMM_WORLD};
  int rank = group.Rank();
  int ranks = group.Size();
  std::filesystem::path folder;  ///< Shared and empty.
  std::string path;
  std::string strategy;  ///< If set, that of every file.
  std::vector<std::string> warnings;
};

/// For each strategy that works with several ranks.
class EachStrategy : public World, public testing::WithParamInterface<std::string> {
 protected:
  EachStrategy() { strategy = GetParam(); }
};

const std::vector<std::string>& MpiStrategies();

}  // namespace test

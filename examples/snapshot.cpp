// Each rank's threads run a part of an RDataFrame analysis, and all write one file: mpirun -n 4 example-snapshot
#include <TROOT.h>

#include <iostream>
#include <sheaf/snapshot.hpp>

namespace {

void Select(ULong64_t rank) {
  constexpr ULong64_t kEvents = 1000;
  ROOT::EnableImplicitMT(2);
  auto selected = ROOT::RDataFrame(kEvents)
                      .Define("event", [rank](ULong64_t entry) { return (rank * kEvents) + entry; }, {"rdfentry_"})
                      .Define("pt", [](ULong64_t event) { return ROOT::RVecF(event % 4, 25.0F); }, {"event"})
                      .Filter([](const ROOT::RVecF& pt) { return !pt.empty(); }, {"pt"});
  const auto summary = sheaf::Snapshot(selected, sheaf::File::Create(MPI_COMM_WORLD, "selected.root"), "Events");
  if (rank == 0) std::cout << summary.entries << " events were selected\n";
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    Select(rank);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}

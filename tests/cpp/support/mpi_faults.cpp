// Preloaded, it fails one reduction on rank 1: SHEAF_FAULT_REDUCTION is "VALUES SKIP", for the one of that many values
// that follows SKIP others like it.
#include <mpi.h>

#include <cstdlib>
#include <sstream>

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm,
                   MPI_Request* request) {
  static int seen = 0;
  int rank = 0;
  int values = 0;
  int skip = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (const char* rule = std::getenv("SHEAF_FAULT_REDUCTION")) std::istringstream(rule) >> values >> skip;
  if (rank == 1 && count == values && seen++ == skip) return MPI_ERR_NO_MEM;
  return PMPI_Iallreduce(from, to, count, type, operation, comm, request);
}

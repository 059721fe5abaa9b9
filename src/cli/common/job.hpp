#pragma once

#include <string>

#include "cli/common/progress_bar.hpp"
#include "workloads/common/team.hpp"

namespace sheaf::cli {

/// This process's part in a run: MPI if a launcher started it, signals, and the progress bar.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  /// Ends MPI. All ranks get here, or PrintError has ended the job.
  ~Job();

  /// Starts MPI if a launcher started this process, or if `isNeededAlone`. Throws if the world is smaller than the
  /// launcher's task count: each task would then write the whole output by itself.
  void StartMpi(bool isNeededAlone = false);
  const Group& GetGroup() const { return group_; }
  /// From now on, signals such as SIGTERM stop the team's work in an orderly way.
  workloads::Team MakeTeam(int threads, bool showsProgress);

  /// Clears the progress bar, and prints a line on rank 0.
  void Print(const std::string& line);
  void Warn(const std::string& text);
  /// Prints the error that ends the command, on rank 0. If the other ranks do not get here too, they are waiting for
  /// this one, which then prints it and ends the job.
  void PrintError(const std::exception& error);

 private:
  Group group_;
  MPI_Comm failed_ = MPI_COMM_NULL;  ///< Where ranks meet after an error, apart from any call that they left.
  bool ownsMpi_ = false;
  ProgressBar bar_;
};

}  // namespace sheaf::cli

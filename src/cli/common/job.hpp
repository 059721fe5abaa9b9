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
  /// Ends MPI. Errors are agreed between the ranks before they get here, so all arrive.
  ~Job();

  /// Starts MPI if a launcher started this process, or if `isNeededAlone`. Throws if the world is smaller than the
  /// launcher's task count: each task would then write the whole output by itself.
  void StartMpi(bool isNeededAlone = false);
  const Group& GetGroup() const { return group_; }
  /// From now on, SIGTERM and SIGINT stop the team's work in an orderly way.
  workloads::Team MakeTeam(int threads, bool showsProgress);

  /// Clears the progress bar, and prints a line on rank 0.
  void Print(const std::string& line);
  void Warn(const std::string& text);
  void PrintError(const std::string& text);

 private:
  Group group_;
  bool ownsMpi_ = false;
  ProgressBar bar_;
};

}  // namespace sheaf::cli

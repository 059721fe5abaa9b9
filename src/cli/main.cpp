#include <csignal>

#include "cli/command.hpp"
#include "cli/root_messages.hpp"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // Passing `ulimit -f` is then a failed write like any other.
  sheaf::cli::QuietenRoot();
  sheaf::cli::Job job;
  try {
    job.StartMpi();  // First, so that only rank 0 answers a wrong command line.
    sheaf::cli::RunCommandLine(argc, argv, job);
    return 0;
  } catch (const sheaf::UsageError& error) {
    job.PrintError(error.what());
    return 2;
  } catch (const std::exception& error) {
    job.PrintError(sheaf::Describe(error));
    return 1;
  }
}

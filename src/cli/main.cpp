#include "cli/command.hpp"

int main(int argc, char** argv) {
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

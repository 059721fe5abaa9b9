#include "cli/common/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "sheaf/error.hpp"

namespace sheaf::cli {

void HoldStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);  // It gets the lowest free number.
  }
}

void RequirePrinted() {
  if (!std::cout.flush()) throw Error("the work is done, but standard output is full or closed");
}

}  // namespace sheaf::cli

#pragma once

namespace sheaf::cli {

/// Call it first. It fills the place of a closed standard stream with one that fails, since the next file to be opened
/// would otherwise take that place, and get what is printed.
void HoldStandardStreams();
/// Throws unless all that was printed on standard output has been written.
void RequirePrinted();

}  // namespace sheaf::cli

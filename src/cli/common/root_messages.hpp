#pragma once

namespace sheaf::cli {

/// Keeps ROOT's messages and stack traces off the terminal, unless SHEAF_VERBOSE is set. sheaf reports each failure
/// itself, in one line. Call it before any thread starts.
void QuietenRoot();

}  // namespace sheaf::cli

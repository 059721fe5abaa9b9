#pragma once

namespace sheaf {

/// Says that the process is to end soon, so that it no longer waits for a silent server. Safe in a signal handler.
void RequestStop();
bool IsStopRequested();

}  // namespace sheaf

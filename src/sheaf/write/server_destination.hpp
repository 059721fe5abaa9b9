#pragma once

#include "sheaf/remote/xrootd_output.hpp"
#include "sheaf/write/destination.hpp"

namespace sheaf {

/// As OpenFileDestination, for a file on an XRootD server. Of `settings`, it fills in the patience and the mark.
void OpenServerDestination(const Group& group, const std::string& url, Opening& opening, Failure& failure,
                           ServerOutputSettings settings = {});

}  // namespace sheaf

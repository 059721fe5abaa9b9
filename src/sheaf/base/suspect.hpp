#pragma once

#include <string>

namespace sheaf {

/// Call it before ROOT reads a tree or an object. These have no checksums, and damage to one can crash ROOT, at once
/// or when it frees what it has read.
void NoteSuspect(const std::string& path, const std::string& name);

/// "'NAME' in 'PATH'" of this thread's latest note, or an empty text. A signal handler may call it.
const char* LatestSuspect() noexcept;

}  // namespace sheaf

#pragma once

#include <cstddef>
#include <string>

/// Fails allocations, thread starts and system calls that libsheaf itself makes. A place is told from another by the
/// calls that lead to it.
namespace injector {

/// Fails the next place that is not yet listed in the file `tried`, once, and lists it there first.
/// Allocations with `new` count from `smallest` bytes on.
void Arm(const std::string& tried, std::size_t smallest);
/// The name of the call that was failed since, or an empty one.
std::string Disarm();

}  // namespace injector

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/read_options.hpp"

namespace sheaf::cli {

/// Hands `take` each line of a text file that is not blank, without the blanks around it. `what` is what a line holds,
/// for messages. Throws UsageError if there is none.
void ReadList(const std::string& path, const char* what, const std::function<void(const std::string&)>& take);

/// Collective. Puts the lines of the file LIST in the place of each "@LIST", without comments, and without the quotes
/// and commas of a list in a program. Only rank 0 reads it, so it may be a pipe.
std::vector<std::string> ExpandLists(const Group& group, const std::vector<std::string>& words, const char* what);
/// Collective. The same for inputs. As no shell has seen a list, its wildcards and "~/" are expanded too.
std::vector<std::string> ExpandInputs(const Group& group, const std::vector<std::string>& words,
                                      const ReadOptions& options);

}  // namespace sheaf::cli

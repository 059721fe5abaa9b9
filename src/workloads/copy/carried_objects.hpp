#pragma once

#include "sheaf/file.hpp"
#include "workloads/copy/shares.hpp"

namespace sheaf::workloads {

/// Gives the file the folders and objects of the inputs that start in the window; it adds up those of one name. If the
/// job chooses datasets, only their folders come. Returns whether there were any. Throws, naming the object, if one
/// cannot be read.
bool CarryObjects(const CopyJob& job, const MergePlan& plan, const Window& window, File& file);

}  // namespace sheaf::workloads

#pragma once

#include "sheaf/base/bytes.hpp"
#include "sheaf/options.hpp"

// A charter says which job a file is of: checksums of its command, its inputs, and the options that shape the result.
// Names do not get into the file.
namespace sheaf {

/// Empty for a job that cannot be resumed. `options` are as they were given.
Bytes MakeCharter(const WriteOptions& options);

/// Throws, naming what differs, unless two charters are of the same job. `options` gave `ours`.
void RequireSameJob(ByteView stored, ByteView ours, const WriteOptions& options);

}  // namespace sheaf

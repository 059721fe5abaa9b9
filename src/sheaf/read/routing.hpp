#pragma once

#include <memory>
#include <string>

#include "sheaf/read/opener.hpp"
#include "sheaf/read_options.hpp"

namespace sheaf {

/// The variable that holds the options of programs that know nothing of sheaf.
constexpr const char* kOptionsVariable = "SHEAF_READ_OPTIONS";

/// The options that are not at their default, with absolute paths, in letters that mean nothing to ROOT or a shell.
std::string EncodeReadOptions(ReadOptions options);

/// The one that all of this process's routes with these encoded options have.
std::shared_ptr<const Opener> SharedOpener(const std::string& options);

/// Makes ROOT's RNTuple readers read root:// and http(s):// through sheaf, with the options of that variable.
void ServeRemoteNames();

}  // namespace sheaf

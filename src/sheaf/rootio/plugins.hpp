#pragma once

#include <memory>
#include <string>

#include "sheaf/base/byte_source.hpp"

namespace sheaf::rootio {

struct Served {
  std::shared_ptr<const ByteSource> source;
  bool holdsKeys = false;  ///< Small reads of the file's header and keys cost no request.
};
using OpenByName = Served (*)(const std::string& name);

/// From now on, what fails under these names is thrown as std::runtime_error. PyROOT drops the message of an exception
/// whose class it does not know.
void ThrowStandardErrors();
/// In a handler of sheaf::Error: throws it again, as that setting has it.
[[noreturn]] void RethrowForAnyCaller();

/// From now on, ROOT's RNTuple readers read names that match `pattern` through `open`. ROOT asks its plugins only about
/// names that start with root:// or http(s)://, in any letter case, and takes the first whose pattern matches.
void ServeRawFiles(const std::string& pattern, OpenByName open);
/// The same for TFile::Open, and so for trees and other objects. These names can then not be written.
void ServeFiles(const std::string& pattern, OpenByName open);

/// The folder on ROOT's plugin path whose macros it runs before its RNTuple readers first open a URL.
std::string RawFilePluginFolder();

/// Throws unless this ROOT lets ROOTENV_USER_PATH name the folder of its settings.
void RequireMovableSettings();

}  // namespace sheaf::rootio

// Puts sheaf under a program that is not linked to it. ROOT reads a .rootrc in the folder that ROOTENV_USER_PATH names.
// That one puts a macro of sheaf's first on the plugin path, and the macro loads the library.
#include "sheaf/read/environment.hpp"

#include <TEnv.h>
#include <TROOT.h>
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/read/routing.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/plugins.hpp"
#include "sheaf/storage/shared_folder.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void sheaf_serve_remote_names() {
  try {
    sheaf::ServeRemoteNames();
  } catch (const std::exception& error) {
    sheaf::PrintWarning("reading without sheaf: " + sheaf::Describe(error));
  }
}

namespace sheaf {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMacro = "P000_sheaf.C";
constexpr const char* kUserPath = "ROOTENV_USER_PATH";
/// What ROOTENV_USER_PATH was before, so that the variables can be prepared again while they are set.
constexpr const char* kEarlierUserPath = "SHEAF_ROOTENV_USER_PATH";

/// Other jobs may be reading the file.
void Replace(const SharedFolder& folder, const std::string& name, const std::string& text) {
  const Descriptor file = folder.CreateTemporary(name, false);
  file.WriteAt(0, text);
  fs::rename(file.Path(), folder.Root() / name);
}

/// Every ROOT program of this user will run what is there.
void RequireOwn(const fs::path& home, const fs::path& plugins) {
  for (const fs::path& path : {home, plugins, plugins / rootio::RawFilePluginFolder()}) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || IsOwnAlone(status)) continue;
    // One of sheaf's own that an earlier run made under a wide umask can be closed.
    const bool isSheafs = path != home || path.filename().string().starts_with("env-");
    if (isSheafs && status.st_uid == geteuid() && chmod(path.c_str(), 0700) == 0) continue;
    throw UsageError(Format("others may write to '{}', from which ROOT would run code; name a new folder with --dir",
                            path.string()));
  }
  if (fs::exists(home / ".rootrc") && !fs::exists(plugins / rootio::RawFilePluginFolder() / kMacro)) {
    throw UsageError(Format("'{}' has a .rootrc that is not sheaf's; name a new folder with --dir", home.string()));
  }
}

std::string PluginMacro() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(sheaf_serve_remote_names), &library);
  return Format(R"macro(#include <dlfcn.h>
void P000_sheaf() {{
  void* library = dlopen(R"path({})path", RTLD_NOW);
  void* serve = library ? dlsym(library, "sheaf_serve_remote_names") : nullptr;
  if (serve) ((void (*)())serve)();
  else Warning("sheaf", "reading without sheaf: %s", dlerror());
}}
)macro",
                fs::absolute(library.dli_fname).lexically_normal().string());
}

}  // namespace

std::string RootSettingsFolder() {
  for (const char* name : {kEarlierUserPath, kUserPath}) {
    if (std::string folder = Variable(name); !folder.empty()) return folder;
  }
  return Variable("HOME");
}

std::map<std::string, std::string> PrepareEnvironment(const ReadOptions& options, const std::string& folder) {
  rootio::RequireMovableSettings();
  const std::string encoded = EncodeReadOptions(options);
  const SharedFolder home(fs::absolute(folder), Sharing::kNobody);
  const std::string plugins = home.Root() / "plugins";
  if (plugins.find_first_of(":$\n") != std::string::npos) {
    throw UsageError(Format("ROOT cannot load plugins from '{}', with ':' or '$' in its name", plugins));
  }

  RequireOwn(home.Root(), plugins);
  const std::string earlier = RootSettingsFolder();
  std::ostringstream settings;
  if (const std::ifstream users(fs::path(earlier) / ".rootrc"); users) settings << users.rdbuf();

  rootio::Initialize();
  std::string path = gEnv->GetValue("Root.PluginPath", "");
  if (path.empty()) path = fs::path(TROOT::GetEtcDir().Data()) / "plugins";
  if (!path.starts_with(plugins + ":")) path = Format("{}:{}", plugins, path);

  Replace(home, Format("plugins/{}/{}", rootio::RawFilePluginFolder(), kMacro), PluginMacro());
  // Of two settings in one file, ROOT keeps the first.
  Replace(home, ".rootrc", Format("Root.PluginPath: {}\n{}", path, settings.str()));
  return {{kUserPath, home.Root()}, {kEarlierUserPath, earlier}, {kOptionsVariable, encoded}};
}

}  // namespace sheaf

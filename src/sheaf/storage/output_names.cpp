#include "sheaf/storage/output_names.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/rescue.hpp"

namespace sheaf {

namespace fs = std::filesystem;

void Rename(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  const int code = errno;
  throw SystemError(Format("cannot rename '{}' to '{}'", from.string(), to.string()), code);
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void RequireNotLiveOutput(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0) RequireNotLive(path);
}

void SetAside(const fs::path& partial, const std::optional<Permissions>& limit, const Warn& warn,
              const LeftoverCheck& isWorthKeeping) {
  const auto permissions = ReadPermissions(partial);
  const Descriptor claim = permissions ? Claim(partial) : Descriptor();
  if (claim.IsOpen() && isWorthKeeping && !isWorthKeeping(claim)) {
    unlink(partial.c_str());
    return;
  }
  if (permissions && limit && !limit->IsPublic() && !fs::is_symlink(partial))
    Grant(claim, Narrow(*permissions, *limit));
  const fs::path aside = FreeName(partial);
  Rename(partial, aside);
  warn(Format("an earlier run left '{}'; it is now '{}', for 'sheaf recover' or for you to remove", partial.string(),
              aside.string()));
}

fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored); ++i) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool IsDevicePath(const fs::path& path) {
  if (path.empty()) throw UsageError("the output's name is empty");
  if (!SchemeOf(path.string()).empty()) {
    throw UsageError(Format("'{}' is a URL, and only a file can be written here", Redact(path)));
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw Error(Format("cannot write '{}': it is a folder; name a file", path.string()));
  }
  if (fs::is_fifo(status) || fs::is_socket(status)) {
    throw Error(Format("cannot write '{}': a ROOT file needs seeking, which a pipe does not offer", path.string()));
  }
  return fs::exists(status) && !fs::is_regular_file(status);
}

fs::path PartialPathOf(const fs::path& output) { return FollowLinks(output).string() + kPartialSuffix; }

}  // namespace sheaf

#include "baselines/hadd.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf::baselines {
namespace {

pid_t Start(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int code = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw SystemError("cannot start ROOT's hadd from PATH", code);
  return child;
}

}  // namespace

bool RunHadd(const std::string& merged, const std::vector<std::string>& parts, std::uint32_t compression,
             const std::function<bool()>& mayGoOn) {
  const std::string log = merged + ".log";
  // ROOT would expand a "$" or "~" in the folder's own path.
  const Descriptor folder(FolderOf(merged), O_RDONLY | O_DIRECTORY);
  const auto plain = [&](const std::filesystem::path& path) {
    return Format("/proc/{}/fd/{}/{}", getpid(), folder.Get(), path.filename().string());
  };
  std::vector<std::string> words{"hadd", Format("-f{}", compression), plain(merged)};
  for (const std::string& part : parts) words.push_back(plain(part));
  const pid_t child = Start(std::move(words), log);

  int status = 0;
  for (Backoff backoff; waitpid(child, &status, WNOHANG) == 0; backoff.Pause()) {
    if (!mayGoOn()) kill(child, SIGKILL);
  }
  if (!mayGoOn()) return false;
  if (status == 0) return true;
  std::string message = "it gave no reason";
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) message = line;
  }
  throw Error("hadd failed: " + message);
}

}  // namespace sheaf::baselines

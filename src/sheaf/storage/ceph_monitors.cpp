#include "sheaf/storage/ceph_monitors.hpp"

#include <dlfcn.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace sheaf::cephfs {
namespace {

/// librados must neither hold up the job, nor print, nor leave files.
constexpr std::array<std::pair<const char*, const char*>, 6> kSettings{{{"client_mount_timeout", "2"},
                                                                        {"rados_mon_op_timeout", "2"},
                                                                        {"log_file", ""},
                                                                        {"log_to_stderr", "false"},
                                                                        {"err_to_stderr", "false"},
                                                                        {"admin_socket", ""}}};

/// Null where librados is not installed. It is never unloaded.
template <typename Function>
Function* Find(const char* name) {
  static void* const library = dlopen("librados.so.2", RTLD_LAZY | RTLD_LOCAL);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

template <typename... Arguments>
bool Succeeds(const char* name, Arguments... arguments) {
  auto* const function = Find<int(Arguments...)>(name);
  return function != nullptr && function(arguments...) >= 0;
}

using Handle = std::unique_ptr<void, void (*)(void*)>;

std::uint64_t Ask(const std::string& clusterId, const std::string& pool) {
  constexpr const char* kDefault = nullptr;
  void* cluster = nullptr;
  if (!Succeeds("rados_create", &cluster, kDefault)) return 0;
  const Handle connection(cluster, Find<void(void*)>("rados_shutdown"));
  const auto quieten = [&] {
    for (const auto& [name, value] : kSettings) Succeeds("rados_conf_set", cluster, name, value);
  };
  quieten();
  if (!Succeeds("rados_conf_read_file", cluster, kDefault)) return 0;
  quieten();  // Again, over what the site configures. CEPH_ARGS has the last word.
  if (!Succeeds("rados_conf_parse_env", cluster, kDefault)) return 0;

  std::array<char, 64> id{};
  if (!Succeeds("rados_connect", cluster) || !Succeeds("rados_cluster_fsid", cluster, id.data(), id.size())) return 0;
  if (!clusterId.empty() && clusterId != id.data()) return 0;

  void* context = nullptr;
  if (!Succeeds("rados_ioctx_create", cluster, pool.c_str(), &context)) return 0;
  const Handle opened(context, Find<void(void*)>("rados_ioctx_destroy"));
  std::uint64_t width = 0;
  return Succeeds("rados_ioctx_pool_required_alignment2", context, &width) ? width : 0;
}

}  // namespace

std::uint64_t PoolStripeWidth(const std::string& clusterId, const std::string& pool) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::uint64_t> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = known.try_emplace({clusterId, pool});
  if (isNew) entry->second = Ask(clusterId, pool);
  return entry->second;
}

}  // namespace sheaf::cephfs

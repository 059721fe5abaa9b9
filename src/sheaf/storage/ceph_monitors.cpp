#include "sheaf/storage/ceph_monitors.hpp"

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "sheaf/base/error.hpp"
#include "sheaf/storage/librados.hpp"

namespace sheaf::cephfs {
namespace {

/// librados must neither hold up the job, nor print, nor leave files.
constexpr std::array<std::pair<const char*, const char*>, 6> kSettings{{{"client_mount_timeout", "2"},
                                                                        {"rados_mon_op_timeout", "2"},
                                                                        {"log_file", ""},
                                                                        {"log_to_stderr", "false"},
                                                                        {"err_to_stderr", "false"},
                                                                        {"admin_socket", ""}}};

using Handle = std::unique_ptr<void, void (*)(void*)>;

std::uint64_t Ask(const Librados& rados, const std::string& clusterId, const std::string& pool) {
  void* cluster = nullptr;
  if (rados.create(&cluster, nullptr) < 0) return 0;
  const Handle connection(cluster, rados.shutdown);
  const auto quieten = [&] {
    for (const auto& [name, value] : kSettings) rados.conf_set(cluster, name, value);
  };
  quieten();
  if (rados.conf_read_file(cluster, nullptr) < 0) return 0;
  quieten();  // Again, over what the site configures. CEPH_ARGS has the last word.
  if (rados.conf_parse_env(cluster, nullptr) < 0) return 0;

  std::array<char, 64> id{};
  if (rados.connect(cluster) < 0 || rados.cluster_fsid(cluster, id.data(), id.size()) < 0) return 0;
  if (!clusterId.empty() && clusterId != id.data()) return 0;

  void* context = nullptr;
  if (rados.ioctx_create(cluster, pool.c_str(), &context) < 0) return 0;
  const Handle opened(context, rados.ioctx_destroy);
  std::uint64_t width = 0;
  return rados.ioctx_pool_required_alignment2(context, &width) < 0 ? 0 : width;
}

}  // namespace

std::uint64_t PoolStripeWidth(const std::string& clusterId, const std::string& pool) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::uint64_t> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = known.try_emplace({clusterId, pool});
  try {
    if (isNew) entry->second = Ask(Librados::Get(), clusterId, pool);
  } catch (const Error&) {
    return 0;  // librados is not installed.
  }
  return entry->second;
}

}  // namespace sheaf::cephfs

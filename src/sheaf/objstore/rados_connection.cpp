#include "sheaf/objstore/rados_connection.hpp"

#include <array>
#include <cerrno>
#include <cmath>
#include <map>
#include <mutex>
#include <tuple>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::rados {

void Check(int status, const std::string& action) {
  if (status < 0) throw SystemError("cannot " + action, -status);
}

std::shared_ptr<Connection> Connection::Share(const Patience& patience, Use use) {
  struct Shared {
    std::mutex mutex;
    std::map<std::tuple<std::optional<double>, std::optional<double>, Use>, std::weak_ptr<Connection>> connections;
  };
  static const PerProcess<Shared> kShared([] { return std::make_shared<Shared>(); });
  const std::scoped_lock lock(kShared->mutex);
  std::weak_ptr<Connection>& known = kShared->connections[{patience.timeout, patience.retryTime, use}];
  std::shared_ptr<Connection> connection = known.lock();
  // Its first user's way to warn may not live as long.
  if (!connection) known = connection = std::make_shared<Connection>(Patience::Of(patience), use);
  return connection;
}

Connection::Connection(Patience patience, Use use)
    : patience_(std::move(patience)), cluster_(nullptr, Calls().shutdown) {
  const std::string id = Variable("SHEAF_RADOS_ID");
  const std::string action = Format("connect to Ceph as client.{}", id.empty() ? "admin" : id);
  for (std::optional<Retry> retry;;) {
    void* cluster = nullptr;
    Check(Calls().create(&cluster, id.empty() ? nullptr : id.c_str()), "start the RADOS client");
    cluster_.reset(cluster);
    Configure(use);
    const int status = AwaitServer([&] { return Calls().connect(cluster); });
    if (status != -ETIMEDOUT) {
      Check(status, action);
      break;
    }
    if (!retry) retry.emplace(patience_, kServer);
    retry->Pause(Format("cannot {}: no monitor has answered for {:.0f} s", action, Limit("client_mount_timeout")));
  }
  NoteReached(kServer);
}

void Connection::Configure(Use use) {
  const double cephsOwnMountLimit = Limit("client_mount_timeout");
  if (const int status = Calls().conf_read_file(Cluster(), nullptr); status < 0 && Variable("CEPH_ARGS").empty()) {
    throw SystemError("cannot read Ceph's configuration, /etc/ceph/ceph.conf or the file that CEPH_CONF names",
                      -status);
  }
  Check(Calls().conf_parse_env(Cluster(), nullptr), "understand CEPH_ARGS");

  const auto set = [&](const char* option, double seconds) {
    Check(Calls().conf_set(Cluster(), option, std::to_string(std::lround(seconds)).c_str()), "set Ceph's time limits");
  };
  const bool isUsers = patience_.timeout.has_value();
  if (isUsers || Limit("client_mount_timeout") == cephsOwnMountLimit) set("client_mount_timeout", patience_.Timeout());
  if (const double sites = Limit("rados_osd_op_timeout"); !isUsers && sites > 0) {
    patience_.timeout = sites;
    patience_.retryTime = patience_.retryTime.value_or(0);
  }
  const double longest = patience_.Timeout() + patience_.RetryTime();
  if (isUsers || Limit("rados_mon_op_timeout") == 0) set("rados_mon_op_timeout", longest);
  set("rados_osd_op_timeout", use == Use::kListing ? longest : 0);
}

double Connection::Limit(const char* option) const {
  std::array<char, 64> text{};
  Check(Calls().conf_get(Cluster(), option, text.data(), text.size()), "read Ceph's time limits");
  return ParseReal(text.data()).value_or(0);
}

}  // namespace sheaf::rados

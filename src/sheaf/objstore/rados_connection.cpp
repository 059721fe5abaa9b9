#include "sheaf/objstore/rados_connection.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <map>
#include <mutex>
#include <regex>
#include <tuple>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::rados {
namespace {

bool Refuses(const std::string& host, const std::string& port) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  bool refuses = true;
  for (; found != nullptr && refuses; found = found->ai_next) {
    const int end = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval longest{.tv_sec = 0, .tv_usec = 300'000};
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof(longest));
    refuses = connect(end, found->ai_addr, found->ai_addrlen) != 0 && (errno == ECONNREFUSED || errno == ENETUNREACH);
    close(end);
  }
  return refuses;
}

/// librados does not tell, and goes on trying until its time is up. `monitors` is the option mon_host.
bool AllRefuse(std::string monitors) {
  static const std::regex kAddress(
      R"((?:v[12]:|any:)?(?:\[([0-9a-fA-F:]*:[0-9a-fA-F]*)\]|([\w.-]+))(?::([1-9]\d*))?(?:/\d+)?)");
  bool hasAny = false;
  for (std::smatch address; std::regex_search(monitors, address, kAddress); hasAny = true) {
    const std::string host = address.str(1) + address.str(2);
    if (address[3].matched ? !Refuses(host, address.str(3)) : !Refuses(host, "3300") || !Refuses(host, "6789"))
      return false;
    monitors = address.suffix().str();
  }
  return hasAny;
}

}  // namespace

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
    const bool isRefused = (Text("monmap") + Text("mon_host_override")).empty() && AllRefuse(Text("mon_host"));
    const int status = isRefused ? -ECONNREFUSED : AwaitServer([&] { return Calls().connect(cluster); });
    if (!isRefused && status != -ETIMEDOUT) {
      Check(status, action);
      break;
    }
    if (!retry) retry.emplace(patience_, kServer);
    retry->Pause(
        isRefused ? Format("cannot {}: no monitor listens at {}", action, Text("mon_host"))
                  : Format("cannot {}: no monitor has answered for {:.0f} s", action, Limit("client_mount_timeout")));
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

std::string Connection::Text(const char* option) const {
  std::array<char, 4096> text{};
  return Calls().conf_get(Cluster(), option, text.data(), text.size()) < 0 ? "" : text.data();
}

double Connection::Limit(const char* option) const { return ParseReal(Text(option)).value_or(0); }

}  // namespace sheaf::rados

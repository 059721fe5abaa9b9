// A store in a Ceph pool. A blob is an object, and each of its values one write of the object's single operation.
//
// RADOS can only list a whole pool, and an erasure-coded one has no omap. So a folder of cached blobs is an empty
// object whose extended attributes are their names.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <deque>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/request_limit.hpp"
#include "sheaf/storage/librados.hpp"

namespace sheaf {
namespace {

using Handle = std::unique_ptr<void, void (*)(void*)>;

const Librados& Rados() { return Librados::Get(); }

void Check(int status, const std::string& action) {
  if (status < 0) throw SystemError("cannot " + action, -status);
}

/// A connection takes threads and several round trips, so all stores of a process share one.
std::shared_ptr<void> Connect(double timeout) {
  static std::mutex mutex;
  static std::weak_ptr<void> shared;
  const std::scoped_lock lock(mutex);
  if (auto cluster = shared.lock()) return cluster;

  void* handle = nullptr;
  const std::string id = Variable("SHEAF_RADOS_ID");
  Check(Rados().create(&handle, id.empty() ? nullptr : id.c_str()), "start the RADOS client");
  std::shared_ptr<void> cluster(handle, Rados().shutdown);
  if (const int status = Rados().conf_read_file(handle, nullptr); status < 0 && Variable("CEPH_ARGS").empty()) {
    throw SystemError("cannot read Ceph's configuration, /etc/ceph/ceph.conf or the file that CEPH_CONF names",
                      -status);
  }
  Check(Rados().conf_parse_env(handle, nullptr), "understand CEPH_ARGS");
  for (const char* option : {"client_mount_timeout", "rados_mon_op_timeout", "rados_osd_op_timeout"}) {
    Check(Rados().conf_set(handle, option, std::to_string(std::lround(timeout)).c_str()), "set Ceph's time limits");
  }
  Check(AwaitServer([&] { return Rados().connect(handle); }),
        Format("connect to Ceph as client.{}", id.empty() ? "admin" : id));
  shared = cluster;
  return cluster;
}

/// Operations in flight. It waits for them even when it is destroyed, as they point to the caller's memory.
class Flight {
 public:
  /// Takes an operation's result.
  using Landing = std::function<void(int)>;

  explicit Flight(void* io) : io_(io) {}
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() {
    for (const Operation& operation : operations_)
      AwaitServer([&] { return Rados().aio_wait_for_complete(operation.completion.get()); });
  }

  void Write(const std::string& object, std::uint64_t bytes, const std::function<void(void*)>& build, Landing land) {
    MakeRoom(bytes);
    Handle op(Rados().create_write_op(), Rados().release_write_op);
    build(op.get());
    Handle completion = NewCompletion();
    Check(Rados().aio_write_op_operate(op.get(), io_, completion.get(), object.c_str(), nullptr, 0), "write to RADOS");
    Keep({.op = std::move(op), .completion = std::move(completion), .bytes = bytes, .land = std::move(land)});
  }

  void Read(const std::string& object, std::uint64_t bytes, const std::function<void(void*)>& build, Landing land) {
    MakeRoom(bytes);
    Handle op(Rados().create_read_op(), Rados().release_read_op);
    build(op.get());
    Handle completion = NewCompletion();
    Check(Rados().aio_read_op_operate(op.get(), io_, completion.get(), object.c_str(), 0), "read from RADOS");
    Keep({.op = std::move(op), .completion = std::move(completion), .bytes = bytes, .land = std::move(land)});
  }

  void LandAll() {
    while (!operations_.empty()) LandOldest();
  }

 private:
  struct Operation {
    Handle op;
    Handle completion;
    std::uint64_t bytes;
    Landing land;
  };

  static Handle NewCompletion() {
    void* completion = nullptr;
    Check(Rados().aio_create_completion2(nullptr, nullptr, &completion), "start a RADOS operation");
    return {completion, Rados().aio_release};
  }

  void Keep(Operation operation) {
    bytes_ += operation.bytes;
    operations_.push_back(std::move(operation));
  }

  /// librados copies all that is in flight.
  void MakeRoom(std::uint64_t bytes) {
    constexpr std::size_t kMostOperations = 64;
    while (!operations_.empty() && (operations_.size() >= kMostOperations || bytes_ + bytes > kLargestBlob)) {
      LandOldest();
    }
  }

  void LandOldest() {
    const Operation operation = std::move(operations_.front());
    operations_.pop_front();
    bytes_ -= operation.bytes;
    AwaitServer([&] { return Rados().aio_wait_for_complete(operation.completion.get()); });
    operation.land(Rados().aio_get_return_value(operation.completion.get()));
  }

  void* io_;
  std::deque<Operation> operations_;
  std::uint64_t bytes_ = 0;
};

/// A place in a pool, and the means to reach it.
class Context {
 public:
  Context(std::shared_ptr<void> cluster, const std::string& address)
      : cluster_(std::move(cluster)), io_(nullptr, Rados().ioctx_destroy) {
    std::tie(pool_, prefix_) = SplitAddress(address);
    void* io = nullptr;
    const int status = AwaitServer([&] { return Rados().ioctx_create(cluster_.get(), pool_.c_str(), &io); });
    if (status == -ENOENT) throw Error(Format("Ceph has no pool '{}'", pool_));
    Check(status, Format("open the pool '{}'", pool_));
    io_.reset(io);
  }

  void* Io() const { return io_.get(); }
  const std::string& Prefix() const { return prefix_; }
  std::string FolderObject(const std::string& name) const { return prefix_ + FolderPart(name) + "/"; }

  /// Throws unless `status` is success or, if that is allowed, absence. Returns whether it is success.
  bool Expect(int status, const char* action, const std::string& name, bool mayBeAbsent) const {
    if (status >= 0) return true;
    if (mayBeAbsent && (status == -ENOENT || status == -ENODATA)) return false;
    throw SystemError(Format("cannot {} 'rados://{}/{}{}'", action, pool_, prefix_, name), -status);
  }

 private:
  std::shared_ptr<void> cluster_;
  std::string pool_;
  std::string prefix_;
  Handle io_;
};

class RadosQueue final : public Queue {
 public:
  explicit RadosQueue(Context context) : context_(std::move(context)) {
    Check(Rados().ioctx_pool_requires_alignment2(context_.Io(), &takesWholeObjectsOnly_), "examine the pool");
  }

  void Write(std::span<const Put> puts) override {
    Flight flight(context_.Io());
    for (const Put& put : puts) {
      const auto land = [this, &put](int status) { context_.Expect(status, "write", put.id.name, false); };
      std::uint64_t bytes = 0;
      for (const auto& value : put.values) {
        for (const ByteView piece : value) bytes += piece.size();
      }
      flight.Write(context_.Prefix() + put.id.name, bytes, [&](void* op) { AddValues(op, put); }, land);
    }
    flight.LandAll();
    for (const Put& put : puts) {
      if (!put.isCached) continue;
      flight.Write(
          context_.FolderObject(put.id.name), 0,
          [&](void* op) { Rados().write_op_setxattr(op, LeafName(put.id.name).c_str(), "1", 1); },
          [this, &put](int status) { context_.Expect(status, "write", put.id.name, false); });
    }
    flight.LandAll();
  }

  void Read(std::span<Get> gets) override {
    ReadBounded(gets, [this](std::span<Get> bounded) { ReadEach(bounded); });
  }

 private:
  void ReadEach(std::span<Get> gets) {
    std::deque<std::vector<std::size_t>> sizes;
    Flight flight(context_.Io());
    for (Get& get : gets) {
      std::vector<std::size_t>& read = sizes.emplace_back(get.parts.size());
      std::uint64_t bytes = 0;
      for (const ReadPart& part : get.parts) bytes += part.to.size();
      const auto build = [&](void* op) {
        for (std::size_t i = 0; i < read.size(); ++i) {
          const ReadPart& part = get.parts[i];
          Rados().read_op_read(op, part.offset, part.to.size(), part.to.data(), &read[i], nullptr);
        }
      };
      flight.Read(context_.Prefix() + get.id.name, bytes, build, [this, &get, &read](int status) {
        get.isMissing =
            !context_.Expect(status, "read", get.id.name, true) ||
            !std::ranges::equal(read, get.parts, {}, {}, [](const ReadPart& part) { return part.to.size(); });
      });
    }
    flight.LandAll();
  }

  void AddValues(void* op, const Put& put) {
    std::uint64_t offset = 0;
    const auto add = [&](ByteView bytes) {
      if (offset == 0) {
        Rados().write_op_write_full(op, bytes.data(), bytes.size());
      } else {
        Rados().write_op_write(op, bytes.data(), bytes.size(), offset);
      }
      offset += bytes.size();
    };
    gathered_.clear();
    for (const auto& value : put.values) {
      if (value.size() == 1 && takesWholeObjectsOnly_ == 0) {
        add(value.front());
        continue;
      }
      for (const ByteView piece : value) gathered_ += piece;  // The C interface has no scatter-gather list.
      if (takesWholeObjectsOnly_ != 0) continue;
      add(gathered_);
      gathered_.clear();
    }
    if (takesWholeObjectsOnly_ != 0) add(gathered_);
  }

  Context context_;
  int takesWholeObjectsOnly_ = 0;  ///< An erasure-coded pool without overwrites.
  Bytes gathered_;
};

class RadosStore final : public Store {
 public:
  RadosStore(std::string address, double timeout)
      : address_(std::move(address)), cluster_(Connect(timeout)), context_(cluster_, address_) {}

  std::string Kind() const override { return "rados"; }
  std::unique_ptr<Queue> OpenQueue() override { return std::make_unique<RadosQueue>(Context(cluster_, address_)); }
  std::uint64_t NewGeneration() override { return RandomNumber(); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    struct Found {
      std::string name;
      std::uint64_t size = 0;
      std::time_t modified = 0;
    };
    void* handle = nullptr;
    context_.Expect(Rados().nobjects_list_open(context_.Io(), &handle), "list", folder, false);
    const Handle listing(handle, Rados().nobjects_list_close);
    std::vector<ListedBlob> blobs;
    Flight flight(context_.Io());
    const std::string start = context_.Prefix() + folder;
    const char* object = nullptr;
    const auto next = [&] { return Rados().nobjects_list_next(handle, &object, nullptr, nullptr); };
    while (context_.Expect(AwaitServer(next), "list", folder, true)) {
      const std::string_view name = object;
      if (!name.starts_with(start) || name.ends_with('/')) continue;
      const auto found = std::make_shared<Found>(std::string(name.substr(context_.Prefix().size())));
      if (!keep(found->name)) continue;
      flight.Read(
          object, 0, [&](void* op) { Rados().read_op_stat(op, &found->size, &found->modified, nullptr); },
          [&, found](int status) {
            if (!context_.Expect(status, "examine", found->name, true)) return;
            blobs.push_back(
                {.name = found->name, .size = found->size, .modified = static_cast<double>(found->modified)});
          });
    }
    flight.LandAll();
    return blobs;
  }

  std::vector<std::string> Names(const std::string& folder) override {
    void* handle = nullptr;
    const int status =
        AwaitServer([&] { return Rados().getxattrs(context_.Io(), context_.FolderObject(folder).c_str(), &handle); });
    if (!context_.Expect(status, "list", folder, true)) return {};
    const Handle listing(handle, Rados().getxattrs_end);
    std::vector<std::string> names;
    while (true) {
      const char* name = nullptr;
      const char* value = nullptr;
      std::size_t size = 0;
      context_.Expect(Rados().getxattrs_next(handle, &name, &value, &size), "list", folder, false);
      if (name == nullptr) return names;
      names.push_back(folder + name);
    }
  }

  void Remove(std::span<const std::string> names) override {
    Flight flight(context_.Io());
    for (const std::string& name : names) {
      flight.Write(name.ends_with('/') ? context_.FolderObject(name) : context_.Prefix() + name, 0,
                   Rados().write_op_remove, [&](int status) { context_.Expect(status, "remove", name, true); });
    }
    flight.LandAll();
  }

 private:
  std::string address_;
  std::shared_ptr<void> cluster_;
  Context context_;
};

std::unique_ptr<Store> OpenRadosStore(const std::string& address, const StoreSettings& settings) {
  return std::make_unique<RadosStore>(address, settings.patience.Timeout());
}

}  // namespace

StoreKind RadosKind() {
  return {.scheme = "rados", .title = "RADOS", .form = "rados://POOL/NAME", .open = OpenRadosStore, .load = [] {
            Librados::Get();
          }};
}

}  // namespace sheaf

// A store in a Ceph pool. A blob is an object, and each of its values one write of the object's single operation.
//
// RADOS can only list a whole pool, and an erasure-coded one has no omap. So a folder of cached blobs is an empty
// object whose extended attributes are their names.
#include <algorithm>
#include <cerrno>
#include <deque>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/rados_flight.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/request_limit.hpp"

namespace sheaf {
namespace {

using rados::Check;
using rados::Connection;
using rados::Flight;
using rados::Handle;

const Librados& Rados() { return rados::Calls(); }

bool MeansFull(int status) { return status == -EDQUOT || status == -ENOSPC; }

/// A place in a pool, and the means to reach it.
class Context {
 public:
  Context(std::shared_ptr<Connection> connection, const std::string& address)
      : connection_(std::move(connection)), io_(nullptr, Rados().ioctx_destroy) {
    std::tie(pool_, prefix_) = SplitAddress(address);
    // "POOL:NAMESPACE", unless a pool has all that for its name.
    const std::size_t colon = pool_.rfind(':');
    if (Open(pool_)) return;
    if (colon == std::string::npos || !Open(pool_.substr(0, colon))) {
      throw Error(Format("Ceph has no pool '{}'", pool_.substr(0, colon)));
    }
    Rados().ioctx_set_namespace(Io(), pool_.substr(colon + 1).c_str());
  }

  Flight NewFlight() const { return {*connection_, Io(), Url()}; }
  std::string Url() const { return Format("rados://{}/{}", pool_, prefix_); }
  /// For the tries of what the pool has no room for.
  Retry NewRetry() const { return {connection_->GetPatience(), rados::kServer + pool_}; }
  void* Io() const { return io_.get(); }
  const std::string& Prefix() const { return prefix_; }
  std::string FolderObject(const std::string& name) const { return prefix_ + FolderPart(name) + "/"; }

  /// Throws unless `status` is success or, if that is allowed, absence. Returns whether it is success.
  bool Expect(int status, const char* action, const std::string& name, bool mayBeAbsent) const {
    if (status >= 0) return true;
    if (mayBeAbsent && (status == -ENOENT || status == -ENODATA)) return false;
    if (MeansFull(status)) throw IoError(ExplainFull(status));
    throw SystemError(Format("cannot {} '{}{}'", action, Url(), name), -status);
  }

  std::string ExplainFull(int status) const {
    return Format("cannot write to '{}': the pool is full{}", Url(),
                  status == -EDQUOT ? ", as it has reached its quota" : "");
  }

 private:
  bool Open(const std::string& pool) {
    void* io = nullptr;
    const int status = AwaitServer([&] { return Rados().ioctx_create(connection_->Cluster(), pool.c_str(), &io); });
    if (status == -ENOENT) return false;
    Check(status, Format("open the pool '{}'", pool));
    io_.reset(io);
    return true;
  }

  std::shared_ptr<Connection> connection_;
  std::string pool_;
  std::string prefix_;
  Handle io_;
};

class RadosQueue final : public Queue {
 public:
  RadosQueue(Context context, std::atomic<bool>& hasPages) : context_(std::move(context)), hasPages_(&hasPages) {
    Check(Rados().ioctx_pool_requires_alignment2(context_.Io(), &takesWholeObjectsOnly_), "examine the pool");
  }

  void Write(std::span<const Put> puts) override {
    std::vector<const Put*> open;
    for (const Put& put : puts) {
      open.push_back(&put);
      if (put.id.at) *hasPages_ = true;
    }
    for (Retry retry = context_.NewRetry(); !open.empty();) {
      const std::size_t before = open.size();
      const int refusal = WriteWhatFits(open);
      if (open.size() < before) retry.NoteProgress();
      if (!open.empty()) retry.Pause(context_.ExplainFull(refusal));
    }
    Flight flight = context_.NewFlight();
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
  /// Leaves those in `puts` that are to wait for room in the pool, and returns the status that they got.
  int WriteWhatFits(std::vector<const Put*>& puts) {
    int refusal = 0;
    Flight flight = context_.NewFlight();
    for (const Put* put : std::exchange(puts, {})) {
      const auto land = [&, put](int status) {
        if (MeansFull(status) && *hasPages_) {
          refusal = status;
          puts.push_back(put);
        } else {
          context_.Expect(status, "write", put->id.name, false);
        }
      };
      std::uint64_t bytes = 0;
      for (const auto& value : put->values) {
        for (const ByteView piece : value) bytes += piece.size();
      }
      flight.Write(context_.Prefix() + put->id.name, bytes, [&](void* op) { AddValues(op, *put); }, land);
    }
    flight.LandAll();
    return refusal;
  }

  void ReadEach(std::span<Get> gets) {
    std::deque<std::vector<std::size_t>> sizes;
    Flight flight = context_.NewFlight();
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
  std::atomic<bool>* hasPages_;
  int takesWholeObjectsOnly_ = 0;  ///< An erasure-coded pool without overwrites.
  Bytes gathered_;
};

class RadosStore final : public Store {
 public:
  RadosStore(std::string address, const Patience& patience)
      : address_(std::move(address)),
        patience_(patience),
        connection_(Connection::Share(patience, Connection::Use::kOperations)),
        context_(connection_, address_) {}

  std::string Kind() const override { return "rados"; }
  std::unique_ptr<Queue> OpenQueue() override {
    return std::make_unique<RadosQueue>(Context(connection_, address_), hasPages_);
  }
  std::uint64_t NewGeneration() override { return RandomNumber(); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    struct Found {
      std::string name;
      std::uint64_t size = 0;
      std::time_t modified = 0;
    };
    std::call_once(hasLister_,
                   [&] { lister_.emplace(Connection::Share(patience_, Connection::Use::kListing), address_); });
    void* handle = nullptr;
    context_.Expect(Rados().nobjects_list_open(lister_->Io(), &handle), "list", folder, false);
    const Handle listing(handle, Rados().nobjects_list_close);
    std::vector<ListedBlob> blobs;
    Flight flight = context_.NewFlight();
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
    Handle listing(nullptr, Rados().getxattrs_end);
    int status = 0;
    Flight flight = context_.NewFlight();
    const auto build = [&](void* op) {
      Rados().read_op_getxattrs(op, &handle, nullptr);
      listing.reset(handle);
    };
    flight.Read(context_.FolderObject(folder), 0, build, [&](int result) { status = result; });
    flight.LandAll();
    if (!context_.Expect(status, "list", folder, true)) return {};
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
    Flight flight = context_.NewFlight();
    for (const std::string& name : names) {
      flight.Write(name.ends_with('/') ? context_.FolderObject(name) : context_.Prefix() + name, 0,
                   Rados().write_op_remove, [&](int status) { context_.Expect(status, "remove", name, true); });
    }
    flight.LandAll();
  }

 private:
  std::string address_;
  Patience patience_;
  std::shared_ptr<Connection> connection_;
  Context context_;
  std::once_flag hasLister_;
  std::optional<Context> lister_;
  /// Whether a dataset is under way. Only then is there something to lose, and a full pool worth waiting for.
  std::atomic<bool> hasPages_ = false;
};

std::unique_ptr<Store> OpenRadosStore(const std::string& address, const StoreSettings& settings) {
  return std::make_unique<RadosStore>(address, settings.patience);
}

}  // namespace

StoreKind RadosKind() {
  return {.scheme = "rados", .title = "RADOS", .form = "rados://POOL/NAME", .open = OpenRadosStore, .load = [] {
            Librados::Get();
          }};
}

}  // namespace sheaf

#include "sheaf/objstore/daos/container.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <thread>

namespace sheaf::daos {
namespace {

std::string Place(const std::string& pool, const std::string& name) {
  return "DAOS pool '" + pool + "', container '" + name + "'";
}

/// DAOS answers a name that is neither a label nor a UUID as it does any wrong argument.
void RefuseBadLabel(int status, const std::string& label, const char* owner) {
  if (status != -DER_INVAL || daos_label_is_valid(label.c_str())) return;
  throw UsageError("'" + label + "' is not a " + owner +
                   "'s label or UUID in DAOS; a label has up to 127 letters, digits and the signs . : - _");
}

/// Throws Error if `work`, which must own all that it uses, takes too long. Its thread then goes on alone.
template <typename Work>
auto RunOrLeave(Silence silence, Work work) {
  std::packaged_task task(std::move(work));
  auto future = task.get_future();
  std::thread(std::move(task)).detach();
  return silence.Await(std::move(future), &Silence::ThrowIfTooLong);
}

}  // namespace

d_iov_t ToIov(ByteView bytes) {
  return {.iov_buf = const_cast<char*>(bytes.data()), .iov_buf_len = bytes.size(), .iov_len = bytes.size()};
}

d_iov_t KeyIov(const Key& key) {
  if (const auto* text = std::get_if<std::string>(&key)) return ToIov(*text);
  return ToIov({reinterpret_cast<const char*>(&std::get<std::uint64_t>(key)), sizeof(std::uint64_t)});
}

std::shared_ptr<const Container> Container::Open(const std::string& pool, const std::string& name,
                                                 const Patience& patience) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const Container>> opened;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<const Container>& known = opened[pool + "/" + name];
  std::shared_ptr<const Container> container = known.lock();
  if (container) return container;

  const auto close = [patience = Patience::Of(patience)](const Container* unused) {
    try {
      RunOrLeave(unused->StartWaiting(patience), [unused] { delete unused; });
    } catch (const std::exception& error) {
      PrintWarning("a connection stays open: " + Describe(error));
    }
  };
  const auto connect = [pool, name] { return std::make_unique<Container>(pool, name); };
  known = container = {RunOrLeave({Place(pool, name), patience}, connect).release(), close};
  return container;
}

Container::Container(const std::string& pool, const std::string& name)
    : place_(Place(pool, name)), names_(pool + " " + name) {
  try {
    Connect(pool, name);
  } catch (...) {
    Close();
    throw;
  }
}

void Container::Connect(const std::string& pool, const std::string& name) {
  // Otherwise libdaos logs to standard output, also the errors that are expected here.
  setenv("D_LOG_FILE", "/dev/null", 0);
  if (const int status = daos_init(); status != 0) {
    throw Error(Explain(status, "daos_init") + "; check that daos_agent runs on this node");
  }
  isStarted_ = true;

  // Writing to a pool means creating and destroying containers. What one may do inside is up to each container.
  int status = daos_pool_connect(pool.c_str(), nullptr, DAOS_PC_RO, &pool_, nullptr, nullptr);
  RefuseBadLabel(status, pool, "pool");
  if (status == -DER_NONEXIST) throw Error(Locate("there is no such pool; see: daos pool list"));
  if (status == -DER_NO_PERM) throw Error(Locate("the pool's access list does not let you connect (DER_NO_PERM)"));
  Check(status, "daos_pool_connect");

  status = daos_cont_open(pool_, name.c_str(), DAOS_COO_RW, &container_, nullptr, nullptr);
  if (status == -DER_NO_PERM) {
    isWritable_ = false;
    status = daos_cont_open(pool_, name.c_str(), DAOS_COO_RO, &container_, nullptr, nullptr);
  }
  RefuseBadLabel(status, name, "container");
  if (status == -DER_NONEXIST) {
    throw Error(Locate("there is no such container; make it with: daos container create " + names_));
  }
  Check(status, "daos_cont_open");
}

// An update is durable once it completes, so a failure here loses nothing.
void Container::Close() {
  if (daos_handle_is_valid(container_)) daos_cont_close(container_, nullptr);
  if (daos_handle_is_valid(pool_)) daos_pool_disconnect(pool_, nullptr);
  if (isStarted_) daos_fini();
  container_ = pool_ = {};
  isStarted_ = false;
}

std::string Container::Explain(int status, const std::string& call) const {
  // Opening for writing succeeds for all who may change anything, such as an owner who may only change the access list.
  if (status == -DER_NO_PERM) {
    return Locate("its access list does not allow " + call + " (DER_NO_PERM); see: daos container get-acl " + names_);
  }
  return Locate(call + " failed: " + d_errdesc(status) + " (" + d_errstr(status) + ")");
}

void Container::Check(int status, const char* call) const {
  if (status != 0) throw Error(Explain(status, call));
}

int Container::Await(const Patience& patience, const std::function<int()>& call) const {
  return StartWaiting(patience).Await(std::async(std::launch::async, call), &Silence::ExitIfTooLong);
}

Object::Object(const Container& container, daos_obj_id_t id) : container_(&container), id_(id) {
  const unsigned mode = container.IsWritable() ? DAOS_OO_RW : DAOS_OO_RO;
  container.Check(daos_obj_open(container.Handle(), id, mode, &handle_, nullptr), "daos_obj_open");
}

std::vector<std::string> Object::Keys(const Patience& patience, const std::optional<Key>& dkey,
                                      const std::string& prefix) const {
  constexpr std::uint32_t kKeysPerCall = 512;
  std::vector<daos_key_desc_t> descriptions(kKeysPerCall);
  Bytes buffer(64 * kKeysPerCall, '\0');
  daos_key_t parent = dkey ? KeyIov(*dkey) : daos_key_t{};
  std::vector<std::string> keys;

  // Only the anchor tells the end: a call may return no key although more follow.
  for (daos_anchor_t anchor{}; !daos_anchor_is_eof(&anchor);) {
    std::uint32_t count = kKeysPerCall;
    d_iov_t iov = ToIov(buffer);
    iov.iov_len = 0;
    d_sg_list_t list{.sg_nr = 1, .sg_nr_out = 0, .sg_iovs = &iov};
    const int status = container_->Await(patience, [&] {
      return dkey ? daos_obj_list_akey(handle_, DAOS_TX_NONE, &parent, &count, descriptions.data(), &list, &anchor,
                                       nullptr)
                  : daos_obj_list_dkey(handle_, DAOS_TX_NONE, &count, descriptions.data(), &list, &anchor, nullptr);
    });
    if (status == -DER_KEY2BIG && descriptions[0].kd_key_len > buffer.size() / 2) {
      buffer.resize(2 * descriptions[0].kd_key_len);
      continue;
    }
    container_->Check(status, dkey ? "daos_obj_list_akey" : "daos_obj_list_dkey");

    Decoder packed(buffer);
    for (const daos_key_desc_t& description : std::span(descriptions).first(count)) {
      const ByteView key = packed.Raw(description.kd_key_len);
      if (key.starts_with(prefix)) keys.emplace_back(key);
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

}  // namespace sheaf::daos

// The stand-in's entry points, with their handles and events.
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <functional>
#include <mutex>
#include <random>
#include <span>
#include <thread>
#include <utility>

#include "stand_in_faults.hpp"

namespace stand_in {
namespace {

namespace fs = std::filesystem;

enum class Sort : std::uint8_t { kPool, kContainer, kObject, kQueue };

/// What a handle refers to.
struct Opened {
  Sort sort = Sort::kPool;
  std::uint64_t parent = 0;
  fs::path folder;
  bool isWritable = false;
  daos_obj_id_t id{};
};

struct Event {
  std::uint64_t queue = 0;
  std::uint64_t object = 0;   ///< Of the call in flight.
  std::function<int()> work;  ///< Set while it is in flight.
};

struct State {
  std::mutex mutex;  ///< Held during each call.
  int starts = 0;
  std::uint64_t lastCookie = 0;
  std::map<std::uint64_t, Opened> handles;
  std::map<daos_event_t*, Event> events;
  std::minstd_rand random;
};

// Never destroyed, because a caller's static objects may close their handles later.
State& state = *new State;

using Body = std::function<void(Call&)>;

Refusal Try(Call& call, const Body& body) {
  try {
    body(call);
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const fs::filesystem_error&) {
    return {DER_IO};
  }
  return {};
}

int Perform(Call call, const Body& body) {
  return Log(call, Try(call, [&](Call&) {
               Require(state.starts > 0 || std::string_view(call.name) == "daos_init", DER_UNINIT,
                       "daos_init is first");
               InjectFault(call, false);
               body(call);
             }));
}

/// Ends a blocking call, unless it gets no answer.
int Answer(int status, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  while (status == -kSilence) pause();
  return status;
}

int Blocking(const char* name, const Body& body) {
  std::unique_lock lock(state.mutex);
  return Answer(Perform({name}, body), lock);
}

Opened& Find(daos_handle_t handle, Sort sort) {
  const auto found = state.handles.find(handle.cookie);
  Require(found != state.handles.end() && found->second.sort == sort, DER_NO_HDL, "a handle is open while it is used");
  return found->second;
}

daos_handle_t Open(Opened opened) {
  state.handles[++state.lastCookie] = std::move(opened);
  return {state.lastCookie};
}

int Close(const char* name, daos_handle_t handle, Sort sort) {
  return Blocking(name, [&](Call&) {
    Find(handle, sort);
    for (const auto& [cookie, opened] : state.handles) {
      Require(opened.parent != handle.cookie, DER_BUSY, "what was opened in a pool or container is closed before it");
    }
    for (const auto& [address, event] : state.events) {
      Require(event.queue != handle.cookie, DER_BUSY, "a queue outlives its events");
      Require(!event.work || event.object != handle.cookie, DER_BUSY, "an object stays open during its calls");
    }
    state.handles.erase(handle.cookie);
  });
}

std::vector<daos_event_t*> InFlight(std::uint64_t queue) {
  std::vector<daos_event_t*> running;
  for (const auto& [address, event] : state.events) {
    if (event.queue == queue && event.work) running.push_back(address);
  }
  return running;
}

enum class Effect : std::uint8_t { kReads, kWrites };
using ObjectBody = std::function<void(Call&, const StoredObject&)>;

/// A call on an object. With an event, it takes effect only in some later daos_eq_poll.
int OnObject(const char* name, daos_handle_t handle, Effect effect, const daos_key_t* dkey, daos_event_t* event,
             const ObjectBody& body) {
  std::unique_lock lock(state.mutex);
  Call call{name};
  std::function<int()> work;
  const Refusal outcome = Try(call, [&](Call&) {
    const Opened& opened = Find(handle, Sort::kObject);
    const StoredObject object(opened.folder, opened.id);
    call.dkey = object.Show(dkey);
    call.Note("object", object.Name());
    call.Note("type", daos_obj_id2type(opened.id));
    call.Note("copies", (opened.id.hi >> 48U) & 0xffU);
    call.Note("groups", (opened.id.hi >> 32U) & 0xffffU);
    InjectFault(call, true);
    if (event != nullptr) {
      Require(state.events.contains(event) && !state.events[event].work, DER_NO_PERM,
              "an event is initialised and idle when it is launched");
      call.Note("in_flight", InFlight(state.events[event].queue).size() + 1);
    }
    work = [call, object, body, isAllowed = opened.isWritable || effect == Effect::kReads] {
      return Perform(call, [&](Call& performed) {
        Require(isAllowed, DER_NO_PERM);
        body(performed, object);
      });
    };
  });
  if (outcome.error != 0) return Log(call, outcome);
  if (event == nullptr) return Answer(work(), lock);
  state.events[event].object = handle.cookie;
  state.events[event].work = work;
  return 0;
}

void NoteTransfer(Call& call, const Transfer& transfer) {
  std::uint64_t pieces = 0;
  std::uint64_t bytes = 0;
  for (const d_sg_list_t& list : std::span(transfer.lists, transfer.lists != nullptr ? transfer.count : 0)) {
    pieces += list.sg_nr;
    for (const d_iov_t& piece : std::span(list.sg_iovs, list.sg_nr)) bytes += piece.iov_buf_len;
  }
  call.Note("iods", transfer.count);
  call.Note("iovs", pieces);
  call.Note("bytes", bytes);
}

/// Like a first shard without keys, the first call returns none. The others return a few, in no useful order.
void List(const std::map<std::uint64_t, std::string>& keys, std::uint32_t& count, daos_key_desc_t* sizes,
          d_sg_list_t& list, daos_anchor_t& anchor) {
  Require(count > 0 && list.sg_nr == 1 && !anchor.standInHasEnded, DER_INVAL, "a listing has room and has not ended");
  const std::uint32_t most = std::min(std::exchange(count, 0), 37U);
  if (!std::exchange(anchor.standInHasStarted, true)) return;
  d_iov_t& buffer = *list.sg_iovs;
  buffer.iov_len = 0;
  auto next = keys.lower_bound(anchor.standInNext);
  for (; next != keys.end() && count < most; ++next, ++count) {
    const std::string& key = next->second;
    sizes[count].kd_key_len = key.size();
    if (key.size() > buffer.iov_buf_len - buffer.iov_len) {
      Require(count > 0, DER_KEY2BIG);
      break;
    }
    buffer.iov_len += key.copy(static_cast<char*>(buffer.iov_buf) + buffer.iov_len, key.size());
  }
  anchor.standInHasEnded = next == keys.end();
  if (next != keys.end()) anchor.standInNext = next->first;
}

/// In a class's id, the number of groups that means as many as the pool has room for.
constexpr std::uint64_t kAllGroups = 0xffff;

}  // namespace
}  // namespace stand_in

using namespace stand_in;

const char* d_errstr(int status) { return TextOf(status).name; }
const char* d_errdesc(int status) { return TextOf(status).meaning; }

int daos_init() {
  return Blocking("daos_init", [](Call&) {
    Require(!Variable("SHEAF_DAOS_STAND_IN_DIR").empty(), DER_UNREACH);
    ++state.starts;
    if (Variable("D_LOG_FILE").empty()) std::puts("DAOS logs here, also when all is well");
  });
}

int daos_fini() {
  return Blocking("daos_fini", [](Call&) {
    Require(state.starts > 1 || state.handles.empty(), DER_BUSY, "everything is closed before the last daos_fini");
    --state.starts;
  });
}

int daos_eq_create(daos_handle_t* queue) {
  return Blocking("daos_eq_create", [&](Call&) { *queue = Open({Sort::kQueue}); });
}

int daos_eq_destroy(daos_handle_t queue, int /*flags*/) { return Close("daos_eq_destroy", queue, Sort::kQueue); }

int daos_eq_poll(daos_handle_t queue, int onlyIfRunning, std::int64_t microseconds, unsigned room,
                 daos_event_t** done) {
  int count = 0;
  bool isIdle = false;
  const int status = Blocking("daos_eq_poll", [&](Call&) {
    Find(queue, Sort::kQueue);
    std::vector<daos_event_t*> running = InFlight(queue.cookie);
    Require(room > 0 && done != nullptr, DER_INVAL, "a poll has room for an event");
    Require(!running.empty() || onlyIfRunning != 0, DER_INVAL, "a poll does not wait for nothing");
    std::ranges::shuffle(running, state.random);
    running.resize(std::min<std::size_t>(room, (running.size() + 2) / 3));
    for (daos_event_t* event : running) {
      event->ev_error = std::exchange(state.events[event].work, nullptr)();
      if (event->ev_error == -kSilence) {
        state.events[event].work = [] { return -kSilence; };
      } else {
        done[count++] = event;
      }
    }
    isIdle = count == 0 && !running.empty();
  });
  if (isIdle || status == -DER_TIMEDOUT) std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  // A poll that runs out of time has found no event, which is no error.
  return status == 0 || status == -DER_TIMEDOUT ? count : status;
}

int daos_event_init(daos_event_t* event, daos_handle_t queue, daos_event_t* parent) {
  return Blocking("daos_event_init", [&](Call&) {
    Find(queue, Sort::kQueue);
    Require(parent == nullptr && !state.events.contains(event), DER_INVAL, "an event is new and has no parent");
    state.events[event].queue = queue.cookie;
    event->ev_error = 0;
  });
}

int daos_event_fini(daos_event_t* event) {
  return Blocking("daos_event_fini", [&](Call&) {
    Require(state.events.contains(event), DER_INVAL, "an event is initialised before it is finalised");
    Require(!state.events[event].work, DER_BUSY, "an event is polled out before it is finalised");
    state.events.erase(event);
    event->ev_error = -DER_UNINIT;  // Its error must have been read by now.
  });
}

bool daos_label_is_valid(const char* label) {
  const std::string_view text = label;
  const auto isAllowed = [](unsigned char sign) {
    return std::isalnum(sign) != 0 || std::strchr(".:-_", sign) != nullptr;
  };
  return !text.empty() && text.size() <= 127 && std::ranges::all_of(text, isAllowed);
}

int daos_pool_connect(const char* label, std::nullptr_t /*system*/, unsigned mode, daos_handle_t* pool,
                      std::nullptr_t /*info*/, std::nullptr_t /*event*/) {
  return Blocking("daos_pool_connect", [&](Call&) {
    Require(*label != '\0' && mode == DAOS_PC_RO, DER_INVAL, "a pool has a label, and sheaf makes no containers");
    Require(daos_label_is_valid(label), DER_INVAL);
    const fs::path folder = fs::path(Variable("SHEAF_DAOS_STAND_IN_DIR")) / label;
    Require(fs::is_directory(folder), DER_NONEXIST);
    *pool = Open({.sort = Sort::kPool, .folder = folder});
  });
}

int daos_pool_disconnect(daos_handle_t pool, std::nullptr_t /*event*/) {
  return Close("daos_pool_disconnect", pool, Sort::kPool);
}

int daos_cont_open(daos_handle_t pool, const char* label, unsigned mode, daos_handle_t* container,
                   std::nullptr_t /*info*/, std::nullptr_t /*event*/) {
  return Blocking("daos_cont_open", [&](Call&) {
    Require(*label != '\0' && (mode == DAOS_COO_RO || mode == DAOS_COO_RW), DER_INVAL, "one label and one mode");
    Require(daos_label_is_valid(label), DER_INVAL);
    const fs::path folder = Find(pool, Sort::kPool).folder / label;
    Require(fs::is_directory(folder), DER_NONEXIST);
    Require(mode == DAOS_COO_RO || !fs::exists(folder / "read-only"), DER_NO_PERM);
    const bool mayWrite = mode == DAOS_COO_RW && !fs::exists(folder / "read-only-for-owner");
    *container = Open({Sort::kContainer, pool.cookie, folder, mayWrite});
  });
}

int daos_cont_close(daos_handle_t container, std::nullptr_t /*event*/) {
  return Close("daos_cont_close", container, Sort::kContainer);
}

int daos_cont_alloc_oids(daos_handle_t container, std::uint64_t count, std::uint64_t* first, std::nullptr_t /*event*/) {
  return Blocking("daos_cont_alloc_oids", [&](Call&) {
    Require(count > 0, DER_INVAL, "at least one number is allocated");
    *first = AllocateNumbers(Find(container, Sort::kContainer).folder, count);
  });
}

// It knows a few of the classes, and takes an erasure code for as many copies as it has cells.
int daos_oclass_name2id(const char* name) {
  const std::string text = name;
  for (const auto& [start, copies] : std::map<std::string, int>{
           {"S", 1}, {"RP_2G", 2}, {"RP_3G", 3}, {"RP_4G", 4}, {"EC_2P1G", 3}, {"EC_4P2G", 6}, {"EC_8P2G", 10}}) {
    if (text == start + "X") return (copies << 24) | static_cast<int>(kAllGroups);
    for (const int groups : {1, 2, 4, 8, 16, 32}) {
      if (text == start + std::to_string(groups)) return (copies << 24) | groups;
    }
  }
  return OC_UNKNOWN;
}

int daos_obj_generate_oid(daos_handle_t container, daos_obj_id_t* id, daos_otype_t type, daos_oclass_id_t objectClass,
                          daos_oclass_hints_t hints, std::uint32_t /*reserved*/) {
  return Blocking("daos_obj_generate_oid", [&](Call&) {
    Require((id->hi >> 32U) == 0, DER_INVAL, "the caller owns 96 bits of an object id");
    const fs::path& folder = Find(container, Sort::kContainer).folder;
    const std::uint64_t targets = ReadNumber(folder.parent_path() / "targets", 8);
    std::uint64_t copies = objectClass >> 24U;
    std::uint64_t groups = objectClass & kAllGroups;
    if (objectClass == OC_UNKNOWN) {
      copies = ReadNumber(folder / "rd_fac", 0) + 1;
      groups = hints == DAOS_OCH_SHD_MAX ? kAllGroups : 1;
    }
    if (groups == kAllGroups) groups = targets / copies;
    Require(copies <= targets / 2 && groups * copies <= targets, DER_INVAL);
    id->hi |= (std::uint64_t{type} << 56U) | (copies << 48U) | (groups << 32U);
  });
}

int daos_obj_open(daos_handle_t container, daos_obj_id_t id, unsigned mode, daos_handle_t* object,
                  std::nullptr_t /*event*/) {
  return Blocking("daos_obj_open", [&](Call&) {
    const Opened& parent = Find(container, Sort::kContainer);
    const std::uint64_t copies = (id.hi >> 48U) & 0xffU;
    Require(copies > 0 && ((id.hi >> 32U) & kAllGroups) > 0, DER_INVAL, "daos_obj_generate_oid makes an id's class");
    Require(copies > ReadNumber(parent.folder / "rd_fac", 0), DER_INVAL);
    Require(copies * ((id.hi >> 32U) & kAllGroups) <= ReadNumber(parent.folder.parent_path() / "targets", 8),
            DER_INVAL);
    *object = Open({Sort::kObject, container.cookie, parent.folder, parent.isWritable && mode == DAOS_OO_RW, id});
  });
}

int daos_obj_close(daos_handle_t object, std::nullptr_t /*event*/) {
  return Close("daos_obj_close", object, Sort::kObject);
}

int daos_obj_update(daos_handle_t object, daos_handle_t /*transaction*/, std::uint64_t flags, daos_key_t* dkey,
                    unsigned count, daos_iod_t* descriptors, d_sg_list_t* lists, daos_event_t* event) {
  const Transfer transfer{dkey, count, descriptors, lists};
  return OnObject("daos_obj_update", object, Effect::kWrites, dkey, event, [=](Call& call, const StoredObject& stored) {
    NoteTransfer(call, transfer);
    stored.Update(transfer, flags == DAOS_COND_DKEY_INSERT);
  });
}

int daos_obj_fetch(daos_handle_t object, daos_handle_t /*transaction*/, std::uint64_t /*flags*/, daos_key_t* dkey,
                   unsigned count, daos_iod_t* descriptors, d_sg_list_t* lists, std::nullptr_t /*maps*/,
                   daos_event_t* event) {
  const Transfer transfer{dkey, count, descriptors, lists};
  return OnObject("daos_obj_fetch", object, Effect::kReads, dkey, event, [=](Call& call, const StoredObject& stored) {
    NoteTransfer(call, transfer);
    stored.Fetch(transfer);
  });
}

int daos_obj_punch(daos_handle_t object, daos_handle_t /*transaction*/, std::uint64_t /*flags*/, daos_event_t* event) {
  return OnObject("daos_obj_punch", object, Effect::kWrites, nullptr, event,
                  [](Call&, const StoredObject& stored) { stored.Punch(); });
}

int daos_obj_punch_dkeys(daos_handle_t object, daos_handle_t /*transaction*/, std::uint64_t /*flags*/, unsigned count,
                         daos_key_t* dkeys, daos_event_t* event) {
  return OnObject("daos_obj_punch_dkeys", object, Effect::kWrites, dkeys, event,
                  [=](Call&, const StoredObject& stored) {
                    Require(count == 1, DER_INVAL, "a punch takes one dkey");
                    stored.PunchDkey(dkeys);
                  });
}

int daos_obj_punch_akeys(daos_handle_t object, daos_handle_t /*transaction*/, std::uint64_t /*flags*/, daos_key_t* dkey,
                         unsigned count, daos_key_t* akeys, daos_event_t* event) {
  return OnObject("daos_obj_punch_akeys", object, Effect::kWrites, dkey, event, [=](Call&, const StoredObject& stored) {
    for (const daos_key_t& akey : std::span(akeys, count)) stored.PunchAkey(dkey, &akey);
  });
}

int daos_obj_list_dkey(daos_handle_t object, daos_handle_t /*transaction*/, std::uint32_t* count,
                       daos_key_desc_t* sizes, d_sg_list_t* list, daos_anchor_t* anchor, std::nullptr_t /*event*/) {
  return OnObject(
      "daos_obj_list_dkey", object, Effect::kReads, nullptr, nullptr,
      [&](Call&, const StoredObject& stored) { List(stored.Keys(nullptr), *count, sizes, *list, *anchor); });
}

int daos_obj_list_akey(daos_handle_t object, daos_handle_t /*transaction*/, daos_key_t* dkey, std::uint32_t* count,
                       daos_key_desc_t* sizes, d_sg_list_t* list, daos_anchor_t* anchor, std::nullptr_t /*event*/) {
  return OnObject("daos_obj_list_akey", object, Effect::kReads, dkey, nullptr,
                  [&](Call&, const StoredObject& stored) { List(stored.Keys(dkey), *count, sizes, *list, *anchor); });
}

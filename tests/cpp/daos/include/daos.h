// The part of libdaos's interface that sheaf uses, for the stand-in. It has DAOS's names, but is not binary compatible.
#pragma once

#include <cstddef>
#include <cstdint>

/// Whatever is compiled against this header can tell.
#define SHEAF_DAOS_STAND_IN 1

extern "C" {

// Calls return 0, or one of these negated.
enum {
  DER_NO_PERM = 1001,
  DER_NO_HDL = 1002,
  DER_INVAL = 1003,
  DER_EXIST = 1004,
  DER_NONEXIST = 1005,
  DER_UNREACH = 1006,
  DER_NOSPACE = 1007,
  DER_TIMEDOUT = 1011,
  DER_BUSY = 1012,
  DER_UNINIT = 1015,
  DER_IO = 2001,
  DER_KEY2BIG = 2012,
  DER_REC2BIG = 2013,
};
const char* d_errstr(int status);
const char* d_errdesc(int status);

int daos_init();
int daos_fini();

struct daos_handle_t {
  std::uint64_t cookie;
};
constexpr daos_handle_t DAOS_TX_NONE{};
inline bool daos_handle_is_valid(daos_handle_t handle) { return handle.cookie != 0; }

// Events.
struct daos_event_t {
  int ev_error;
};
int daos_eq_create(daos_handle_t* queue);
int daos_eq_destroy(daos_handle_t queue, int flags);
int daos_eq_poll(daos_handle_t queue, int onlyIfRunning, std::int64_t microseconds, unsigned room, daos_event_t** done);
int daos_event_init(daos_event_t* event, daos_handle_t queue, daos_event_t* parent);
int daos_event_fini(daos_event_t* event);

// Pools and containers. The stand-in has these calls in blocking form only.
bool daos_label_is_valid(const char* label);
constexpr unsigned DAOS_PC_RO = 1;
constexpr unsigned DAOS_COO_RO = 1;
constexpr unsigned DAOS_COO_RW = 2;
int daos_pool_connect(const char* label, std::nullptr_t system, unsigned mode, daos_handle_t* pool, std::nullptr_t info,
                      std::nullptr_t event);
int daos_pool_disconnect(daos_handle_t pool, std::nullptr_t event);
int daos_cont_open(daos_handle_t pool, const char* label, unsigned mode, daos_handle_t* container, std::nullptr_t info,
                   std::nullptr_t event);
int daos_cont_close(daos_handle_t container, std::nullptr_t event);
int daos_cont_alloc_oids(daos_handle_t container, std::uint64_t count, std::uint64_t* first, std::nullptr_t event);

// Object ids. From the top, `hi` has 8 bits of type, 8 of redundancy, 16 for the number of groups, and 32 of the
// user's.
struct daos_obj_id_t {
  std::uint64_t lo;
  std::uint64_t hi;
};
constexpr unsigned OID_FMT_META_SHIFT = 32;
constexpr std::uint64_t OID_FMT_META_MASK = std::uint64_t{0xffff} << OID_FMT_META_SHIFT;
enum daos_otype_t : unsigned { DAOS_OT_MULTI_HASHED = 0, DAOS_OT_MULTI_UINT64 = 4 };
inline daos_otype_t daos_obj_id2type(daos_obj_id_t id) { return static_cast<daos_otype_t>(id.hi >> 56U); }

using daos_oclass_id_t = std::uint32_t;
using daos_oclass_hints_t = std::uint16_t;
enum { OC_UNKNOWN = 0 };
enum { DAOS_OCH_SHD_MAX = 512 };
int daos_oclass_name2id(const char* name);
int daos_obj_generate_oid(daos_handle_t container, daos_obj_id_t* id, daos_otype_t type, daos_oclass_id_t objectClass,
                          daos_oclass_hints_t hints, std::uint32_t reserved);

enum { DAOS_OO_RO = 2, DAOS_OO_RW = 4 };
int daos_obj_open(daos_handle_t container, daos_obj_id_t id, unsigned mode, daos_handle_t* object,
                  std::nullptr_t event);
int daos_obj_close(daos_handle_t object, std::nullptr_t event);

// Memory, and the values that it is moved to or from.
struct d_iov_t {
  void* iov_buf;
  std::size_t iov_buf_len;
  std::size_t iov_len;
};
using daos_key_t = d_iov_t;
struct d_sg_list_t {
  std::uint32_t sg_nr;
  std::uint32_t sg_nr_out;
  d_iov_t* sg_iovs;
};
struct daos_recx_t {
  std::uint64_t rx_idx;
  std::uint64_t rx_nr;
};
enum daos_iod_type_t { DAOS_IOD_SINGLE = 1, DAOS_IOD_ARRAY = 2 };
struct daos_iod_t {
  daos_key_t iod_name;
  daos_iod_type_t iod_type;
  std::uint64_t iod_size;
  std::uint64_t iod_flags;
  std::uint32_t iod_nr;
  daos_recx_t* iod_recxs;
};

enum { DAOS_COND_DKEY_INSERT = 2 };
int daos_obj_update(daos_handle_t object, daos_handle_t transaction, std::uint64_t flags, daos_key_t* dkey,
                    unsigned count, daos_iod_t* descriptors, d_sg_list_t* lists, daos_event_t* event);
int daos_obj_fetch(daos_handle_t object, daos_handle_t transaction, std::uint64_t flags, daos_key_t* dkey,
                   unsigned count, daos_iod_t* descriptors, d_sg_list_t* lists, std::nullptr_t maps,
                   daos_event_t* event);
int daos_obj_punch(daos_handle_t object, daos_handle_t transaction, std::uint64_t flags, daos_event_t* event);
int daos_obj_punch_dkeys(daos_handle_t object, daos_handle_t transaction, std::uint64_t flags, unsigned count,
                         daos_key_t* dkeys, daos_event_t* event);
int daos_obj_punch_akeys(daos_handle_t object, daos_handle_t transaction, std::uint64_t flags, daos_key_t* dkey,
                         unsigned count, daos_key_t* akeys, daos_event_t* event);

// Listing.
struct daos_key_desc_t {
  std::uint64_t kd_key_len;
};
struct daos_anchor_t {
  std::uint64_t standInNext;
  bool standInHasStarted;
  bool standInHasEnded;
};
inline bool daos_anchor_is_eof(daos_anchor_t* anchor) { return anchor->standInHasEnded; }
int daos_obj_list_dkey(daos_handle_t object, daos_handle_t transaction, std::uint32_t* count, daos_key_desc_t* sizes,
                       d_sg_list_t* list, daos_anchor_t* anchor, std::nullptr_t event);
int daos_obj_list_akey(daos_handle_t object, daos_handle_t transaction, daos_key_t* dkey, std::uint32_t* count,
                       daos_key_desc_t* sizes, d_sg_list_t* list, daos_anchor_t* anchor, std::nullptr_t event);

}  // extern "C"

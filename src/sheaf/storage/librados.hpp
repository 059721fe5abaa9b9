#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>

namespace sheaf {

/// The calls of Ceph's C library that sheaf makes, under their names without "rados_". The library is loaded when a
/// URL asks for it, so the system's own is used and none is needed to build. Handles are opaque, and errors are
/// negative errno values.
struct Librados {
  /// Throws if the library or a call is missing.
  static const Librados& Get();

  /// LIBRADOS_OPERATION_FULL_TRY
  static constexpr int kFullTry = 64;

  // NOLINTBEGIN(readability-identifier-naming)
  int (*create)(void** cluster, const char* id);
  int (*conf_read_file)(void* cluster, const char* path);
  int (*conf_parse_env)(void* cluster, const char* variable);
  int (*conf_set)(void* cluster, const char* option, const char* value);
  int (*conf_get)(void* cluster, const char* option, char* value, std::size_t size);
  int (*connect)(void* cluster);
  int (*cluster_fsid)(void* cluster, char* id, std::size_t size);
  void (*shutdown)(void* cluster);
  int (*ioctx_create)(void* cluster, const char* pool, void** io);
  void (*ioctx_destroy)(void* io);
  void (*ioctx_set_namespace)(void* io, const char* space);
  int (*ioctx_pool_requires_alignment2)(void* io, int* isRequired);
  int (*ioctx_pool_required_alignment2)(void* io, std::uint64_t* alignment);

  void* (*create_write_op)();
  void (*release_write_op)(void* op);
  void (*write_op_write_full)(void* op, const char* bytes, std::size_t size);
  void (*write_op_write)(void* op, const char* bytes, std::size_t size, std::uint64_t offset);
  void (*write_op_setxattr)(void* op, const char* name, const char* value, std::size_t size);
  void (*write_op_remove)(void* op);
  int (*aio_write_op_operate)(void* op, void* io, void* completion, const char* object, std::time_t* time, int flags);

  void* (*create_read_op)();
  void (*release_read_op)(void* op);
  void (*read_op_read)(void* op, std::uint64_t offset, std::size_t size, char* to, std::size_t* read, int* status);
  void (*read_op_stat)(void* op, std::uint64_t* size, std::time_t* modified, int* status);
  void (*read_op_getxattrs)(void* op, void** listing, int* status);
  int (*aio_read_op_operate)(void* op, void* io, void* completion, const char* object, int flags);

  int (*aio_create_completion2)(void* argument, void (*callback)(void*, void*), void** completion);
  int (*aio_wait_for_complete_and_cb)(void* completion);
  int (*aio_get_return_value)(void* completion);
  int (*aio_cancel)(void* io, void* completion);
  void (*aio_release)(void* completion);

  int (*nobjects_list_open)(void* io, void** listing);
  int (*nobjects_list_next)(void* listing, const char** name, const char** key, const char** space);
  void (*nobjects_list_close)(void* listing);
  int (*getxattrs_next)(void* listing, const char** name, const char** value, std::size_t* size);
  void (*getxattrs_end)(void* listing);
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace sheaf

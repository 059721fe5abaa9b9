#include "sheaf/storage/librados.hpp"

#include <dlfcn.h>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

Librados Load() {
  void* library = dlopen("librados.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw Error(Format("RADOS needs Ceph's client library ({}); install it (Debian: librados2)", dlerror()));
  }
  const auto find = [&]<typename Call>(Call*& call, const char* name) {
    call = reinterpret_cast<Call*>(dlsym(library, Format("rados_{}", name).c_str()));
    if (call == nullptr) throw Error(Format("librados lacks rados_{}; Ceph 15 or later is needed", name));
  };
  Librados calls{};
  find(calls.create, "create");
  find(calls.conf_read_file, "conf_read_file");
  find(calls.conf_parse_env, "conf_parse_env");
  find(calls.conf_set, "conf_set");
  find(calls.conf_get, "conf_get");
  find(calls.connect, "connect");
  find(calls.cluster_fsid, "cluster_fsid");
  find(calls.shutdown, "shutdown");
  find(calls.ioctx_create, "ioctx_create");
  find(calls.ioctx_destroy, "ioctx_destroy");
  find(calls.ioctx_set_namespace, "ioctx_set_namespace");
  find(calls.ioctx_pool_requires_alignment2, "ioctx_pool_requires_alignment2");
  find(calls.ioctx_pool_required_alignment2, "ioctx_pool_required_alignment2");
  find(calls.create_write_op, "create_write_op");
  find(calls.release_write_op, "release_write_op");
  find(calls.write_op_write_full, "write_op_write_full");
  find(calls.write_op_write, "write_op_write");
  find(calls.write_op_setxattr, "write_op_setxattr");
  find(calls.write_op_remove, "write_op_remove");
  find(calls.aio_write_op_operate, "aio_write_op_operate");
  find(calls.create_read_op, "create_read_op");
  find(calls.release_read_op, "release_read_op");
  find(calls.read_op_read, "read_op_read");
  find(calls.read_op_stat, "read_op_stat");
  find(calls.read_op_getxattrs, "read_op_getxattrs");
  find(calls.aio_read_op_operate, "aio_read_op_operate");
  find(calls.aio_create_completion2, "aio_create_completion2");
  find(calls.aio_wait_for_complete_and_cb, "aio_wait_for_complete_and_cb");
  find(calls.aio_get_return_value, "aio_get_return_value");
  find(calls.aio_cancel, "aio_cancel");
  find(calls.aio_release, "aio_release");
  find(calls.nobjects_list_open, "nobjects_list_open");
  find(calls.nobjects_list_next, "nobjects_list_next");
  find(calls.nobjects_list_close, "nobjects_list_close");
  find(calls.getxattrs_next, "getxattrs_next");
  find(calls.getxattrs_end, "getxattrs_end");
  return calls;
}

}  // namespace

const Librados& Librados::Get() {
  static const Librados calls = Load();
  return calls;
}

}  // namespace sheaf

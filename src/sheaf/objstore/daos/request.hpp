#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sheaf/objstore/daos/container.hpp"

namespace sheaf::daos {

/// One call on one object and distribution key. It owns the descriptors, which DAOS uses until the call completes.
class Request {
 public:
  enum class Kind : std::uint8_t {
    kFetch,
    kUpdate,
    kInsert,  ///< An update that fails with -DER_EXIST if the distribution key exists.
    kPunchObject,
    kPunchDkey,
    kPunchAkeys,
  };

  Request(Kind kind, std::shared_ptr<const Object> object, Key dkey = {});

  /// Adds an attribute key whose value is replaced and fetched whole. For a fetch, `bytes` is the room for it.
  Request& AddSingle(Key akey, Bytes bytes = {});
  /// Adds an attribute key that holds an array of bytes.
  Request& AddArray(Key akey);
  /// Moves these bytes to or from the last array, without a copy. Offsets ascend, and `memory` outlives the call.
  Request& AddExtent(std::uint64_t offset, ByteView memory);

  /// Makes the call, once. It blocks if there is no event.
  int Start(daos_event_t* event);
  const char* Call() const;
  std::size_t ValueCount() const { return values_.size(); }

  /// After a fetch: whether every attribute key had something.
  bool FoundAll() const;
  /// After a fetch: the single value that was added as number `index`.
  ByteView Single(std::size_t index) const;

  /// EventQueue calls this if the request succeeded.
  std::function<void(const Request&)> onSuccess;

 private:
  struct Value {
    Key akey;
    daos_iod_type_t type = DAOS_IOD_ARRAY;
    Bytes single;
    std::vector<daos_recx_t> extents;
    std::vector<d_iov_t> pieces;
  };

  void Describe();

  Kind kind_;
  std::shared_ptr<const Object> object_;
  Key dkey_;
  std::vector<Value> values_;

  // These point into the members above.
  daos_key_t dkeyIov_{};
  std::vector<daos_key_t> akeyIovs_;
  std::vector<daos_iod_t> descriptors_;
  std::vector<d_sg_list_t> lists_;
};

}  // namespace sheaf::daos

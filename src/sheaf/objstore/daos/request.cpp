#include "sheaf/objstore/daos/request.hpp"

#include <algorithm>
#include <utility>

namespace sheaf::daos {

Request::Request(Kind kind, std::shared_ptr<const Object> object, Key dkey)
    : kind_(kind), object_(std::move(object)), dkey_(std::move(dkey)) {}

Request& Request::AddSingle(Key akey, Bytes bytes) {
  values_.push_back({.akey = std::move(akey), .type = DAOS_IOD_SINGLE, .single = std::move(bytes)});
  return *this;
}

Request& Request::AddArray(Key akey) {
  values_.push_back({.akey = std::move(akey), .type = DAOS_IOD_ARRAY});
  return *this;
}

Request& Request::AddExtent(std::uint64_t offset, ByteView memory) {
  if (memory.empty()) return *this;
  Value& value = values_.back();
  if (value.extents.empty() || value.extents.back().rx_idx + value.extents.back().rx_nr != offset) {
    value.extents.push_back({.rx_idx = offset, .rx_nr = 0});
  }
  value.extents.back().rx_nr += memory.size();
  value.pieces.push_back(ToIov(memory));
  return *this;
}

void Request::Describe() {
  dkeyIov_ = KeyIov(dkey_);
  for (Value& value : values_) {
    const bool isSingle = value.type == DAOS_IOD_SINGLE;
    if (isSingle) value.pieces = {ToIov(value.single)};
    akeyIovs_.push_back(KeyIov(value.akey));
    descriptors_.push_back({.iod_name = akeyIovs_.back(),
                            .iod_type = value.type,
                            .iod_size = isSingle ? value.single.size() : 1,
                            .iod_flags = 0,
                            .iod_nr = isSingle ? 1 : static_cast<std::uint32_t>(value.extents.size()),
                            .iod_recxs = isSingle ? nullptr : value.extents.data()});
    lists_.push_back(
        {.sg_nr = static_cast<std::uint32_t>(value.pieces.size()), .sg_nr_out = 0, .sg_iovs = value.pieces.data()});
  }
}

int Request::Start(daos_event_t* event) {
  Describe();
  const daos_handle_t object = object_->Handle();
  const auto count = static_cast<unsigned>(values_.size());
  switch (kind_) {
    case Kind::kFetch:
      return daos_obj_fetch(object, DAOS_TX_NONE, 0, &dkeyIov_, count, descriptors_.data(), lists_.data(), nullptr,
                            event);
    case Kind::kUpdate:
    case Kind::kInsert:
      return daos_obj_update(object, DAOS_TX_NONE, kind_ == Kind::kInsert ? DAOS_COND_DKEY_INSERT : 0, &dkeyIov_, count,
                             descriptors_.data(), lists_.data(), event);
    case Kind::kPunchObject: return daos_obj_punch(object, DAOS_TX_NONE, 0, event);
    case Kind::kPunchDkey: return daos_obj_punch_dkeys(object, DAOS_TX_NONE, 0, 1, &dkeyIov_, event);
    case Kind::kPunchAkeys:
      return daos_obj_punch_akeys(object, DAOS_TX_NONE, 0, &dkeyIov_, count, akeyIovs_.data(), event);
  }
  return -DER_INVAL;
}

const char* Request::Call() const {
  switch (kind_) {
    case Kind::kFetch: return "daos_obj_fetch";
    case Kind::kUpdate:
    case Kind::kInsert: return "daos_obj_update";
    case Kind::kPunchObject: return "daos_obj_punch";
    case Kind::kPunchDkey: return "daos_obj_punch_dkeys";
    case Kind::kPunchAkeys: return "daos_obj_punch_akeys";
  }
  return "";
}

// A fetch of nothing succeeds, and says so by a record size of 0.
bool Request::FoundAll() const {
  return std::ranges::all_of(descriptors_, [](const daos_iod_t& descriptor) { return descriptor.iod_size != 0; });
}

ByteView Request::Single(std::size_t index) const {
  return ByteView(values_[index].single).substr(0, descriptors_[index].iod_size);
}

}  // namespace sheaf::daos

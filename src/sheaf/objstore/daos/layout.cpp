#include "sheaf/objstore/daos/layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace sheaf::daos {
namespace {

constexpr std::uint32_t kLayoutVersion = 1;
constexpr const char* kRecordKey = "layout";
/// "sheaf" in ASCII, then the number of a table, or 0 for the record of the layout.
constexpr std::uint64_t kFirstFixedId = 0x7368656166000000;

constexpr unsigned kObjectBits = 40;
constexpr std::uint64_t kObjectsPerWriter = std::uint64_t{1} << kObjectBits;
constexpr std::uint64_t kMostWriters = std::uint64_t{1} << (64 - kObjectBits);
/// The rest of an id's upper half belongs to DAOS.
constexpr unsigned kSerialBits = 32;

/// An id with the redundancy that the container asks for.
daos_obj_id_t MakeId(const Container& container, daos_otype_t type, daos_oclass_hints_t spread) {
  daos_obj_id_t id{.lo = kFirstFixedId, .hi = 0};
  container.Check(daos_obj_generate_oid(container.Handle(), &id, type, OC_UNKNOWN, spread, 0), "daos_obj_generate_oid");
  return id;
}

/// Only opening compares an id with the pool's size and the container's redundancy factor.
bool MayExist(const Container& container, daos_obj_id_t id) {
  daos_handle_t object{};
  const int status = daos_obj_open(container.Handle(), id, DAOS_OO_RO, &object, nullptr);
  if (status == -DER_INVAL) return false;
  container.Check(status, "daos_obj_open");
  daos_obj_close(object, nullptr);
  return true;
}

}  // namespace

bool IsGeneration(std::uint64_t number) { return daos_obj_id2type({.lo = 0, .hi = number}) == DAOS_OT_MULTI_UINT64; }

daos_obj_id_t PageObject(const Coordinates& at) {
  if (!IsGeneration(at.generation) || at.writer >= kMostWriters || at.object >= kObjectsPerWriter) {
    throw Error("no DAOS object has generation " + std::to_string(at.generation) + ", writer " +
                std::to_string(at.writer) + " and number " + std::to_string(at.object));
  }
  return {.lo = (std::uint64_t{at.writer} << kObjectBits) | at.object, .hi = at.generation};
}

Span MarkedBlock(std::uint64_t lowerHalf) {
  const std::uint64_t length = std::clamp<std::uint64_t>(std::bit_floor(lowerHalf % kObjectsPerWriter) / 4, 1, 256);
  return {.offset = lowerHalf / length * length, .length = length};
}

Layout::Layout(std::shared_ptr<const Container> container, const std::string& prefix, const StoreSettings& settings)
    : container_(std::move(container)),
      root_("/" + prefix),
      objectClass_(settings.objectClass),
      patience_(settings.patience) {
  if (!objectClass_.empty()) PageBits();
}

std::uint64_t Layout::PageBits() const {
  // Left to itself, DAOS would put all distribution keys of such an object, so all columns of a cluster, on one target.
  if (objectClass_.empty()) return MakeId(*container_, DAOS_OT_MULTI_UINT64, DAOS_OCH_SHD_MAX).hi;

  const auto objectClass = static_cast<daos_oclass_id_t>(daos_oclass_name2id(objectClass_.c_str()));
  if (objectClass == OC_UNKNOWN) {
    throw UsageError(
        container_->Locate("'" + objectClass_ + "' is not an object class; use a name such as SX, RP_2GX or EC_4P2GX"));
  }
  daos_obj_id_t id{};
  const int status = daos_obj_generate_oid(container_->Handle(), &id, DAOS_OT_MULTI_UINT64, objectClass, 0, 0);
  if (status == -DER_INVAL) {
    throw UsageError(container_->Locate("the object class '" + objectClass_ +
                                        "' needs more targets than the pool has, or more servers for its copies"));
  }
  container_->Check(status, "daos_obj_generate_oid");
  if (!MayExist(*container_, id)) {
    throw UsageError(container_->Locate("the object class '" + objectClass_ +
                                        "' has less redundancy than the container's rd_fac asks for"));
  }
  return id.hi;
}

std::uint64_t Layout::NewGeneration() {
  TableBits(Access::kWrite);
  std::uint64_t serial = 0;
  const auto allocate = [&] { return daos_cont_alloc_oids(container_->Handle(), 1, &serial, nullptr); };
  container_->Check(container_->Await(patience_, allocate), "daos_cont_alloc_oids");
  if ((serial >> kSerialBits) != 0) {
    throw Error(container_->Locate("it has handed out 2^32 object numbers; use a new container"));
  }
  return PageBits() | serial;
}

std::shared_ptr<const Object> Layout::Open(Table table, Access access) {
  const daos_obj_id_t id{.lo = kFirstFixedId + static_cast<std::uint64_t>(table), .hi = TableBits(access)};
  return std::make_shared<Object>(*container_, id);
}

// The tables spread over all targets, so their ids depend on the pool's size when they were first written. The record
// that keeps them has one group of targets, and so an id that never changes.
std::uint64_t Layout::TableBits(Access access) {
  if (access == Access::kWrite && !container_->IsWritable()) {
    throw Error(container_->Locate("you may read it but not write to it (DER_NO_PERM)"));
  }
  const std::scoped_lock lock(mutex_);
  if (recordedBits_) return *recordedBits_;

  const std::vector<daos_obj_id_t> ids = RecordIds();
  for (const daos_obj_id_t id : ids) {
    recordedBits_ = ReadRecord(id);
    if (recordedBits_) return *recordedBits_;
  }

  const std::uint64_t bits = MakeId(*container_, DAOS_OT_MULTI_HASHED, DAOS_OCH_SHD_MAX).hi;
  if (access == Access::kRead) return bits;
  Request insert(Request::Kind::kInsert, std::make_shared<Object>(*container_, ids.front()), kRecordKey);
  const int status = Await(insert.AddSingle(kRecordKey, Encoder().U32(kLayoutVersion).U64(bits).Take()));
  // Another process may have been faster.
  recordedBits_ = status == -DER_EXIST ? ReadRecord(ids.front()) : std::nullopt;
  if (!recordedBits_) {
    container_->Check(status, insert.Call());
    recordedBits_ = bits;
  }
  return *recordedBits_;
}

// On DAOS 2.2, sheaf 0.1.0 gave the record four groups, or as many as a smaller pool had room for.
std::vector<daos_obj_id_t> Layout::RecordIds() const {
  const daos_obj_id_t widest = MakeId(*container_, DAOS_OT_MULTI_HASHED, DAOS_OCH_SHD_MAX);
  std::vector<daos_obj_id_t> ids;
  for (const std::uint64_t groups : {1, 4, 3, 2}) {
    const daos_obj_id_t id{.lo = kFirstFixedId,
                           .hi = (widest.hi & ~OID_FMT_META_MASK) | (groups << OID_FMT_META_SHIFT)};
    if (ids.empty() || MayExist(*container_, id)) ids.push_back(id);
  }
  return ids;
}

int Layout::Await(Request& request) const {
  return container_->Await(patience_, [&] { return request.Start(nullptr); });
}

std::optional<std::uint64_t> Layout::ReadRecord(daos_obj_id_t id) const {
  constexpr std::size_t kRoomForLaterVersions = 1024;
  Request fetch(Request::Kind::kFetch, std::make_shared<Object>(*container_, id), kRecordKey);
  container_->Check(Await(fetch.AddSingle(kRecordKey, Bytes(kRoomForLaterVersions, '\0'))), fetch.Call());
  if (!fetch.FoundAll()) return std::nullopt;

  Decoder decoder(fetch.Single(0));
  if (const std::uint32_t version = decoder.U32(); version != kLayoutVersion) {
    throw Error(container_->Locate("its layout has version " + std::to_string(version) + ", and this sheaf knows " +
                                   std::to_string(kLayoutVersion) + "; use a newer sheaf"));
  }
  return decoder.U64();
}

}  // namespace sheaf::daos

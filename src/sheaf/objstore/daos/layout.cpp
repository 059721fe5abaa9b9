#include "sheaf/objstore/daos/layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sheaf/objstore/daos/request.hpp"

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

Layout::Layout(std::shared_ptr<const Container> container, const std::string& prefix, std::string objectClass)
    : container_(std::move(container)), root_("/" + prefix), objectClass_(std::move(objectClass)) {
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
  const char* call = "daos_obj_generate_oid";
  int status = daos_obj_generate_oid(container_->Handle(), &id, DAOS_OT_MULTI_UINT64, objectClass, 0, 0);
  if (status == 0) {
    // Only opening compares a class with the container's redundancy factor.
    call = "daos_obj_open";
    daos_handle_t object{};
    status = daos_obj_open(container_->Handle(), id, DAOS_OO_RO, &object, nullptr);
    if (status == 0) daos_obj_close(object, nullptr);
  }
  if (status == -DER_INVAL) {
    throw UsageError(container_->Explain(status, call) + "; the object class '" + objectClass_ +
                     "' needs more servers than the pool has, or has less redundancy than the container's rd_fac");
  }
  container_->Check(status, call);
  return id.hi;
}

std::uint64_t Layout::NewGeneration() {
  TableBits(Access::kWrite);
  std::uint64_t serial = 0;
  container_->Check(daos_cont_alloc_oids(container_->Handle(), 1, &serial, nullptr), "daos_cont_alloc_oids");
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

  const auto record =
      std::make_shared<Object>(*container_, MakeId(*container_, DAOS_OT_MULTI_HASHED, DAOS_OCH_SHD_TINY));
  recordedBits_ = ReadRecord(record);
  if (recordedBits_) return *recordedBits_;

  const std::uint64_t bits = MakeId(*container_, DAOS_OT_MULTI_HASHED, DAOS_OCH_SHD_MAX).hi;
  if (access == Access::kRead) return bits;
  Request insert(Request::Kind::kInsert, record, kRecordKey);
  const int status = insert.AddSingle(kRecordKey, Encoder().U32(kLayoutVersion).U64(bits).Take()).Start(nullptr);
  // Another process may have been faster.
  recordedBits_ = status == -DER_EXIST ? ReadRecord(record) : std::nullopt;
  if (!recordedBits_) {
    container_->Check(status, insert.Call());
    recordedBits_ = bits;
  }
  return *recordedBits_;
}

std::optional<std::uint64_t> Layout::ReadRecord(const std::shared_ptr<const Object>& record) const {
  constexpr std::size_t kRoomForLaterVersions = 1024;
  Request fetch(Request::Kind::kFetch, record, kRecordKey);
  container_->Check(fetch.AddSingle(kRecordKey, Bytes(kRoomForLaterVersions, '\0')).Start(nullptr), fetch.Call());
  if (!fetch.FoundAll()) return std::nullopt;

  Decoder decoder(fetch.Single(0));
  if (const std::uint32_t version = decoder.U32(); version != kLayoutVersion) {
    throw Error(container_->Locate("its layout has version " + std::to_string(version) + ", and this sheaf knows " +
                                   std::to_string(kLayoutVersion) + "; use a newer sheaf"));
  }
  return decoder.U64();
}

}  // namespace sheaf::daos

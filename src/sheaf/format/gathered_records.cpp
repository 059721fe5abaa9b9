#include "sheaf/format/gathered_records.hpp"

#include <map>
#include <set>

#include "sheaf/base/checksum.hpp"

namespace sheaf {
namespace {

/// Drops the attachments that a catalog has no use for, as an earlier record brings the same.
class RepeatFilter {
 public:
  void Apply(Record& record) {
    const std::pair id(record.dataset, record.schemaHash);
    bool isRepeated = false;
    if (record.kind == RecordKind::kSchema) {
      isRepeated = !schemas_.insert(id).second;
      types_.erase(id);  // Recovery loses the clusters that come before any intact schema.
    } else if (record.kind == RecordKind::kCluster && !record.attachment.empty()) {
      // A resumed job keeps only the clusters that cover some input.
      isRepeated = !types_[id].emplace(Checksum(record.attachment), record.covered > 0).second;
    }
    if (isRepeated) Bytes().swap(record.attachment);
  }

 private:
  using SchemaId = std::pair<std::uint64_t, std::uint64_t>;

  std::set<SchemaId> schemas_;
  std::map<SchemaId, std::set<std::pair<std::uint64_t, bool>>> types_;
};

void PutTraveller(Encoder& out, const Record& record, std::uint32_t holder, ByteView packed) {
  out.Blob(EncodeRecord(record)).U64(record.listItems).U32(holder).Blob(packed);
}

}  // namespace

std::vector<Record> GatherRecords(const Group& group, std::vector<Record>& own, bool withPages) {
  std::vector<Record> all;
  if (group.IsRoot()) all.swap(own);
  if (group.Size() == 1) return all;

  RepeatFilter filter;
  Encoder passed;  // On the other ranks.
  group.Together([&] {
    for (Record& record : all) filter.Apply(record);
    for (Record& record : own) {
      filter.Apply(record);
      PutTraveller(passed, record, withPages ? 0 : group.Rank(), withPages ? ByteView(record.packed) : ByteView());
    }
  });
  const std::uint64_t count = group.Sum(all.size() + own.size());
  const auto add = [&](ByteView bytes) {
    if (group.IsRoot()) all.reserve(count);
    for (Decoder in(bytes); !in.AtEnd();) {
      Record record = DecodeRecord(in.Blob());
      record.listItems = in.U64();
      record.holder = in.U32();
      record.packed = in.Blob();
      filter.Apply(record);
      if (group.IsRoot()) {
        all.push_back(std::move(record));
      } else {
        PutTraveller(passed, record, record.holder, record.packed);
      }
    }
  };
  group.Fold(add, [&] { return passed.Take(); });
  return all;
}

}  // namespace sheaf

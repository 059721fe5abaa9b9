#include "sheaf/tools/repacker.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/format/gathered_records.hpp"
#include "sheaf/format/packed_pages.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

Extent Repack(Record record, std::span<const ByteView> pages) {
  std::vector<ByteView> blobs;
  std::unordered_map<std::uint64_t, std::size_t> blobAt(pages.size());  // Merged pages stay merged.
  auto bytes = pages.begin();
  for (ColumnPages& column : record.content.columns) {
    for (Page& page : column.pages) {
      const auto [known, isNew] = blobAt.try_emplace(page.offset, blobs.size());
      if (isNew) blobs.push_back(*bytes);
      page.offset = known->second;
      ++bytes;
    }
  }
  const Geometry geometry{.maxKeySize = record.maxKeySize};
  record.keys.clear();
  record.paddingBytes = 0;
  return {std::move(record), blobs, geometry};
}

}  // namespace

std::uint64_t RepackedLength(const Record& record, std::span<const ByteView> pages) {
  return Repack(record, pages).Length();
}

Record Repacker::Append(Record record, std::span<const ByteView> pages) {
  record.file = uuid_;
  Extent extent = Repack(std::move(record), pages);
  write_(extent, end_);
  end_ += extent.Length();
  return std::move(extent.GetRecord()).value();
}

Record Repacker::Append(const ByteSource& source, const Uuid& uuid, const Taken& taken) {
  ThrowIfStopped();
  std::optional<Record> record = ReadRecord(source, taken.offset, uuid);
  if (!record) throw Error(Format("it was changed at offset {} while it was read", taken.offset));
  const std::vector<ByteView> pages = ReadPages(source, *record, reader_);
  if (std::exchange(record->isOfTask, false)) record->place = taken.place;
  return Append(std::move(*record), pages);
}

SharedRepacker::SharedRepacker(const SharedInput& input, RecoveryOutput* output) : input_(&input) {
  const Group& group = input.group;
  const Bytes where = group.OnRoot([&] {
    file_ = output->File();
    end_ = output->GetHead().length;
    if (group.Nodes() > 1) file_->Sync();  // NFS shows other nodes nothing before.
    const Uuid& uuid = output->GetHead().uuid;
    return Encoder()
        .Blob(file_->GetAddress().path)
        .U8(file_->IsDevice() ? 1 : 0)
        .Raw({uuid.data(), uuid.size()})
        .Take();
  });
  Decoder in(where);
  const OutputFile::Address address{.path = std::string(in.Blob()), .isDevice = in.U8() != 0};
  std::ranges::copy(in.Raw(uuid_.size()), uuid_.begin());
  if (input.ranks == 1) return;

  if (!group.IsRoot()) Failure().Catch([&] { joined_ = JoinFile(address, {.ranks = group.Size()}, uuid_); });
  if (group.Sum(group.IsRoot() || joined_ ? 0 : 1) > 0) {
    joined_ = nullptr;
    return;
  }
  ranks_ = group.Size();
  if (joined_) file_ = joined_.get();
}

std::vector<Bytes> SharedRepacker::Plan(std::span<const Taken> taken, std::span<const std::uint64_t> lengths) {
  if (ranks_ > 1) alignment_ = SharedAlignment(*file_);
  const std::uint64_t share = (std::reduce(lengths.begin(), lengths.end()) / ranks_) + 1;
  std::vector<Bytes> plans(input_->group.Size());
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < taken.size(); sum += lengths[i++]) {
    Bytes& plan = plans[sum / share];
    if (plan.empty() && i > 0) end_ = RoundUp(end_, alignment_);
    plan += Encoder().U64(taken[i].offset).U64(taken[i].place).U64(end_).U64(end_ + lengths[i]).View();
    end_ += lengths[i];
  }
  end_ = RoundUp(end_, alignment_);
  return plans;
}

void SharedRepacker::CopyOwn(const Uuid& uuid, ByteView plan) {
  constexpr std::size_t kStepSize = 32;
  held_.resize(plan.size() / kStepSize);
  input_->InThreads(held_.size(), [&](Span part, const std::atomic<bool>& stop) {
    if (part.length == 0) return;
    ExtentWriter writer(*file_);
    std::optional<Repacker> repacker;
    Decoder in(plan.substr(part.offset * kStepSize));
    for (std::uint64_t i = part.offset; i < part.End() && !stop; ++i) {
      const Taken taken{.offset = in.U64(), .place = in.U64(), .owner = {}};
      const std::uint64_t offset = in.U64();
      const std::uint64_t end = in.U64();
      if (!repacker) repacker.emplace(uuid_, offset, std::ref(writer));
      Pack(held_[i] = repacker->Append(*input_->source, uuid, taken));
      if (repacker->End() != end) throw Error(Format("it was changed at offset {} while it was read", taken.offset));
    }
  });
}

void SharedRepacker::Copy(const Uuid& uuid, std::span<const Taken> taken, std::span<const std::uint64_t> lengths,
                          Catalog& catalog) {
  const Group& group = input_->group;
  std::vector<Bytes> plans;
  group.Together([&] {
    if (group.IsRoot()) plans = Plan(taken, lengths);
  });
  const Bytes plan = group.Scatter(std::move(plans));
  group.Together([&] { CopyOwn(uuid, plan); });
  if (ranks_ > 1) {
    SettleTogether(group, *file_);
    sharesLists_ = IsWorthSharing(group, held_);
  }
  std::vector<Record> records = GatherRecords(group, held_, !sharesLists_);
  group.Together([&] {
    if (joined_ && !sharesLists_) joined_->Close();
    for (std::size_t i = 0; i < records.size(); ++i) catalog.Add(std::move(records[i]), taken[i].owner);
  });
}

void SharedRepacker::WriteLists(Catalog& catalog, std::uint32_t compression) {
  if (!sharesLists_) return;
  WriteListsToFile(input_->group, *file_, catalog, held_,
                   {.offset = end_, .alignment = alignment_, .compression = compression});
}

}  // namespace sheaf

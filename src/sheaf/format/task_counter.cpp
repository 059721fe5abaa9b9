#include "sheaf/format/task_counter.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/key.hpp"

namespace sheaf {
namespace {

constexpr ByteView kCounterMagic = "SHEAFTSK";
constexpr std::uint16_t kCounterVersion = 1;
constexpr std::size_t kCounterSize = 512;

}  // namespace

Bytes EncodeTaskCounter(const TaskCounter& counter) {
  Encoder out;
  out.Raw(kCounterMagic).Raw({counter.file.data(), counter.file.size()}).U16(kCounterVersion);
  out.U64(counter.block).U64(counter.alignment).U64(counter.largeAlignment).U64(counter.maxKeySize);
  out.U64(counter.identity).U64(counter.firstHost).U64(counter.next);
  for (const bool flag :
       {counter.isUnion, counter.isClosed, counter.wasClosed, counter.hasOtherHosts, counter.isForOneHost}) {
    out.U8(flag ? 1 : 0);
  }
  for (const TaskCounter::Log* log : {&counter.tasks, &counter.schemas}) {
    out.U64(log->used).U8(log->segments.size());
    for (const std::uint64_t segment : log->segments) out.U64(segment);
  }
  out.Raw(Bytes(kCounterSize - kChecksumSize - out.View().size(), '\0'));
  return out.U64(Checksum(out.View())).Take();
}

TaskCounter DecodeTaskCounter(ByteView bytes) {
  const ByteView body = bytes.substr(0, kCounterSize - kChecksumSize);
  if (bytes.size() < kCounterSize || Decoder(bytes.substr(body.size())).U64() != Checksum(body)) {
    throw Error("its counter is damaged; 'sheaf recover' saves the tasks that are done");
  }
  Decoder in(body.substr(kCounterMagic.size()));
  TaskCounter counter;
  std::ranges::copy(in.Raw(counter.file.size()), counter.file.begin());
  if (const std::uint16_t version = in.U16(); version != kCounterVersion) {
    throw NewerFormatError(Format("its counter has format version {}, and this sheaf reads version {}; upgrade it",
                                  version, kCounterVersion));
  }
  for (std::uint64_t* number : {&counter.block, &counter.alignment, &counter.largeAlignment, &counter.maxKeySize,
                                &counter.identity, &counter.firstHost, &counter.next}) {
    *number = in.U64();
  }
  for (bool* flag :
       {&counter.isUnion, &counter.isClosed, &counter.wasClosed, &counter.hasOtherHosts, &counter.isForOneHost}) {
    *flag = in.U8() != 0;
  }
  for (TaskCounter::Log* log : {&counter.tasks, &counter.schemas}) {
    log->used = in.U64();
    log->segments.resize(in.U8());
    for (std::uint64_t& segment : log->segments) segment = in.U64();
  }
  return counter;
}

std::optional<Span> FindTaskCounter(const Descriptor& file) {
  Bytes header(kFirstKeyOffset, '\0');
  Bytes start(kCounterMagic.size() + Uuid().size(), '\0');
  for (std::uint64_t block = 4 * kKiB; block <= kMiB && file.ReadAt(block, start) == start.size(); block *= 2) {
    if (!start.starts_with(kCounterMagic)) continue;
    file.ReadAt(0, header);  // The counter of another file would be somebody's data.
    if (header.find(start.substr(kCounterMagic.size())) != Bytes::npos) return Span{.offset = block, .length = block};
  }
  return std::nullopt;
}

void RequireNotShared(const Descriptor& partial) {
  if (!FindTaskCounter(partial)) return;
  throw Error(Format("'{}' is a shared file that tasks have begun; resume it, commit it, or remove it to start anew",
                     partial.Path()));
}

}  // namespace sheaf

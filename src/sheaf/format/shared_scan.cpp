#include "sheaf/format/shared_scan.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <ranges>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/thread.hpp"
#include "sheaf/format/packed_pages.hpp"

namespace sheaf {
namespace {

Span EqualPart(std::uint64_t size, std::uint64_t index, std::uint64_t parts) {
  const auto start = [&](std::uint64_t part) { return (size / parts * part) + std::min(part, size % parts); };
  return {.offset = start(index), .length = start(index + 1) - start(index)};
}

Bytes Fingerprint(const ByteSource& source) {
  const std::uint64_t length = std::min(source.Size(), 16 * kKiB);
  Encoder out;
  out.U64(source.Size());
  for (const std::uint64_t offset : {std::uint64_t{0}, source.Size() - length}) {
    out.U64(Checksum(source.Read({.offset = offset, .length = length})));
  }
  return out.Take();
}

/// Ends the work of a thread because of another's error.
struct Interrupted : std::exception {};

}  // namespace

void SharedInput::InThreads(std::uint64_t size,
                            const std::function<void(Span part, const std::atomic<bool>& stop)>& work) const {
  std::atomic<bool> stop = false;
  std::exception_ptr first;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!stop.exchange(true)) first = std::current_exception();
    }
  };
  std::vector<std::jthread> others;
  attempt([&] {
    for (int i = 1; i < threads; ++i) {
      others.push_back(
          StartThread("read the file", [&, i] { attempt([&] { work(EqualPart(size, i, threads), stop); }); }));
    }
    work(EqualPart(size, 0, threads), stop);
  });
  others.clear();
  if (first) std::rethrow_exception(first);
}

SharedInput ShareInput(const Group& group, int threads, std::shared_ptr<const ByteSource> source,
                       const std::function<std::shared_ptr<const ByteSource>()>& open) {
  SharedInput input{.group = group, .source = std::move(source), .threads = threads};
  if (group.Size() == 1) return input;
  const Bytes expected = group.OnRoot([&] { return Fingerprint(*input.source); });
  bool isSame = group.IsRoot();
  Failure().Catch([&] { isSame = isSame || Fingerprint(*(input.source = open())) == expected; });
  if (group.Sum(isSame ? 0 : 1) == 0) input.ranks = group.Size();
  if (input.group.Rank() >= input.ranks) input.source = nullptr;
  return input;
}

ScannedShare ScanShare(const SharedInput& input, const Uuid& uuid, const RecordInspector& inspect) {
  if (!input.source) return {};
  const Span own = EqualPart(input.source->Size(), input.group.Rank(), input.ranks);
  std::mutex mutex;
  std::multimap<std::uint64_t, ScannedShare> parts;
  input.InThreads(own.length, [&](Span part, const std::atomic<bool>& stop) {
    ScannedShare found;
    const auto keep = [&](Record record, std::span<const ByteView> pages) {
      if (stop) throw Interrupted();
      if (inspect) inspect(record, pages);
      Pack(record);
      found.records.push_back(std::move(record));
    };
    found.damaged = ScanRecords(*input.source, uuid, keep, {.offset = own.offset + part.offset, .length = part.length});
    const std::scoped_lock lock(mutex);
    parts.emplace(part.offset, std::move(found));
  });
  ScannedShare all = std::move(parts.extract(parts.begin()).mapped());
  for (ScannedShare& part : std::views::values(parts)) {
    std::ranges::move(part.records, std::back_inserter(all.records));
    all.damaged += part.damaged;
  }
  return all;
}

}  // namespace sheaf

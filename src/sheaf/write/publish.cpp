#include "sheaf/write/publish.hpp"

#include <algorithm>
#include <limits>

#include "sheaf/base/clock.hpp"
#include "sheaf/format/tail.hpp"

namespace sheaf {
namespace {

WriteAt WriterOf(OutputFile& output) {
  return [&output](std::uint64_t offset, ByteView bytes) { output.WriteAt(offset, bytes); };
}

}  // namespace

Summary Summarize(const Catalog& catalog, const Head& head) {
  Summary summary;
  summary.fileBytes = head.end;
  summary.paddingBytes = catalog.PaddingBytes() + head.length - EncodeHead(head).size();
  for (const auto& [index, dataset] : catalog.Datasets()) {
    for (const Record& cluster : dataset.clusters) {
      ++summary.clusters;
      summary.entries += cluster.content.entries;
      summary.payloadBytes += cluster.payloadBytes;
      summary.uncompressedBytes += cluster.uncompressedBytes;
    }
  }
  return summary;
}

void WriteHead(OutputFile& output, const Head& head, std::uint64_t length) {
  const Bytes bytes = EncodeHead(head);
  const std::uint64_t end = RoundUp(std::max(bytes.size(), length), output.IoAlignment());
  Buffer buffer;
  Stager stager(buffer, std::min(end, 4 * kMiB), 0, WriterOf(output));
  stager.Append(bytes);
  stager.FillWithZerosTo(end);
  stager.Flush();
}

Summary Publish(OutputFile& output, const Head& head, const Catalog& catalog, std::uint64_t offset,
                std::uint64_t bufferSize) {
  output.Watch({.offset = offset, .length = std::numeric_limits<std::uint64_t>::max() - offset});
  Buffer buffer;
  Stager stager(buffer, std::min(bufferSize, 4 * kMiB), offset, WriterOf(output));
  const Head committed = WriteTail(catalog, head, stager);
  stager.FillWithZerosTo(RoundUp(committed.end, output.IoAlignment()));
  stager.Flush();
  output.Truncate(committed.end);

  Summary summary = Summarize(catalog, committed);
  {
    // The header goes last, and only after the rest is durable: a file that looks complete is.
    const ScopedTimer timer(summary.phases["sync"]);
    output.Sync();
    output.RequireUnchanged();
    WriteHead(output, committed);
    try {
      output.Sync();
    } catch (const SystemError&) {
      WriteHead(output, head);
      throw;
    }
  }
  output.Publish();
  return summary;
}

}  // namespace sheaf

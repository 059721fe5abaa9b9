#include "sheaf/write/publish.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/storage/alignment.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

WriteAt WriterOf(OutputFile& output) {
  return [&output](std::uint64_t offset, ByteView bytes) { output.WriteAt(offset, bytes); };
}

void ListFilled(const Catalog::Dataset& dataset, Summary& summary) {
  const auto variants = dataset.IndexVariants();
  std::vector<std::uint64_t> entries(variants.size());
  for (const Record& cluster : dataset.clusters) entries[variants.at(cluster.schemaHash)] += cluster.content.entries;
  std::map<std::string, std::uint64_t> filled;
  for (std::size_t variant = 0; variant < entries.size(); ++variant) {
    if (entries[variant] == 0) continue;
    for (const rootio::LateField& late : dataset.united.value().members[variant].late) {
      std::string name = late.name;
      for (std::size_t item = 0; (item = name.find("._0.")) != std::string::npos;) name.erase(item, 3);
      filled[name] += entries[variant];
    }
  }
  for (const auto& [field, count] : filled) summary.filled.push_back({dataset.schema.name, field, count});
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
    if (dataset.united) ListFilled(dataset, summary);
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

std::unique_ptr<OutputFile> JoinFile(const OutputFile::Address& address, const OutputSettings& settings,
                                     const Uuid& uuid) {
  const std::string advice = "the output must be on a file system that all ranks share";
  std::unique_ptr<OutputFile> output;
  try {
    output = std::make_unique<OutputFile>(address, settings);
  } catch (const SystemError& error) {
    throw Error(Format("{}; {}", error.what(), advice));
  }
  if (!output->IsDevice() && output->ReadStart(kFirstKeyOffset).find(uuid.data(), 0, uuid.size()) == Bytes::npos) {
    throw Error(Format("'{}' is not the file that rank 0 created; {}", address.path, advice));
  }
  return output;
}

void SettleTogether(const Group& group, OutputFile& output) {
  group.Together([&] {
    output.Sync();
    // Also makes CephFS's kernel client learn how far the other nodes have written.
    if (group.IsRoot()) output.NoteSize();
  });
  // Rank 0 sees any cut that comes too late for another rank's check.
  group.Together([&] { output.RequireUnchanged(); });
}

std::uint64_t SharedAlignment(const OutputFile& output) {
  return output.IsDevice() ? 1 : AutoAlignment(output.GetDescriptor(), output.GetLayout(), 1, 0).written;
}

void WriteListsToFile(const Group& group, OutputFile& output, Catalog& catalog, std::span<const Record> held,
                      const TailStart& start) {
  Buffer buffer;
  std::shared_ptr<const ByteSource> written;
  ListOutput lists{.offset = start.offset, .alignment = start.alignment, .compression = start.compression};
  lists.write = [&](Span range, const auto& emit) {
    output.Prepare(range);
    Stager stager(buffer, std::min(range.length, 4 * kMiB), range.offset, WriterOf(output));
    emit(stager);
    stager.Flush();
  };
  lists.written = [&] {
    if (!written && !output.IsDevice()) written = OpenInput(output.GetDescriptor().ProcPath());
    return written.get();
  };
  WriteListsTogether(group, catalog, held, lists);
  SettleTogether(group, output);
  group.Together([&] {
    if (!group.IsRoot()) output.Close();
  });
}

Summary Publish(OutputFile& output, const Head& head, const Catalog& catalog, std::uint64_t offset,
                std::uint64_t bufferSize) {
  offset = std::max(offset, catalog.ListsEnd());
  output.Watch({.offset = offset, .length = std::numeric_limits<std::uint64_t>::max() - offset});
  Buffer buffer;
  Stager stager(buffer, std::min(bufferSize, 4 * kMiB), offset, WriterOf(output));
  const bool mayRead = !output.IsDevice() && TailMayReadPages(catalog);
  const auto written = mayRead ? OpenInput(output.GetDescriptor().ProcPath()) : nullptr;
  const Head committed = WriteTail(catalog, head, stager, written.get());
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

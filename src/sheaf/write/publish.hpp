#pragma once

#include <span>

#include "sheaf/base/group.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/storage/output_file.hpp"
#include "sheaf/summary.hpp"

namespace sheaf {

/// Writes the file header, followed by zeros up to `length` or to the end of its block.
void WriteHead(OutputFile& output, const Head& head, std::uint64_t length = 0);

/// Opens the file that rank 0 has written a head with `uuid` into, and makes sure that it is no other of that name.
std::unique_ptr<OutputFile> JoinFile(const OutputFile::Address& address, const OutputSettings& settings,
                                     const Uuid& uuid);

/// Collective, once all ranks have written. Makes that durable, and checks that it is still there.
void SettleTogether(const Group& group, OutputFile& output);

/// What keeps the writes of two ranks out of each other's blocks, in a file without an alignment of its own.
std::uint64_t SharedAlignment(const OutputFile& output);

/// Where the tail begins, and how.
struct TailStart {
  std::uint64_t offset = 0;
  std::uint64_t alignment = 1;  ///< Of what each rank writes. It divides `offset`.
  std::uint32_t compression = 0;
};

/// Collective, before Publish: WriteListsTogether, durably. It closes `output` on all ranks but rank 0.
void WriteListsToFile(const Group& group, OutputFile& output, Catalog& catalog, std::span<const Record> held,
                      const TailStart& start);

/// The one way in which a file is finished, by commit and by recovery: writes the tail of a sealed catalog at
/// `offset` or behind its page lists, checks that what it has written is still there, writes the header, syncs, and
/// renames.
Summary Publish(OutputFile& output, const Head& head, const Catalog& catalog, std::uint64_t offset,
                std::uint64_t bufferSize);

/// The counts of a committed file, without its times.
Summary Summarize(const Catalog& catalog, const Head& head);

}  // namespace sheaf

#pragma once

#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/storage/output_file.hpp"
#include "sheaf/summary.hpp"

namespace sheaf {

/// Writes the file header, followed by zeros up to `length` or to the end of its block.
void WriteHead(OutputFile& output, const Head& head, std::uint64_t length = 0);

/// The one way in which a file is finished, by commit and by recovery: writes the tail of a sealed catalog at
/// `offset`, checks that what it has written is still there, writes the header, syncs, and renames.
Summary Publish(OutputFile& output, const Head& head, const Catalog& catalog, std::uint64_t offset,
                std::uint64_t bufferSize);

/// The counts of a committed file, without its times.
Summary Summarize(const Catalog& catalog, const Head& head);

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "sheaf/format/head.hpp"
#include "sheaf/storage/output_file.hpp"

namespace sheaf {

/// Makes `keys` one chain from `from` to `to`, where dead or repeated work has left gaps between them. The headers of
/// those that start before `doubted` are written again in any case. Returns the bytes that the gaps hold.
///
/// A key is lengthened over the gap behind it. So nothing is written into a gap, where a straggler may still write.
std::uint64_t CloseGaps(OutputFile& output, std::uint64_t from, std::span<const Span> keys, std::uint64_t to,
                        std::uint64_t doubted);

/// A head for a file at `path` that fits before the first extent, and reaches to it if one key can.
Head FitHead(Head head, const std::string& path, std::uint64_t firstExtent);

}  // namespace sheaf

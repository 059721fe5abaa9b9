#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/storage/output_file.hpp"

namespace sheaf {

/// For each dataset, ranges of the job's input: ascending, and apart.
using Coverage = std::map<std::string, std::vector<Span>>;
Bytes EncodeCoverage(const Coverage& coverage);
Coverage DecodeCoverage(ByteView bytes);

/// What earlier runs of a job have left.
struct Resumed {
  std::unique_ptr<OutputFile> output;  ///< Claimed.
  Head head;
  std::vector<Record> records;  ///< The intact ones.
  Coverage coverage;
  std::uint64_t end = 0;  ///< Past all that they wrote.
};

/// False for what a job leaves that is killed as it begins, and that nobody can miss.
bool HoldsMoreThanAHead(const Descriptor& file);

/// Recovers the partial file of `path` in place, without publishing it. Nothing if there is none, or it has no record.
/// Throws, and leaves the file as it is, unless `charter` is that of its job.
std::optional<Resumed> Resume(const std::string& path, ByteView charter, const WriteOptions& options);

}  // namespace sheaf

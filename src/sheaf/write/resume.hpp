#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/storage/output_file.hpp"

namespace sheaf {

/// For each dataset, ranges of the job's input: ascending, and apart.
using Coverage = std::map<std::string, std::vector<Span>>;
Bytes EncodeCoverage(const Coverage& coverage);
Coverage DecodeCoverage(ByteView bytes);

/// What earlier runs of a job have left. All but `held` is rank 0's.
struct Resumed {
  std::unique_ptr<OutputFile> output;  ///< Claimed.
  Head head;
  std::vector<Record> records;  ///< The intact ones.
  std::vector<Record> held;     ///< Those whose pages have stayed on this rank.
  Coverage coverage;
  std::uint64_t end = 0;  ///< Past all that they wrote.
};

/// False for what a job leaves that is killed as it begins, and that nobody can miss.
bool HoldsMoreThanAHead(const Descriptor& file);

/// Collective. Recovers the partial file of `path` in place, without publishing it. Nothing if there is none, or it has
/// no record. Throws, and leaves the file as it is, unless `charter` is that of its job. Pages stay on the ranks that
/// found them only if these `mayWrite` the page lists.
std::optional<Resumed> Resume(const Group& group, const std::string& path, ByteView charter,
                              const WriteOptions& options, bool mayWrite);

}  // namespace sheaf

#pragma once

#include <memory>
#include <string>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/recover.hpp"

namespace sheaf {

/// Recover, where the input is a URL.
Recovery RecoverAtUrl(const std::string& input, const std::string& output, const RecoverOptions& options);

// What it shares with the recovery of files.
/// `original` is the path of `source`, or empty.
Recovery RecoverByCopy(const std::shared_ptr<const ByteSource>& source, const std::string& original,
                       const std::string& path, bool mayReplace, const Warn& warn);
/// Lists the catalog's datasets and writers.
void ReportRecovered(const Catalog& catalog, Recovery& recovery);

}  // namespace sheaf

#pragma once

#include <cstddef>
#include <cstdint>

#include "sheaf/options.hpp"
#include "sheaf/rootio/model_schema.hpp"

namespace sheaf {

/// Lowers the cluster and page size to what the memory budget holds, if there is one.
void FitToBudget(WriteOptions& options);
/// Throws UsageError, naming a budget that would do, unless it leaves each column a useful page.
void RequireBudgetFor(std::size_t columns, const WriteOptions& options);

rootio::FillSettings FillSettingsOf(const WriteOptions& options);
/// As in StreamSettings and SealSettings.
std::uint64_t HeadStart(const WriteOptions& options);
std::size_t BlockSize(const WriteOptions& options);

/// How many threads compress the pages of one of the process's `writers`.
std::size_t SealThreads(const WriteOptions& options, std::size_t writers);

}  // namespace sheaf

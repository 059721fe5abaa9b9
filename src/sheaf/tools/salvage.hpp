#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"

namespace sheaf {

/// Adds the objects of a file's tail to `catalog`, which holds its intact records. These end at `recordsEnd`. Objects
/// are written at commit, so only a file that got so far has any. ROOT reads neither them nor the stored streamer info.
/// Returns whether the catalog then has all that a reader of the file is offered.
bool Salvage(const std::shared_ptr<const ByteSource>& source, const Uuid& uuid, const std::optional<Head>& head,
             std::uint64_t recordsEnd, Catalog& catalog, const Warn& warn, bool hasTasks = false);

}  // namespace sheaf

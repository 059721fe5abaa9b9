#pragma once

#include <memory>
#include <string>

#include "sheaf/base/format.hpp"
#include "sheaf/summary.hpp"

namespace sheaf::bindings {

/// Owns an object until sheaf_release.
using Handle = std::shared_ptr<void>;

template <typename T>
Handle* Own(T object) {
  return new Handle(std::make_shared<T>(std::move(object)));
}

template <typename T>
T& Owned(const Handle* handle) {
  return *static_cast<T*>(handle->get());
}

/// A line with the counts, and three for each field that was filled.
inline std::string SpellSummary(const Summary& summary) {
  std::string lines = Format("{} {} {} {} {} {}\n", summary.entries, summary.clusters, summary.payloadBytes,
                             summary.uncompressedBytes, summary.paddingBytes, summary.fileBytes);
  for (const auto& [dataset, field, entries] : summary.filled) lines += Format("{}\n{}\n{}\n", dataset, field, entries);
  return lines;
}

}  // namespace sheaf::bindings

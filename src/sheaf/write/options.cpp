#include "sheaf/options.hpp"

#include <nlohmann/json.hpp>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf {
namespace {

nlohmann::json ReadSettings(const std::string& path) {
  const auto file = OpenInput(path);
  if (file->Size() > 16 * kMiB) throw UsageError("it is too large for a settings file");
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(file->Read({.offset = 0, .length = file->Size()}), nullptr, true, true);
  } catch (const nlohmann::json::parse_error& error) {
    throw UsageError(Format("it is not valid JSON, at byte {}", error.byte));
  }
  if (!document.is_object() || !document.contains("settings") || !document["settings"].is_object()) {
    throw UsageError(R"(it must hold an object like {"schema_version": 1, "settings": {"strategy": "one-sided"}})");
  }
  if (document.value("schema_version", nlohmann::json(1)) != 1) {
    throw UsageError(Format("it has schema_version {}, and this sheaf reads 1", document["schema_version"].dump()));
  }
  return document["settings"];
}

}  // namespace

void WriteOptions::Set(std::string_view key, std::string_view text) { settings::Set(TableOf(*this), key, text); }

void WriteOptions::Load(const std::string& path) {
  try {
    const nlohmann::json settings = ReadSettings(path);
    for (const auto& [key, value] : settings.items()) {
      if (!value.is_null()) Set(key, value.is_string() ? value.get<std::string>() : value.dump());
    }
  } catch (const Error& error) {
    throw UsageError(Format("settings file '{}': {}", path, error.what()));
  }
}

void WriteOptions::Check() const {
  WriteOptions copy = *this;
  settings::Check(TableOf(copy));
  if (codec == "adaptive" && compression != 0 && compression / 100 != 5) {
    throw UsageError(Format("option codec: adaptive writes zstd, and the compression is {}", compression));
  }
  if (memoryBudget && *memoryBudget < 2 * bufferSize) {
    throw UsageError(Format("option memory-budget: {} is too little; it must be {}, twice the buffer size, or more",
                            FormatSize(*memoryBudget), FormatSize(2 * bufferSize)));
  }
  if (striping.overstripe && !striping.count && striping.components.empty()) {
    throw UsageError("option overstripe needs stripe-count or components");
  }
  if (localLock != "none" && strategy != "local" && strategy != "auto") {
    throw UsageError(Format("option local-lock is for the strategy local, not for {}", strategy));
  }
}

}  // namespace sheaf

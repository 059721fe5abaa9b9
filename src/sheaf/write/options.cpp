#include "sheaf/options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/write/option_table.hpp"
#include "sheaf/write/tuned_settings.hpp"

namespace sheaf {
namespace {

/// Says what the parser keeps: the version and the settings, and in them only what has a use. Nothing deep or long is
/// ever built.
class SettingsFilter {
 public:
  explicit SettingsFilter(bool& isTuned) : isTuned_(&isTuned) {}

  bool operator()(int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
    using enum nlohmann::json::parse_event_t;
    constexpr int kDeepest = 100;
    constexpr std::size_t kLongest = 4096;
    if (depth > kDeepest) throw UsageError(Format("it is nested more than {} deep", kDeepest));
    if (event == key && depth == 1) section_ = parsed.get<std::string>();
    if (depth == 0) return event != array_start;
    if (section_ == kByWriters) *isTuned_ = true;
    if (section_ != "settings" && section_ != "schema_version") return false;
    if (parsed.is_string() && parsed.get_ref<const std::string&>().size() > kLongest) {
      throw UsageError(Format("it has a key or value of more than {} bytes", kLongest));
    }
    if (parsed.is_string() && parsed.get_ref<const std::string&>().find('\0') != std::string::npos) {
      throw UsageError("it has a key or value with a NUL character");
    }
    if (event == key) key_ = parsed.get<std::string>();
    if ((event == array_start || event == object_start) && (depth > 1 || section_ != "settings")) {
      throw UsageError(Format("'{}' must be a text, a number, true or false", key_));
    }
    return true;
  }

 private:
  bool* isTuned_;
  std::string section_;
  std::string key_;
};

nlohmann::json ParseSettings(const Bytes& text, bool& isTuned) {
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(text, SettingsFilter(isTuned), true, true);
  } catch (const nlohmann::json::parse_error& error) {
    throw UsageError(Format("it is not valid JSON, at byte {}", error.byte));
  } catch (const nlohmann::json::out_of_range&) {
    throw UsageError("it holds a number that is too large");
  }
  if (!document.is_object() || !document.contains("settings") || !document["settings"].is_object()) {
    throw UsageError(R"(it must hold an object like {"schema_version": 1, "settings": {"strategy": "one-sided"}})");
  }
  if (document.value("schema_version", nlohmann::json(1)) != 1) {
    throw UsageError(Format("it has schema_version {}, and this sheaf reads 1", document["schema_version"].dump()));
  }
  return document["settings"];
}

std::string KeyOf(std::string_view spelling) {
  std::string key = Normalize(spelling);
  std::ranges::replace(key, '-', '_');
  return key;
}

}  // namespace

void WriteOptions::Set(std::string_view key, std::string_view text) {
  settings::Set(TableOf(*this), key, text);
  origins.sources[KeyOf(key)] = "";
}

void WriteOptions::Load(const std::string& path) {
  try {
    const auto file = OpenInput(path);
    if (file->Size() > 16 * kMiB) throw UsageError("it is too large for a settings file");
    Bytes text = file->Read({.offset = 0, .length = file->Size()});
    bool isTuned = false;
    const nlohmann::json settings = ParseSettings(text, isTuned);
    if (isTuned) {
      ChooseTuned(text, 1);  // A damaged file fails now.
      origins.tunedFile = Redact(path);
      origins.tunedText = std::move(text);
      return;
    }
    for (const auto& [key, value] : settings.items()) {
      if (value.is_null()) continue;
      Set(key, value.is_string() ? value.get<std::string>() : value.dump());
      origins.sources[KeyOf(key)] = Redact(path);
    }
  } catch (const Error& error) {
    throw UsageError(Format("settings file '{}': {}", Redact(path), error.what()));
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

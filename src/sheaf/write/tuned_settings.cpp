#include "sheaf/write/tuned_settings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/storage/output_names.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf {
namespace {

/// None of them changes a value, a path or what a file costs.
constexpr std::array<std::string_view, 5> kTunedKeys{"direct_io", "stripe_count", "stripe_size", "strategy",
                                                     "alignment"};

Tuned TextsOf(const nlohmann::json& settings) {
  if (!settings.is_object()) throw UsageError("its settings are no object");
  Tuned texts;
  for (const auto& [spelling, value] : settings.items()) {
    std::string key = Normalize(spelling);
    std::ranges::replace(key, '-', '_');
    if (value.is_structured()) throw UsageError(Format("'{}' must be a text, a number, true or false", key));
    if (!value.is_null()) texts[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return texts;
}

Bytes ReadTrusted(const std::filesystem::path& path, uid_t folderOwner) {
  const Descriptor file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  const struct stat status = file.Stat();
  if (!S_ISREG(status.st_mode)) throw Error("it is no regular file");
  if (status.st_uid != 0 && status.st_uid != geteuid() && status.st_uid != folderOwner) {
    throw Error("it belongs neither to root, nor to you, nor to its folder's owner");
  }
  if ((status.st_mode & S_IWOTH) != 0) throw Error("everybody may change it");
  if (static_cast<std::uint64_t>(status.st_size) > kMiB) throw Error("it is too large");
  Bytes text(status.st_size, '\0');
  text.resize(file.ReadAt(0, text));
  ChooseTuned(text, 1);
  return text;
}

/// On rank 0: the file, whether the folder has a layout of its own, and the keys and texts.
Bytes LookUpTuned(const std::string& path, const WriteOptions& options, std::uint64_t ranks) {
  try {
    if (IsDevicePath(path)) return {};
    const std::filesystem::path folder = FolderOf(FollowLinks(path));
    TunedFile file{.path = options.origins.tunedFile, .text = options.origins.tunedText};
    if (file.text.empty()) file = FindFolderSettings(folder, options.onWarning);
    if (file.path.empty()) return {};
    const std::uint64_t each = options.writersPerRank.value_or(rootio::ImplicitThreads());
    const Tuned tuned = ChooseTuned(file.text, ranks * std::max<std::uint64_t>(each, 1));
    const bool hasStripes = tuned.contains("stripe_count") || tuned.contains("stripe_size");
    Encoder out;
    out.Blob(file.path).U8(hasStripes && HasOwnLayout(folder) ? 1 : 0);
    for (const auto& [key, text] : tuned) out.Blob(key).Blob(text);
    return out.Take();
  } catch (const Error&) {
    return {};  // Opening the output says what is wrong with its path.
  }
}

struct Situation {
  int ranks = 1;
  bool hasThreadMultiple = false;
  bool hasOwnLayout = false;
};

/// Throws, with the reason, if the setting would do this program harm that opening the file does not show.
void RequireFit(const WriteOptions& options, const std::string& key, const std::string& text, const Situation& here) {
  if (std::ranges::count(kTunedKeys, key) == 0) throw Error("tuned settings may not set it");
  const std::vector<settings::Option> all = ListOptions(options);
  if (std::ranges::find(all, key, &settings::Option::key)->Show() != "auto") throw Error("the program has set it");
  WriteOptions tried = options;
  tried.Set(key, text);
  tried.Check();
  if (key.starts_with("stripe") && here.hasOwnLayout) throw Error("the folder has a layout of its own");
  // As for the alignment that sheaf chooses itself: full clusters grow by 1.6 % at most.
  if (key == "alignment" && tried.alignment > std::max(options.clusterSize / 32, 4 * kKiB)) {
    throw Error("the clusters are too small for it");
  }
  if (const StrategyKind* kind = FindStrategy(tried.strategy); key == "strategy" && kind != nullptr) {
    if (here.ranks == 1) throw Error("there is only one process");
    if (kind->needsMpi && !here.hasThreadMultiple) throw Error("it needs MPI_THREAD_MULTIPLE");
  }
}

/// A bit for each of `count` settings: all of them first, and none last.
std::vector<unsigned> Selections(std::size_t count, bool isAllOrNone) {
  std::vector<unsigned> selections(1U << count);
  std::iota(selections.rbegin(), selections.rend(), 0U);
  std::ranges::stable_sort(selections, std::greater(), [](unsigned bits) { return std::popcount(bits); });
  if (isAllOrNone && count > 0) return {selections.front(), 0};
  return selections;
}

}  // namespace

Tuned ChooseTuned(ByteView text, std::uint64_t writers) {
  const auto document = nlohmann::json::parse(text, nullptr, false, true);
  if (!document.is_object()) throw UsageError("it is no valid JSON object");
  if (const auto version = document.find("schema_version"); version != document.end() && *version != 1) {
    throw UsageError("its schema_version is not 1, which this sheaf reads");
  }
  if (!document.contains(kByWriters)) {
    if (!document.contains("settings")) throw UsageError("it has no settings");
    return TextsOf(document["settings"]);
  }
  if (!document[kByWriters].is_array()) throw UsageError(Format("{} is no list", kByWriters));
  Tuned nearest;
  double least = std::numeric_limits<double>::infinity();
  for (const nlohmann::json& entry : document[kByWriters]) {
    if (!entry.contains("writers") || !entry["writers"].is_number() || entry["writers"] < 1 ||
        !entry.contains("settings")) {
      throw UsageError(Format("each entry of {} needs a number of writers, and settings", kByWriters));
    }
    Tuned texts = TextsOf(entry["settings"]);
    const double distance = std::abs(std::log(entry["writers"].get<double>() / static_cast<double>(writers)));
    if (distance >= least) continue;
    least = distance;
    nearest = std::move(texts);
  }
  return nearest;
}

TunedFile FindFolderSettings(const std::filesystem::path& folder, const Warn& warn) {
  const char* variable = std::getenv("SHEAF_FOLDER_SETTINGS");
  const std::string word = Normalize(variable != nullptr ? variable : "");
  if (word == "off" || word == "no" || word == "false" || word == "0") return {};
  for (const auto& [place, owner] : FoldersUpwards(folder)) {
    const std::filesystem::path path = place / ".sheaf-settings.json";
    if (!Exists(path)) continue;
    try {
      return {.path = path, .text = ReadTrusted(path, owner)};
    } catch (const Error& error) {
      warn(Format("the settings file '{}' is passed over: {}", path.string(), error.what()));
    }
  }
  return {};
}

void OpenTuned(const Group& group, const std::string& path, const WriteOptions& options,
               const std::function<void(WriteOptions)>& open) {
  const Bytes found = group.OnRoot([&] { return LookUpTuned(path, options, group.Size()); });
  if (found.empty()) {
    open(options);
    return;
  }
  Decoder in(found);
  const std::string file(in.Blob());
  const Situation here{.ranks = group.Size(),
                       .hasThreadMultiple = group.Size() > 1 && group.Sum(HasThreadMultiple() ? 0 : 1) == 0,
                       .hasOwnLayout = in.U8() != 0};
  WriteOptions own = options;
  own.origins.tunedFile = file;
  std::vector<std::pair<std::string, std::string>> fitting;
  while (!in.AtEnd()) {
    const std::string key(in.Blob());
    const std::string text(in.Blob());
    try {
      RequireFit(options, key, text, here);
      fitting.emplace_back(key, text);
    } catch (const Error& error) {
      own.origins.passedOver[key] = error.what();
    }
  }

  std::string refusal;
  // Each attempt to resume reads the partial file's records.
  for (const unsigned selection : Selections(fitting.size(), options.resume)) {
    WriteOptions tried = own;
    for (std::size_t i = 0; i < fitting.size(); ++i) {
      const auto& [key, text] = fitting[i];
      if ((selection >> i & 1U) == 0) {
        tried.origins.passedOver[key] = refusal;
        continue;
      }
      tried.Set(key, text);
      tried.origins.sources[key] = file;
    }
    try {
      open(std::move(tried));
      return;
    } catch (const Error& error) {
      if (selection == 0 || !group.HasAgreedOn(error)) throw;
      if (refusal.empty()) refusal = Format("the file could not be opened with all tuned settings: {}", error.what());
    }
  }
}

bool IsTuned(const WriteOptions& options, const std::string& key) {
  const auto source = options.origins.sources.find(key);
  return source != options.origins.sources.end() && !source->second.empty() &&
         source->second == options.origins.tunedFile;
}

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace sheaf::settings {

using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// What others need to know of an option. One without traits serves files and stores, and may be tuned.
enum Trait : std::uint8_t {
  kForFiles = 1U << 0U,       ///< Refused for a store.
  kForStores = 1U << 1U,      ///< Refused for a file.
  kShapesPages = 1U << 2U,    ///< Decides what the data look like, wherever they are.
  kAffectsLayout = 1U << 3U,  ///< Decides where they lie, so a later read can notice it.
  kSetsStripes = 1U << 4U,
  kForCache = 1U << 5U,
  kNotTuned = 1U << 6U,  ///< Sweeps have no parameter for it, and never advise it.
  kForTests = 1U << 7U,
};

/// One option as it is declared, with its present value. The command line, settings files, result records, the
/// comparison of ranks and `sheaf describe` all follow from these.
struct Option {
  std::string key;
  std::string type;       ///< "switch", "choice", "size", "integer", "seconds", "compression", "components" or "text".
  std::string valueName;  ///< For the command's help.
  std::string help;
  /// A choice's words, or those that may stand for a number. The first of the latter leaves the value unset.
  std::vector<std::string> choices;
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  unsigned traits = 0;
  std::string onlyOn;  ///< The one file system or store that has it, if so.
  Value value;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  /// The key as messages and the command line spell it, with dashes.
  std::string Flag() const;
  /// What Set reads back. "unset" for no value.
  std::string Text() const;
  /// The value for people, such as "4 MiB", "on" or "auto". Empty for text that is not set.
  std::string Show() const;
};

/// Those of `given` whose value is not the one in `defaults`, a list of the same options.
std::vector<Option> Changed(const std::vector<Option>& given, const std::vector<Option>& defaults);

}  // namespace sheaf::settings

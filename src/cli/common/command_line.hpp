#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/common/job.hpp"
#include "sheaf/options.hpp"
#include "sheaf/read_options.hpp"
#include "sheaf/settings/option.hpp"

namespace CLI {
class App;
}

namespace sheaf::cli {

/// Declares one subcommand's arguments. It keeps the parser's large header out of the subcommands.
/// The variables given must outlive the parse.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(&app) {}

  void Examples(const std::string& text);
  /// A first word that says what to do.
  void Verb(std::string& value, const std::vector<std::string>& allowed, const std::string& help);
  void Input(const std::string& name, std::string& value, const std::string& help);
  void Inputs(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void Required(const std::string& flags, const std::string& valueName, std::string& value, const std::string& help);
  void Optional(const std::string& flags, const std::string& valueName, std::string& value, const std::string& help);
  /// For a value that must not be lost if it is empty, as that of an unset variable is.
  void Optional(const std::string& flags, const std::string& valueName, std::optional<std::string>& value,
                const std::string& help);
  void Choice(const std::string& flags, std::string& value, const std::vector<std::string>& allowed,
              const std::string& help);
  /// May be repeated, and takes values separated by commas.
  void List(const std::string& flags, const std::string& valueName, std::vector<std::string>& values,
            const std::string& help);
  void Flag(const std::string& flags, bool& value, const std::string& help);

  struct Common {
    std::string json;
  };
  void Add(Common& common);

  void Threads(int& threads);
  struct Parallel {
    int threads = 1;
    bool showsProgress = false;
  };
  void Add(Parallel& parallel);

  /// The options of every command that writes.
  struct Writing {
    std::string output;
    std::string settingsFile;
    std::map<std::string, std::string> given;
    const CLI::App* command = nullptr;

    /// The settings file first, then the command line. Also starts MPI, which a strategy may need even alone.
    WriteOptions Resolve(Job& job) const;
  };
  void Add(Writing& writing);

  /// The options of every command that reads. If it also writes, add those first: --queue then serves the output.
  struct Reading {
    std::map<std::string, std::string> given;

    ReadOptions Resolve(Job& job) const;
  };
  void Add(Reading& reading);

 private:
  void AddSettings(const std::vector<settings::Option>& options, const char* group,
                   std::map<std::string, std::string>& given);

  CLI::App* app_;
};

using Action = std::function<void(Job&)>;

struct Command {
  const char* name;
  const char* summary;
  /// Declares the arguments, and returns what to do once they are parsed.
  Action (*declare)(Arguments);
};

/// Parses the command line and runs what it asks for. Throws UsageError if it is wrong.
void RunCommandLine(std::span<const Command> commands, int argc, char** argv, Job& job);

}  // namespace sheaf::cli

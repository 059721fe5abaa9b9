#include "cli/common/command_line.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/read/option_table.hpp"
#include "sheaf/stores.hpp"
#include "sheaf/version.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf::cli {
namespace {

constexpr const char* kFooter = R"(Under mpirun or srun, a command is shared between the ranks.
Exit status: 0 done, 1 failed, 2 wrong usage.

Examples:
  mpirun -n 4 sheaf write -o out.root --entries 1000000
  mpirun -n 2 sheaf copy a.root b.root -o out.root --threads 2
  sheaf verify out.root
  sheaf copy --help)";

std::string HelpOf(const settings::Option& option) {
  if (option.type == "choice") return Format("{}: {}", option.help, ListNames(option.choices));
  return option.help + (option.value == settings::Value(true) ? " (default)" : "");
}

/// The parser quotes the words that it does not expect.
std::string WithoutSecrets(std::string message, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    const std::size_t equals = word.rfind('=', word.find("://"));
    const std::string url = equals == std::string::npos ? word : word.substr(equals + 1);
    const std::string shown = Redact(url);
    for (std::size_t at = 0; shown != url && (at = message.find(url, at)) != std::string::npos; at += shown.size()) {
      message.replace(at, url.size(), shown);
    }
  }
  return message;
}

void PrintVersions(Job& job, const std::string& json) {
  const auto versions = GetVersions();
  job.Print(Format("sheaf {} (ROOT {}, {}, zstd {}; stores: {})", versions.at("sheaf"), versions.at("root"),
                   versions.at("mpi"), versions.at("zstd"), ListNames(ListStoreSchemes())));
  ResultRecord(job, "version", json, {}).Write({});
}

}  // namespace

void Arguments::Examples(const std::string& text) { app_->footer("Examples:\n" + text); }

void Arguments::Verb(std::string& value, const std::vector<std::string>& allowed, const std::string& help) {
  app_->add_option("ACTION", value, help)->required()->check(CLI::IsMember(allowed))->type_name("");
}

void Arguments::Input(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required()->type_name("");
}

void Arguments::Inputs(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  app_->add_option(name, values, help)->required()->type_name("");
}

void Arguments::Required(const std::string& flags, const std::string& valueName, std::string& value,
                         const std::string& help) {
  app_->add_option(flags, value, help)->required()->type_name(valueName);
}

void Arguments::Optional(const std::string& flags, const std::string& valueName, std::string& value,
                         const std::string& help) {
  app_->add_option(flags, value, help)->type_name(valueName);
}

void Arguments::Optional(const std::string& flags, const std::string& valueName, std::optional<std::string>& value,
                         const std::string& help) {
  app_->add_option_function<std::string>(
          flags, [&value](const std::string& text) { value = text; }, help)
      ->type_name(valueName);
}

void Arguments::Choice(const std::string& flags, std::string& value, const std::vector<std::string>& allowed,
                       const std::string& help) {
  app_->add_option(flags, value, help)->transform(CLI::IsMember(allowed, CLI::ignore_case))->type_name("NAME");
}

void Arguments::List(const std::string& flags, const std::string& valueName, std::vector<std::string>& values,
                     const std::string& help) {
  const auto add = [&values, flags](const std::string& text) {
    const std::size_t before = values.size();
    for (const std::string& item : CLI::detail::split(text, ',')) {
      if (const std::string name = CLI::detail::trim_copy(item); !name.empty()) values.push_back(name);
    }
    if (values.size() == before) throw CLI::ValidationError(flags, "it names nothing");
  };
  app_->add_option_function<std::string>(flags, add, help)->trigger_on_parse()->type_name(valueName);
}

void Arguments::Flag(const std::string& flags, bool& value, const std::string& help) {
  app_->add_flag(flags, value, help);
}

void Arguments::Add(Common& common) { Optional("--json", "FILE", common.json, "Write a result record"); }

void Arguments::Threads(int& threads) {
  constexpr int kMostThreads = 4096;
  app_->add_option("--threads", threads, "Threads in each rank")->check(CLI::Range(1, kMostThreads))->type_name("N");
}

void Arguments::Add(Parallel& parallel) {
  Threads(parallel.threads);
  parallel.showsProgress = isatty(STDERR_FILENO) != 0;
  Flag("--progress,!--no-progress", parallel.showsProgress, "Show a progress bar (default: on a terminal)");
}

void Arguments::Add(Writing& writing) {
  constexpr const char* kGroup = "Write options (sizes like 4096, 4k, 1MiB)";
  Required("-o,--output", "OUT", writing.output,
           Format("A file, /dev/null, or a root://, {} URL", SpellStoreSchemes()));
  app_->add_option("--settings", writing.settingsFile, "Take write options from a JSON file; those given here win")
      ->type_name("FILE")
      ->group(kGroup);
  AddSettings(ListOptions(WriteOptions()), kGroup, writing.given);
  writing.command = app_;
}

void Arguments::Add(Reading& reading) { AddSettings(ListOptions(ReadOptions()), "Read options", reading.given); }

void Arguments::AddSettings(const std::vector<settings::Option>& options, const char* group,
                            std::map<std::string, std::string>& given) {
  for (const settings::Option& option : options) {
    const std::string flag = option.Flag();
    const auto keep = [&given, key = option.key](const std::string& text) { given[key] = text; };
    if (CLI::Option* ofWriting = app_->get_option_no_throw("--" + flag)) {
      if (option.key == "timeout" || option.key == "retry_time") ofWriting->each(keep);
      continue;
    }
    if (option.type == "switch") {
      const auto onFlag = [keep](std::int64_t count) { keep(count > 0 ? "true" : "false"); };
      app_->add_flag_function(Format("--{0},!--no-{0}", flag), onFlag, HelpOf(option))->take_last()->group(group);
    } else {
      app_->add_option_function<std::string>("--" + flag, keep, HelpOf(option))
          ->type_name(option.valueName)
          ->default_str(option.Show())
          ->take_last()
          ->group(group);
    }
  }
}

WriteOptions Arguments::Writing::Resolve(Job& job) const {
  WriteOptions options;
  job.GetGroup().Together([&] {
    if (!settingsFile.empty()) options.Load(settingsFile);
    for (const auto& [key, text] : given) options.Set(key, text);
    options.Check();
  });
  options.onWarning = [&job](const std::string& text) { job.Warn(text); };
  const CLI::Option* threads = command->get_option_no_throw("--threads");
  if (threads != nullptr && !threads->empty()) options.writersPerRank = threads->as<int>();
  const StrategyKind* kind = FindStrategy(options.strategy);
  job.StartMpi(kind != nullptr && kind->needsMpi);
  return options;
}

ReadOptions Arguments::Reading::Resolve(Job& job) const {
  ReadOptions options;
  for (const auto& [key, text] : given) options.Set(key, text);
  options.Check();
  options.onWarning = [&job](const std::string& text) { job.Warn(text); };
  return options;
}

void RunCommandLine(std::span<const Command> commands, int argc, char** argv, Job& job) {
  CLI::App app("sheaf writes one RNTuple file from many MPI ranks and threads.", "sheaf");
  app.get_formatter()->column_width(34);
  app.get_formatter()->right_column_width(66);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->enable_default_flag_values(false);
  app.footer(kFooter);
  app.require_subcommand(0, 1);
  bool showsVersion = false;
  std::string versionJson;
  auto* version = app.add_flag("--version", showsVersion, "Print the versions of sheaf and its libraries");
  app.add_option("--json", versionJson, "With --version, write them as a record")->needs(version)->type_name("FILE");

  std::vector<std::pair<CLI::App*, Action>> actions;
  std::vector<std::string> names;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(names.emplace_back(command.name), command.summary);
    actions.emplace_back(subcommand, command.declare(Arguments(*subcommand)));
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (job.GetGroup().IsRoot()) app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string cause = WithoutSecrets(error.what(), {argv, argv + argc});
    if (chosen.empty()) throw UsageError(Format("{}; the commands are {}", cause, ListNames(names)));
    throw UsageError(Format("{}; see 'sheaf {} --help'", cause, chosen.front()->get_name()));
  }
  if (showsVersion) {
    PrintVersions(job, versionJson);
    return;
  }
  const auto chosen = std::ranges::find_if(actions, [](const auto& action) { return action.first->parsed(); });
  if (chosen == actions.end()) throw UsageError(Format("name a command: {}; see 'sheaf --help'", ListNames(names)));
  chosen->second(job);
}

}  // namespace sheaf::cli

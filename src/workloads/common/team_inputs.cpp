#include "workloads/common/team_inputs.hpp"

#include <filesystem>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::workloads {
namespace {

void EmptyTrace(const std::string& trace, const std::vector<std::string>& paths) {
  std::error_code ignored;
  for (const std::string& path : paths) {
    if (path == trace || std::filesystem::equivalent(path, trace, ignored)) {
      throw UsageError(Format("--trace would overwrite '{}'; name another file", path));
    }
  }
  RequireNoRootFile("--trace", trace);
  std::filesystem::resize_file(trace, 0, ignored);
}

}  // namespace

/// Rank 0 warns at once. The others keep their first warning, in case it has none.
struct TeamInputs::Warning {
  Warn print;
  Failure first;
};

TeamInputs::TeamInputs(const Group& group, ReadOptions options, const std::vector<std::string>& paths)
    : group_(group), warning_(std::make_shared<Warning>()) {
  warning_->print = options.onWarning ? options.onWarning : PrintWarning;
  options.onWarning = [warning = warning_, isRoot = group.IsRoot()](const std::string& text) {
    warning->first.Set(text);
    if (isRoot) warning->print(text);
  };
  group.Together([&] {
    if (group.IsRoot() && !options.trace.empty()) EmptyTrace(options.trace, paths);
  });
  group.Together([&] { inputs_ = Inputs(options, group.Rank()); });
}

Traffic TeamInputs::Finish() const {
  if (!warning_) return inputs_.Finish();
  Traffic mine;
  group_.Together([&] { mine = inputs_.Finish(); });
  bool hasWarned = warning_->first.IsSet();
  group_.Gather(warning_->first.Get().value_or(""), [&](ByteView text) {
    if (!text.empty() && !std::exchange(hasWarned, true)) warning_->print(std::string(text));
  });
  const auto sums = group_.Sums({mine.originRequests, mine.originBytes, mine.cacheRequests, mine.cacheBytes});
  return {.originRequests = sums[0], .originBytes = sums[1], .cacheRequests = sums[2], .cacheBytes = sums[3]};
}

}  // namespace sheaf::workloads

#include "workloads/copy/numbered_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/copy/input_outlines.hpp"

namespace sheaf::workloads {
namespace {

std::string NumberedPath(const std::string& output, std::size_t number) {
  return LabelledPath(output, Format("{:04}", number));
}

/// From `first` on, as much as has about `bytes` in the inputs, and at least one entry.
Window WindowOf(const MergePlan& plan, Cut first, double bytes) {
  Window window{.first = first, .last = first};
  for (double room = bytes; window.last.input < plan.inputs.size();) {
    const MergePlan::Input& input = plan.inputs[window.last.input];
    const Window rest{.first = window.last, .last = {.input = window.last.input + 1}};
    const bool isFirst = room == bytes;
    if (rest.Bytes(plan) > room) {
      const auto size = static_cast<double>(input.bytes);
      if (!isFirst && size <= bytes) break;  // It stays whole, in the next file.
      const auto fitting = static_cast<std::uint64_t>(std::max(room, 0.0) / size * static_cast<double>(input.entries));
      window.last.entries += std::max<std::uint64_t>(fitting, isFirst ? 1 : 0);
      if (window.last.entries < input.entries || !isFirst) break;
    }
    room -= rest.Bytes(plan);
    window.last = rest.last;
  }
  return window;
}

/// The bytes of input that should fill a file, judging by one that took `taken` of them.
double BytesThatFit(const Summary& summary, double taken, std::uint64_t limit) {
  const double aim = 0.95 * static_cast<double>(limit);
  const auto payload = static_cast<double>(std::max<std::uint64_t>(summary.payloadBytes, 1));
  const double room = aim - (static_cast<double>(summary.fileBytes) - payload);
  const double guess = std::max(taken * room / payload, taken / 4);
  return summary.fileBytes > limit ? guess : std::max(guess, taken);
}

[[noreturn]] void ThrowTooLarge(const Group& group, const std::string& path, const Summary& summary,
                                const std::string& input) {
  std::error_code ignored;
  if (group.IsRoot() && std::filesystem::is_regular_file(path, ignored)) std::filesystem::remove(path, ignored);
  throw Agreed<Error>(Format("--max-size is too small: with at most one entry of '{}', '{}' takes {} bytes",
                             Redact(input), Redact(path), summary.fileBytes));
}

WriteResult AddUp(const std::vector<WriteResult>& files) {
  WriteResult total = files.front();
  total.summary = SumUp(Group(), files);
  total.summary.filled.clear();
  total.outputs.clear();
  std::map<std::pair<std::string, std::string>, std::uint64_t> filled;
  for (const WriteResult& file : files) {
    total.outputs.push_back(file.outputs.front());
    for (const auto& [dataset, field, entries] : file.summary.filled) filled[{dataset, field}] += entries;
  }
  for (const auto& [field, entries] : filled) total.summary.filled.push_back({field.first, field.second, entries});
  return total;
}

}  // namespace

WriteResult WriteWithinLimit(const Group& group, const CopyJob& job, const MergePlan& plan,
                             const std::function<WriteResult(const std::string& path, const Window&)>& write) {
  const std::uint64_t limit = job.maxSize.value();
  std::vector<WriteResult> files;
  double bytes = 0.9 * static_cast<double>(limit);
  bool mayGrow = true;
  for (Cut next; next.input < plan.inputs.size();) {
    const std::string path = NumberedPath(job.output, files.size());
    const Window window = WindowOf(plan, next, bytes);
    const WriteResult file = write(path, window);
    bytes = BytesThatFit(file.summary, window.Bytes(plan), limit);
    if (file.summary.fileBytes > limit) {
      if (WindowOf(plan, next, 0).last >= window.last)
        ThrowTooLarge(group, path, file.summary, plan.inputs[next.input].path);
      while (WindowOf(plan, next, bytes).last >= window.last) bytes /= 2;
      mayGrow = false;
      continue;
    }
    // A little more would save a file, or a cut through an input.
    const Window larger = WindowOf(plan, next, bytes);
    const bool isWorthIt = larger.Bytes(plan) > 1.5 * window.Bytes(plan) || larger.last.input == plan.inputs.size();
    if (mayGrow && larger.last > window.last && isWorthIt) continue;
    files.push_back(file);
    next = window.last;
    mayGrow = true;
  }
  return AddUp(files);
}

void RequireNoNumberedFiles(const CopyJob& job) {
  const auto refuse = [](const std::string& path) {
    throw UsageError(
        Format("'{}' exists, and could be taken for a part of this copy; remove the numbered files, or "
               "name another output",
               Redact(path)));
  };
  const std::string first = NumberedPath(job.output, 0);
  if (!SchemeOf(first).empty()) {
    ReadOptions options;
    options.timeout = job.inputs.options.timeout;
    options.retryTime = job.inputs.options.retryTime;
    if (!FaultOf([&] { Inputs(options).GetVersion(first); })) refuse(first);
    return;
  }
  const std::filesystem::path output = std::filesystem::absolute(job.output);
  const std::string start = output.stem().string() + ".";
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(output.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(start)) continue;
    const auto number = ParseInteger(name.substr(start.size(), name.find('.', start.size()) - start.size()));
    if (number && NumberedPath(output, *number) == entry.path()) refuse(entry.path());
  }
}

}  // namespace sheaf::workloads

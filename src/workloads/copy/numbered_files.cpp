#include "workloads/copy/numbered_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/output_names.hpp"
#include "sheaf/write/charter.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/copy/bookmark.hpp"
#include "workloads/copy/input_outlines.hpp"

namespace sheaf::workloads {
namespace {

std::string NumberedPath(const std::string& output, std::size_t number) {
  return LabelledPath(output, Format("{:04}", number));
}

/// From `first` on, as much as has about `bytes` in the inputs, and at least one entry.
Window WindowOf(const MergePlan& plan, Cut first, std::uint64_t wanted) {
  const auto bytes = static_cast<double>(wanted);
  Window window{.first = first, .last = first};
  for (double room = bytes; window.last.input < plan.inputs.size();) {
    const MergePlan::Input& input = plan.inputs[window.last.input];
    const Window rest{.first = window.last, .last = {.input = window.last.input + 1}};
    const bool isFirst = room == bytes;
    if (!input.isSkipped && rest.Bytes(plan) > room) {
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
std::uint64_t BytesThatFit(const Summary& summary, double taken, std::uint64_t limit) {
  const double aim = 0.95 * static_cast<double>(limit);
  const auto payload = static_cast<double>(std::max<std::uint64_t>(summary.payloadBytes, 1));
  const double room = aim - (static_cast<double>(summary.fileBytes) - payload);
  const double guess = std::max(taken * room / payload, taken / 4);
  constexpr double kAllThereIs = 1e18;
  return static_cast<std::uint64_t>(std::min(summary.fileBytes > limit ? guess : std::max(guess, taken), kAllThereIs));
}

[[noreturn]] void ThrowTooLarge(const Group& group, const std::string& path, const Summary& summary,
                                const std::string& input) {
  std::error_code ignored;
  if (group.IsRoot() && std::filesystem::is_regular_file(path, ignored)) std::filesystem::remove(path, ignored);
  throw Agreed<Error>(Format("--max-size is too small: with at most one entry of '{}', '{}' takes {} bytes",
                             Redact(input), Redact(path), summary.fileBytes));
}

/// A store, a server and a device have no bookmark, as nothing is resumed there.
bool HasBookmark(const CopyJob& job) {
  return SchemeOf(job.output).empty() && NumberedPath(job.output, 0) != job.output;
}

/// Collective. Where an earlier run stopped, or else the start.
Bookmark FindBookmark(const Group& group, const CopyJob& job, const WriteOptions& options) {
  const Bytes charter = MakeCharter(options);
  const Bytes stored = group.OnRoot([&] {
    Bytes found = options.resume && HasBookmark(job) ? Bookmark::Load(job.output) : Bytes();
    try {
      if (!found.empty()) RequireSameJob(Bookmark::Decode(found).charter, charter, options);
    } catch (const Error& error) {
      throw Error(Format("cannot resume '{}': {}; its files are left as they are", job.output, error.what()));
    }
    return found;
  });
  return stored.empty() ? Bookmark{.charter = charter, .bytes = job.maxSize.value() / 10 * 9}
                        : Bookmark::Decode(stored);
}

/// Notes a file that was written for the bookmark. It stays, unless it is too large or worth writing larger.
void Judge(Bookmark& mark, const MergePlan& plan, const Summary& file, std::uint64_t limit) {
  const auto windowNow = [&] { return WindowOf(plan, mark.next, mark.bytes); };
  const Window window = windowNow();
  mark.bytes = BytesThatFit(file, window.Bytes(plan), limit);
  if (file.fileBytes > limit) {
    while (windowNow().last >= window.last) mark.bytes /= 2;
    mark.mayGrow = false;
    return;
  }
  // A little more would save a file, or a cut through an input.
  const Window larger = windowNow();
  const bool isWorthIt = larger.Bytes(plan) > 1.5 * window.Bytes(plan) || larger.last.input == plan.inputs.size();
  if (mark.mayGrow && larger.last > window.last && isWorthIt) return;
  mark.files.push_back(file);
  mark.next = window.last;
  mark.mayGrow = true;
}

/// The times are those of the files that this run has written.
WriteResult AddUp(const CopyJob& job, const std::vector<Summary>& files, WriteResult total) {
  std::vector<WriteResult> parts;
  std::map<std::pair<std::string, std::string>, std::uint64_t> filled;
  total.outputs.clear();
  for (const Summary& file : files) {
    total.outputs.push_back(NumberedPath(job.output, parts.size()));
    parts.emplace_back(file).summary.phases.clear();
    for (const auto& [dataset, field, entries] : file.filled) filled[{dataset, field}] += entries;
  }
  total.summary = SumUp(Group(), parts);
  total.summary.filled.clear();
  for (const auto& [field, entries] : filled) total.summary.filled.push_back({field.first, field.second, entries});
  for (const Summary& file : files) {
    for (const auto& [phase, seconds] : file.phases) total.summary.phases[phase] += seconds;
  }
  return total;
}

}  // namespace

WriteResult WriteWithinLimit(const Group& group, const CopyJob& job, const WriteOptions& options, const MergePlan& plan,
                             const std::function<WriteResult(const std::string& path, const Window&)>& write) {
  const std::uint64_t limit = job.maxSize.value();
  const bool keepsBookmark = group.IsRoot() && HasBookmark(job);
  Bookmark mark = FindBookmark(group, job, options);
  std::uint64_t resumed = 0;
  for (const Summary& file : mark.files) resumed += file.entries;
  WriteResult last;
  std::error_code ignored;
  try {
    while (mark.next.input < plan.inputs.size()) {
      group.Together([&] { keepsBookmark ? mark.Store(job.output) : void(); });
      const std::string path = NumberedPath(job.output, mark.files.size());
      const Window window = WindowOf(plan, mark.next, mark.bytes);
      last = write(path, window);
      resumed += last.resumedEntries;
      if (last.summary.fileBytes > limit && WindowOf(plan, mark.next, 0).last >= window.last) {
        ThrowTooLarge(group, path, last.summary, plan.inputs[mark.next.input].path);
      }
      Judge(mark, plan, last.summary, limit);
    }
  } catch (...) {
    const std::string first = NumberedPath(job.output, 0);
    if (keepsBookmark && !Exists(first) && !Exists(PartialPathOf(first))) {
      std::filesystem::remove(Bookmark::PathOf(job.output), ignored);
    }
    throw;
  }
  if (keepsBookmark) std::filesystem::remove(Bookmark::PathOf(job.output), ignored);
  last.resumedEntries = resumed;
  return AddUp(job, mark.files, last);
}

void CheckNumberedFiles(const CopyJob& job) {
  const bool isUnfinished = HasBookmark(job) && !Bookmark::Load(job.output).empty();
  if (isUnfinished && job.options.resume) return;
  const auto refuse = [&](const std::string& path) {
    throw UsageError(
        Format("'{}' exists, and could be taken for a part of this copy; {}remove the numbered files, or "
               "name another output",
               Redact(path), isUnfinished ? "go on with --resume, " : ""));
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

#include "workloads/several_outputs.hpp"

#include <filesystem>

namespace sheaf::workloads {

std::string LabelledPath(const std::string& output, const std::string& label) {
  std::error_code ignored;
  std::filesystem::path path = output;
  const auto status = std::filesystem::status(path, ignored);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) return output;
  return path.replace_extension(label + path.extension().string());
}

Summary Combine(const Group& group, const std::vector<WriteResult>& parts) {
  Summary total = parts.empty() ? Summary() : parts.front().summary;
  for (const auto member : {&Summary::entries, &Summary::clusters, &Summary::payloadBytes, &Summary::uncompressedBytes,
                            &Summary::paddingBytes, &Summary::fileBytes}) {
    std::uint64_t sum = 0;
    for (const WriteResult& part : parts) sum += part.summary.*member;
    total.*member = group.Sum(sum);
  }
  std::vector<std::string> phases;
  for (const auto& phase : total.phases) phases.push_back(phase.first);
  for (const std::string& phase : DecodeLines(group.Broadcast(EncodeLines(phases)))) {
    double longest = 0;
    for (const WriteResult& part : parts) longest = std::max(longest, part.summary.phases.at(phase));
    total.phases[phase] = group.Max(longest);
  }
  return total;
}

}  // namespace sheaf::workloads

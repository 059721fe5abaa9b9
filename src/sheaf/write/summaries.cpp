#include "sheaf/write/summaries.hpp"

#include <array>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::array kCounts{&Summary::entries,           &Summary::clusters,     &Summary::payloadBytes,
                             &Summary::uncompressedBytes, &Summary::paddingBytes, &Summary::fileBytes};

}  // namespace

Bytes EncodeSummary(const Summary& summary) {
  Encoder out;
  for (const auto count : kCounts) out.U64(summary.*count);
  for (const auto& [dataset, field, entries] : summary.filled) out.Blob(dataset).Blob(field).U64(entries);
  return out.Take();
}

Summary DecodeSummary(ByteView bytes) {
  Summary summary;
  Decoder in(bytes);
  for (const auto count : kCounts) summary.*count = in.U64();
  while (!in.AtEnd()) summary.filled.push_back({std::string(in.Blob()), std::string(in.Blob()), in.U64()});
  return summary;
}

void WarnOfFilled(const Summary& summary, const Warn& warn) {
  std::vector<std::string> fields;
  fields.reserve(summary.filled.size());
  for (const auto& [dataset, field, entries] : summary.filled) {
    fields.push_back(Format("{} of {} ({})", field, dataset, entries));
  }
  if (fields.empty()) return;
  warn(Format("these fields were filled with zero, false or empty, in so many entries: {}", ListNames(fields)));
}

}  // namespace sheaf

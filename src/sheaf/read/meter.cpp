#include "sheaf/read/meter.hpp"

#include <fcntl.h>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr int kTraceVersion = 1;
constexpr ByteView kHeader = "version,time,seconds,rank,source,from,request,offset,size\n";

std::string CsvField(std::string text) {
  // A spreadsheet would take it for a formula. Only a relative path can start so, and this is the same path.
  if (text.find_first_of("=+-@ \t\r\n") == 0) text.insert(0, "./");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

Meter::Meter(const std::string& tracePath, std::int64_t rank) : rank_(rank) {
  if (!tracePath.empty()) trace_ = Descriptor(tracePath, O_WRONLY | O_CREAT | O_NONBLOCK);
}

Meter::~Meter() { WriteLines(); }

std::uint64_t Meter::Note(From from, const std::string& source, double start, std::span<const ReadPart> parts) {
  if (parts.empty()) return 0;
  const double seconds = Now() - start;
  const bool isOrigin = from == From::kOrigin;
  std::uint64_t bytes = 0;
  for (const ReadPart& part : parts) bytes += part.to.size();

  const std::scoped_lock lock(mutex_);
  const std::uint64_t request = traffic_.originRequests + traffic_.cacheRequests;
  ++(isOrigin ? traffic_.originRequests : traffic_.cacheRequests);
  (isOrigin ? traffic_.originBytes : traffic_.cacheBytes) += bytes;
  if (!trace_.IsOpen()) return bytes;
  const std::string common = Format("{},{:.6f},{:.6f},{},{},{},{}", kTraceVersion, start, seconds, rank_,
                                    CsvField(source), isOrigin ? "origin" : "cache", request);
  for (const ReadPart& part : parts) lines_ += Format("{},{},{}\n", common, part.offset, part.to.size());
  if (lines_.size() > kMiB) WriteLines();
  return bytes;
}

void Meter::WriteLines() {
  if (!trace_.IsOpen()) return;
  failure_.Catch([&] {
    // Not O_APPEND, which is not atomic between nodes.
    constexpr Span kLocked{.offset = 0, .length = 1};
    bool isLocked = true;
    try {
      trace_.Lock(kLocked);
    } catch (const SystemError& error) {
      if (!MeansNoLocks(error)) throw;
      isLocked = false;
    }
    failure_.Catch([&] {
      const std::uint64_t size = trace_.Stat().st_size;
      trace_.WriteAt(size, size == 0 ? std::string(kHeader) + lines_ : lines_);
    });
    if (isLocked) trace_.Unlock(kLocked);
  });
  lines_.clear();
}

Traffic Meter::GetTraffic() {
  const std::scoped_lock lock(mutex_);
  return traffic_;
}

void Meter::Flush() {
  const std::scoped_lock lock(mutex_);
  WriteLines();
  failure_.ThrowIfSet();
}

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/traffic.hpp"

namespace sheaf {

/// Counts requests, and adds a line for each of their parts to a trace that other processes may share. Thread-safe.
class Meter {
 public:
  enum class From : std::uint8_t { kOrigin, kCache };

  /// An empty path asks for no trace.
  Meter(const std::string& tracePath, std::int64_t rank);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  double Now() const { return clock_.Seconds(); }
  /// A request that began at `start` has ended. Returns its bytes.
  std::uint64_t Note(From from, const std::string& source, double start, std::span<const ReadPart> parts);
  Traffic GetTraffic();
  /// Throws if any of the trace could not be written.
  void Flush();

 private:
  void WriteLines();

  Stopwatch clock_;
  std::int64_t rank_;
  Descriptor trace_;
  Failure failure_;
  std::mutex mutex_;  ///< Guards what follows.
  Traffic traffic_;
  std::string lines_;
};

}  // namespace sheaf

#pragma once

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <cstdint>
#include <functional>
#include <memory>

#include "sheaf/base/clock.hpp"
#include "workloads/common/team.hpp"

namespace sheaf::workloads {

/// Plays a program that sets an entry's values for one event after another. For one thread.
class EventFeed {
 public:
  virtual ~EventFeed() = default;
  virtual std::unique_ptr<ROOT::RNTupleModel> MakeModel() const = 0;
  /// Returns what sets the entry's values to those of an event.
  virtual std::function<void(std::uint64_t)> Bind(ROOT::REntry& entry) = 0;

  /// Fills the events [first, last) into a writer of sheaf or ROOT, or fewer if the worker is told to stop. Returns
  /// the seconds that setting their values took.
  template <typename Target>
  double FillInto(Target& target, std::uint64_t first, std::uint64_t last, Worker& worker) {
    constexpr std::uint64_t kEntriesPerReport = 256;
    const auto entry = target.CreateEntry();
    const auto set = Bind(*entry);
    double seconds = 0;
    for (std::uint64_t next = first; next < last;) {
      const std::uint64_t count = std::min(kEntriesPerReport, last - next);
      for (const std::uint64_t end = next + count; next < end; ++next) {
        const Stopwatch watch;
        set(next);
        seconds += watch.Seconds();
        target.Fill(*entry);
      }
      if (!worker.Advance(count)) break;
    }
    return seconds;
  }
};

}  // namespace sheaf::workloads

#pragma once

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "sheaf/writer.hpp"
#include "workloads/common/team.hpp"

namespace sheaf::workloads {

/// One writer's events of the synthetic workload: an id, and a Poisson(5) number of floats uniform in [0, 100).
///
/// Random numbers are drawn at construction, outside the measured time, into pools that are then cycled through. The
/// pools are longer than a page and of prime length, so that no page repeats within itself or equals another.
class SyntheticEvents {
 public:
  static constexpr const char* kDataset = "Events";
  static std::unique_ptr<ROOT::RNTupleModel> MakeModel();

  SyntheticEvents() = default;
  SyntheticEvents(std::uint64_t writer, std::uint64_t entries, std::uint64_t pageSize);

  /// Fills all events into a sheaf::Writer or a ROOT fill context, or fewer if the worker is told to stop.
  /// Returns the number of particles.
  template <typename Target>
  std::uint64_t FillInto(Target& target, Worker& worker) const {
    constexpr std::uint64_t kEntriesPerReport = 4096;
    const auto entry = target.CreateEntry();
    std::uint64_t& eventId = *entry->template GetPtr<std::uint64_t>("eventId");
    std::vector<float>& particles = *entry->template GetPtr<std::vector<float>>("particles");
    std::size_t nextSize = 0;
    std::size_t nextValue = 0;
    std::uint64_t total = 0;
    for (std::uint64_t done = 0; done < entries_;) {
      const std::uint64_t count = std::min(kEntriesPerReport, entries_ - done);
      for (const std::uint64_t end = done + count; done < end; ++done) {
        const std::size_t size = sizes_[nextSize];
        eventId = firstId_ + done;
        particles.assign(&values_[nextValue], &values_[nextValue + size]);
        target.Fill(*entry);
        total += size;
        if (++nextSize == sizes_.size()) nextSize = 0;
        nextValue += size;
        if (nextValue >= period_) nextValue -= period_;
      }
      if (!worker.Advance(count)) break;
    }
    return total;
  }

  /// The same events, as columnar arrays.
  void FillBatchesInto(Writer& writer, Worker& worker) const;

 private:
  std::uint64_t firstId_ = 0;
  std::uint64_t entries_ = 0;
  std::vector<std::uint8_t> sizes_;
  std::size_t period_ = 0;
  std::vector<float> values_;  ///< `period_` values, then the first ones again, so that no event wraps around.
};

/// Collective. The events of this rank's writers, by thread.
std::vector<SyntheticEvents> DrawEvents(const Team& team, std::uint64_t entriesPerWriter, std::uint64_t pageSize);

}  // namespace sheaf::workloads

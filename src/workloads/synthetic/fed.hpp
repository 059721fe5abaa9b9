#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "workloads/common/event_feed.hpp"
#include "workloads/synthetic/synthetic.hpp"

namespace sheaf::workloads {

/// The feeds of this rank's writers, and the time that they take for themselves.
class Feeds {
 public:
  using Make = std::function<std::unique_ptr<EventFeed>(std::uint64_t writer)>;

  /// Collective.
  Feeds(const Team& team, std::uint64_t entriesPerWriter, const Make& make);

  std::unique_ptr<ROOT::RNTupleModel> MakeModel() const { return feeds_.front()->MakeModel(); }
  template <typename Target>
  void FillInto(Target& target, Worker& worker) {
    const std::uint64_t first = worker.Index() * entries_;
    seconds_[worker.Thread()] = feeds_[worker.Thread()]->FillInto(target, first, first + entries_, worker);
  }
  /// Collective. Takes out of the result the time that every writer spent on setting values.
  void Discount(const Group& group, WriteResult& result) const;

 private:
  std::uint64_t entries_;
  std::vector<std::unique_ptr<EventFeed>> feeds_;
  std::vector<double> seconds_;
};

/// Collective. As WriteSynthetic, with other events.
WriteResult WriteFed(const Team& team, const SyntheticJob& job, Feeds& feeds);

}  // namespace sheaf::workloads

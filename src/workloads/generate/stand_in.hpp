#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "workloads/common/random.hpp"
#include "workloads/common/team.hpp"

namespace sheaf::workloads {

/// Made-up events in the shape of a public dataset. It holds one event, in flat columns. For one thread.
class StandIn {
 public:
  /// The most items that a collection has in one event.
  static constexpr std::uint32_t kMostItems = 128;

  /// The columns "NAME_..." have as many values as the column "nNAME" says.
  struct Collection {
    std::string name;
    std::uint32_t* size = nullptr;  ///< Null for columns with one value.
  };
  struct Column {
    std::string name;
    Collection collection;
    std::variant<bool*, std::int32_t*, std::uint32_t*, std::uint64_t*, float*, double*> values;
  };

  StandIn() = default;
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  virtual ~StandIn() = default;

  virtual const char* Dataset() const = 0;
  const std::vector<Column>& Columns() const { return columns_; }

  /// An event depends on the seed and its number only.
  void DrawEvent(std::uint64_t seed, std::uint64_t event) {
    Random random(seed, event);
    Draw(event, random);
  }
  /// Draws the events [first, last) and calls `take` after each, until the worker must stop.
  void DrawRange(std::uint64_t seed, std::uint64_t first, std::uint64_t last, Worker& worker,
                 const std::function<void()>& take) {
    constexpr std::uint64_t kEntriesPerReport = 256;
    for (std::uint64_t next = first; next < last;) {
      const std::uint64_t count = std::min(kEntriesPerReport, last - next);
      for (const std::uint64_t end = next + count; next < end; ++next) {
        DrawEvent(seed, next);
        take();
      }
      if (!worker.Advance(count)) return;
    }
  }

 protected:
  virtual void Draw(std::uint64_t event, Random& random) = 0;

  /// Returns where the column's values go.
  template <typename T>
  T* Add(const std::string& name, const Collection& collection) {
    const auto values = std::make_shared<std::array<T, kMostItems>>();
    storage_.push_back(values);
    columns_.push_back({.name = name, .collection = collection, .values = values->data()});
    return values->data();
  }
  template <typename T>
  T* Add(const std::string& name) {
    return Add<T>(name, Collection());
  }
  Collection AddCollection(const std::string& name) { return {.name = name, .size = Add<std::uint32_t>("n" + name)}; }

 private:
  std::vector<Column> columns_;
  std::vector<std::shared_ptr<void>> storage_;
};

/// LHCb's decays of B mesons into three hadrons.
std::unique_ptr<StandIn> MakeB2hhh();
/// CMS's top pairs as NanoAOD.
std::unique_ptr<StandIn> MakeNanoAod();

}  // namespace sheaf::workloads

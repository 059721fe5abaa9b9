#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sheaf/fill/page_builder.hpp"
#include "sheaf/rootio/connected_model.hpp"

namespace sheaf {

/// Gives a PageBuilder the elements that ROOT's fields would make of entries, by a plan that is made once. Only the
/// fields that have no step of their own go through ROOT. For one thread at a time.
class EntryFiller final : private rootio::ElementReceiver {
 public:
  /// Works on a clone of `model`, whose columns are those of `builder`.
  EntryFiller(const ROOT::RNTupleModel& model, const rootio::FillSettings& settings, PageBuilder& builder);

  const ROOT::RNTupleModel& Model() const { return model_.Model(); }
  /// Returns the entry's size. A UsageError has changed nothing. After another exception, the open cluster may hold a
  /// part of the entry and must not be ended.
  std::size_t Fill(const ROOT::REntry& entry);
  /// Call it before anything else is added to the builder.
  void Yield();
  void EndCluster();
  /// Ends the cluster, and stores the field with another of its column representations from now on.
  void SetRepresentation(const std::string& field, std::uint16_t index);

 private:
  using Step = rootio::FillStep;

  /// Where an entry has it.
  struct Place {
    std::uint32_t value = 0;
    std::uint32_t offset = 0;
  };
  /// A collection of numbers that is in no other. Neighbours share their offsets while they are equally long.
  struct Series {
    Place place;
    Step::Kind kind = Step::Kind::kVector;
    bool shares = false;
    std::uint8_t itemShift = 0;  ///< An item has 1 << itemShift bytes.
    std::uint8_t packedSize = 0;
    std::uint32_t offsets = 0;
    std::uint32_t items = 0;
  };

  void Assign(std::uint32_t value, Step step);
  void Begin();
  template <std::size_t kShift>
  char* Stage(char* row) const;
  std::size_t AddSeries();
  /// Takes the steps for `count` values that start `stride` bytes apart.
  std::size_t Run(std::span<const Step> steps, const char* first, std::size_t count, std::size_t stride);
  std::size_t RunBits(const Step& step, const std::vector<bool>& bits);
  void Transpose();
  /// Leaves the builder with whole entries.
  void Drain();

  void AddElements(std::uint32_t column, ByteView elements) override;
  void SuppressColumn(std::uint32_t column) override { builder_->SuppressColumn(column); }

  PageBuilder* builder_;
  rootio::ConnectedModel model_;
  std::vector<const char*> values_;

  /// Single numbers, by the logarithm of their size. They are staged in rows, so that an entry writes to one place.
  std::array<std::vector<Place>, 4> numbers_;
  std::array<std::vector<std::uint32_t>, 4> numberColumns_;
  std::size_t rowSize_ = 0;
  std::size_t mostRows_ = 0;
  std::size_t rows_ = 0;
  Buffer staged_;
  char* nextRow_ = nullptr;

  std::vector<Series> series_;
  std::vector<std::pair<std::uint32_t, Step>> others_;  ///< With their values.
  std::size_t fixedSize_ = 0;                           ///< Of the numbers, and of the series' offsets.
  bool usesRoot_ = false;
  std::map<std::uint32_t, std::uint64_t> itemsBeforeRoot_;  ///< By column, where ROOT's offsets start from 0.

  std::uint64_t entries_ = 0;  ///< That the builder has not been told of, with their bytes.
  std::uint64_t bytes_ = 0;
  std::uint64_t room_ = 0;
};

}  // namespace sheaf

#pragma once

#include "sheaf/fill/page_builder.hpp"
#include "sheaf/progress.hpp"
#include "sheaf/trees/branch_reader.hpp"

namespace sheaf::trees {

/// Turns branches of a tree into the pages of an RNTuple, with a field for each. For one thread at a time.
class Converter {
 public:
  /// Throws, naming each branch that cannot be converted. The arguments must outlive it.
  Converter(const SharedTree& shared, const ByteSource& source, const std::vector<const Branch*>& branches);

  /// Its members are the fields, in the order of the branches.
  const PlainField& Top() const { return top_; }
  /// Hands `receiver` whole clusters of `header`, which was made from Top.
  void Feed(std::uint64_t first, std::uint64_t last, ByteView header, const rootio::FillSettings& settings,
            PageReceiver& receiver, const Progress& progress);
  const BasketLoader& Loader() const { return loader_; }

 private:
  /// Where one of a reader's columns goes.
  struct Outlet {
    const Column* from;
    std::uint32_t to;
    bool holdsOffsets;
  };

  void AddOutlets(const BranchReader& reader, const PlainField& field);
  /// The entries at which all streams start a basket.
  std::vector<std::uint64_t> FindCommonStarts() const;

  const Tree* tree_;
  BasketLoader loader_;
  std::vector<BranchReader> readers_;
  std::vector<std::vector<Outlet>> outlets_;  ///< Of each reader.
  std::uint32_t columns_ = 0;
  std::map<std::uint32_t, std::size_t> steppedBits_;  ///< By column, where its elements are the steps themselves.
  PlainField top_;
};

}  // namespace sheaf::trees

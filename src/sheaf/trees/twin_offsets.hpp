#pragma once

#include <vector>

#include "sheaf/fill/page_builder.hpp"

namespace sheaf::trees {

/// Adds the offsets of top-level collections. Neighbours such as Jet_pt and Jet_eta share their pages for as long as
/// they are equally long, so those are held, packed and compressed once.
class TwinOffsets {
 public:
  /// `columns` ascend, and are coded alike.
  TwinOffsets(std::vector<std::uint32_t> columns, PageBuilder& builder)
      : columns_(std::move(columns)), builder_(&builder) {}

  void BeginStep() {
    next_ = 0;
    if (!builder_->IsEmpty()) return;
    builder_->Share(columns_);
    shares_.assign(columns_.size(), true);
  }
  bool IsNext(std::uint32_t column) const { return next_ < columns_.size() && columns_[next_] == column; }
  /// More of the next column's offsets in this step. They start with 0.
  void Add(std::span<const std::uint64_t> offsets) {
    const std::size_t had = own_.size();
    const std::uint64_t shift = own_.back();
    own_.insert(own_.end(), offsets.begin() + 1, offsets.end());
    for (std::uint64_t& offset : std::span(own_).subspan(had)) offset += shift;
  }
  /// Call it for each column in turn.
  void EndColumn() {
    if (next_ == 0 || !shares_[next_] || own_ != leading_) {
      if (next_ > 0 && shares_[next_]) builder_->Part(leader_, columns_[next_]);
      if (next_ > 0) Flush();
      shares_[next_] = false;
      leader_ = columns_[next_];
      leading_.swap(own_);
    }
    own_.assign(1, 0);
    if (++next_ == columns_.size()) Flush();
  }

 private:
  void Flush() { builder_->AddOffsets(leader_, std::span<const std::uint64_t>(leading_)); }

  std::vector<std::uint32_t> columns_;
  PageBuilder* builder_;
  std::vector<bool> shares_;  ///< With the one before, in the open cluster.
  std::size_t next_ = 0;
  std::uint32_t leader_ = 0;  ///< The first of those that share. Its offsets wait until all have been compared.
  std::vector<std::uint64_t> leading_;
  std::vector<std::uint64_t> own_{0};
};

}  // namespace sheaf::trees

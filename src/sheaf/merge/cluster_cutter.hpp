#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/pages.hpp"
#include "sheaf/fill/page_builder.hpp"
#include "sheaf/merge/field_match.hpp"

namespace sheaf::merge {

/// A cluster as a source gave it.
struct HeldCluster {
  struct Page {
    std::uint32_t column = 0;
    std::uint32_t elements = 0;
    std::size_t packedSize = 0;
    bool isCompressed = false;
    Bytes bytes;
  };

  std::vector<Page> pages;
  std::set<std::uint32_t> suppressed;
  std::uint64_t entries = 0;
  TypeSet streamedTypes;
};

/// Takes clusters apart, and makes pages and clusters of the writer's sizes from their entries.
class ClusterCutter final : private PageReceiver {
 public:
  /// `top` and `receiver` must outlive it.
  ClusterCutter(const FieldTree& top, const rootio::FillSettings& settings, PageReceiver& receiver);

  /// Adds these entries of a cluster whose columns fit together.
  void Add(const HeldCluster& cluster, Span entries);
  bool IsEmpty() const { return isEmpty_; }
  void Flush() { builder_.EndCluster(); }

 private:
  /// Goes through one column of the cluster, with one page unpacked.
  struct Cursor {
    Encoding encoding;
    rootio::PageCodec codec;
    std::vector<const HeldCluster::Page*> pages;
    std::size_t next = 0;
    std::vector<std::uint64_t> memory;
    ByteView unread;
    std::uint64_t end = 0;  ///< The last offset.
  };

  static std::vector<Cursor> MakeCursors(const FieldTree& top);
  std::vector<ColumnCoding> Codings() const;
  /// At least one element, and at most `most`.
  ByteView Read(Cursor& cursor, std::uint64_t most);
  void Move(const FieldTree& field, std::uint64_t values, bool keeps);
  void MoveValues(std::uint32_t column, std::uint64_t count, bool keeps);
  /// These return the number of items, for a variant those of each alternative.
  std::uint64_t MoveOffsets(std::uint32_t column, std::uint64_t count, bool keeps);
  std::vector<std::uint64_t> MoveChoices(std::uint32_t column, std::uint64_t count, std::size_t alternatives,
                                         bool keeps);

  // What the builder makes gets the suppressed columns and streamed classes of its entries.
  std::span<char> BeginPage(std::size_t packedSize) override { return receiver_->BeginPage(packedSize); }
  void EndPage(std::uint32_t column, std::uint32_t elements) override { receiver_->EndPage(column, elements); }
  void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t size) override {
    receiver_->AddCompressedPage(column, elements, bytes, size);
  }
  void SuppressColumn(std::uint32_t column) override { receiver_->SuppressColumn(column); }
  std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) override;

  const FieldTree* top_;
  PageReceiver* receiver_;
  std::vector<Cursor> cursors_;
  PageBuilder builder_;
  std::set<std::uint32_t> suppressed_;
  TypeSet streamedTypes_;
  bool isEmpty_ = true;
  Buffer unzipped_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace sheaf::merge

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "sheaf/base/columns.hpp"
#include "sheaf/base/pages.hpp"
#include "sheaf/rootio/filler.hpp"

namespace sheaf {

/// Cuts the elements of columns into packed pages and clusters, by the rules that ROOT follows for entries. It also
/// takes what ROOT's fields fill in between, so that both share pages. For one thread at a time.
class PageBuilder final : public ElementReceiver {
 public:
  PageBuilder(std::vector<ColumnCoding> columns, const rootio::FillSettings& settings, PageReceiver& receiver);

  std::size_t ElementSize(std::uint32_t column) const { return columns_[column].coding.elementSize; }
  /// How many more bytes of elements the open cluster should take.
  std::uint64_t Room() const { return target_ - std::min(target_, bytes_); }

  void AddValues(std::uint32_t column, const void* values, std::size_t count);
  /// Adds the collections that lie between consecutive `offsets`.
  template <typename Offset>
  void AddOffsets(std::uint32_t column, std::span<const Offset> offsets) {
    AddEnds(column, offsets.subspan(1), columns_[column].items - static_cast<std::uint64_t>(offsets.front()));
  }
  /// Adds variants, for each of which `tagOf` gives the tag of a VariantChoice.
  template <typename Variant, typename TagOf>
  void AddChoices(std::uint32_t column, std::span<const Variant> variants, const TagOf& tagOf) {
    std::vector<std::uint64_t>& chosen = columns_[column].chosen;
    for (; !variants.empty(); variants = variants.subspan(choices_.size())) {
      choices_.resize(std::min(kBlock, variants.size()));
      for (std::size_t i = 0; i < choices_.size(); ++i) {
        const std::uint32_t tag = tagOf(variants[i]);
        if (tag >= chosen.size()) chosen.resize(tag + 1);
        choices_[i] = {.index = tag == 0 ? 0 : chosen[tag]++, .tag = tag};
      }
      AddValues(column, choices_.data(), choices_.size());
    }
  }
  /// Call it once each column has the entries' elements. Ends the cluster if that is full.
  void AddEntries(std::uint64_t entries);
  /// Adds an entry whose fields are the children of `top`, each a number or a collection of numbers. Returns its size.
  std::size_t AddPlainEntry(const FieldShape& top, std::span<const Elements> fields);
  void EndCluster();

  /// Runs `flush`, which makes ROOT pass on what it holds. Otherwise ROOT does so when a cluster is due.
  void TakeFromRoot(const std::function<void()>& flush);
  void AddElements(std::uint32_t column, const void* elements, std::size_t count) override;
  std::uint64_t EndElements(std::uint64_t entries) override;

 private:
  static constexpr std::size_t kBlock = 1024;

  struct Column {
    ColumnCoding coding;
    std::size_t packedSize = 0;         ///< Of one element.
    std::unique_ptr<char[]> memory;     // NOLINT(modernize-avoid-c-arrays): a vector would zero it.
    std::size_t capacity = 0;           ///< At most a page.
    std::size_t waiting = 0;            ///< Bytes in `memory`, fewer than make a page.
    std::uint64_t items = 0;            ///< Of the open cluster's collections.
    std::uint64_t itemsAtRoot = 0;      ///< The same where ROOT's offsets start from 0.
    std::vector<std::uint64_t> chosen;  ///< By tag, how many of the open cluster's variants have it.
  };

  template <typename Offset>
  void AddEnds(std::uint32_t column, std::span<const Offset> ends, std::uint64_t shift) {
    shifted_.resize(kBlock);
    for (; !ends.empty(); ends = ends.subspan(std::min(kBlock, ends.size()))) {
      const std::size_t count = std::min(kBlock, ends.size());
      for (std::size_t i = 0; i < count; ++i) shifted_[i] = static_cast<std::uint64_t>(ends[i]) + shift;
      columns_[column].items = shifted_[count - 1];
      AddValues(column, shifted_.data(), count);
    }
  }
  /// AddValues, with the usual case inline. If `isOne` always holds for the column, the copy needs no call.
  void Append(std::uint32_t id, const void* values, std::size_t count, bool isOne);
  void Grow(Column& column, std::size_t needed, std::size_t pageBytes);
  void WritePage(std::uint32_t column, ByteView elements);
  void WriteWaiting(std::uint32_t column);

  std::vector<Column> columns_;
  rootio::FillSettings settings_;
  PageReceiver* receiver_;
  std::vector<std::uint64_t> shifted_;
  std::vector<VariantChoice> choices_;
  std::uint64_t capacity_ = 0;  ///< Of all that waits.
  bool isTaking_ = false;

  std::uint64_t entries_ = 0;  ///< Of the open cluster, as are the bytes.
  std::uint64_t bytes_ = 0;
  std::uint64_t bytesAtRoot_ = 0;
  std::uint64_t target_;
  std::uint64_t allBytes_ = 0;  ///< Of earlier clusters, before and after compression.
  std::uint64_t allStoredBytes_ = 0;
};

}  // namespace sheaf

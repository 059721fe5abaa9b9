#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/pages.hpp"
#include "sheaf/merge/field_match.hpp"

namespace sheaf::merge {

/// Turns the pages of one schema into those of another that has the same fields, page by page: it renumbers the
/// columns, and changes the encodings that differ. Clusters stay what they are.
class Recoder final : public PageReceiver {
 public:
  /// `columns` is how many the source feeds. Throws UsageError, naming a field, unless `to` has the fields of `from`
  /// and holds their values.
  Recoder(const FieldTree& from, std::size_t columns, const FieldTree& to, PageReceiver& receiver);

  /// Whether it would pass everything on as it is.
  bool IsIdle() const;

  std::span<char> BeginPage(std::size_t packedSize) override { return page_ = packed_.Reserve(packedSize); }
  void EndPage(std::uint32_t column, std::uint32_t elements) override;
  void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize) override;
  void SuppressColumn(std::uint32_t /*column*/) override {}
  std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) override;

 private:
  /// A field with several representations on either side. A cluster keeps the first that has a page.
  struct Fork {
    std::vector<Representation> targets;
    std::vector<std::size_t> targetOf;  ///< For each representation of the source.
    std::optional<std::size_t> chosen;
  };
  /// The way from a column of the source to one of the dataset.
  struct Route {
    rootio::TreeColumn to;
    std::optional<std::size_t> fork;
    std::size_t representation = 0;
    std::optional<std::pair<rootio::PageCodec, rootio::PageCodec>> codecs;  ///< Unless pages pass as they are.
    bool readsOffsets = false;
    std::uint64_t end = 0;  ///< The last offset in this cluster.
    std::string field;
  };

  void MatchChildren(const FieldTree& from, const FieldTree& to, const std::string& path);
  void Match(const FieldTree& from, const FieldTree& to, const std::string& path);
  void AddRoute(const rootio::TreeColumn& from, Route route);
  bool IsTaken(const Route& route);
  void Pass(Route& route, std::uint32_t elements, ByteView packed);
  static void FitOffsets(Route& route, std::span<char> elements);
  void AddConstant(const rootio::TreeColumn& column, double value, std::uint64_t entries);

  PageReceiver* receiver_;
  std::vector<std::vector<Route>> routes_;  ///< By column of the source.
  std::vector<Fork> forks_;
  std::vector<std::pair<rootio::TreeColumn, double>> constants_;
  Buffer packed_;
  Buffer elements_;
  std::span<char> page_;
};

}  // namespace sheaf::merge

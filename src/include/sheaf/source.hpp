#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/error.hpp"
#include "sheaf/progress.hpp"

namespace sheaf {

class SourceBackend;

struct ReadResult {
  std::uint64_t entries = 0;
  /// The sum of a hash of each entry's values, so that the digests of parts add up. It does not depend on the order
  /// of entries or columns, on compression and encoding, or on whether a TTree or an RNTuple holds the values.
  std::uint64_t digest = 0;
  std::uint64_t sourceBytes = 0;  ///< Of pages or baskets, from the origin.
  std::uint64_t cacheBytes = 0;   ///< The same, from a cache.
};

/// Columns of an RNTuple or TTree, to read or to copy. For one thread at a time. An RNTuple needs no dictionaries.
/// Each path here may be a URL too. To read with options, such as a cache, open it with Inputs.
class Source {
 public:
  /// `columns` are names or patterns such as "Jet_*" of top-level fields or branches; none means all.
  /// Throws, listing what exists, for a name that matches nothing, and names any branch that it cannot convert.
  static Source Open(const std::string& path, const std::string& dataset, const std::vector<std::string>& columns = {});

  std::uint64_t GetEntries() const;
  /// The selected columns, by their names in the file.
  const std::vector<std::string>& GetColumns() const;
  bool IsTree() const;

  /// Reads and checks the entries [first, last); of an RNTuple, the clusters that start there.
  ReadResult Read(std::uint64_t first, std::uint64_t last, const Progress& progress = {});

  /// For sheaf's own use.
  SourceBackend& Backend() const { return *backend_; }

  Source(Source&& other) noexcept;
  Source& operator=(Source&& other) noexcept;
  ~Source();

 private:
  friend class Inputs;
  explicit Source(std::unique_ptr<SourceBackend> backend);

  std::unique_ptr<SourceBackend> backend_;
};

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/writer.hpp"

namespace sheaf {

struct DatasetState;

/// An RNTuple in a File. Copies refer to the same one, and all calls are thread-safe.
class Dataset {
 public:
  const std::string& GetName() const;
  /// One for each thread that fills. Never collective.
  Writer CreateWriter() const;

  /// The same RNTuple for writers with other fields, if the option `schemas` is "union". Never collective.
  Dataset WithFields(std::unique_ptr<ROOT::RNTupleModel> model) const;
  Dataset WithFields(const Source& source) const;

  /// For sheaf's own use. What a resumed file holds of the positions of Writer::CoverFrom: [first, last), ascending.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> GetCovered() const;

 private:
  friend class File;
  friend class FrameWriter;
  explicit Dataset(std::shared_ptr<DatasetState> state) : state_(std::move(state)) {}

  std::shared_ptr<DatasetState> state_;
};

}  // namespace sheaf

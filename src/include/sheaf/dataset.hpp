#pragma once

#include <memory>
#include <string>

#include "sheaf/writer.hpp"

namespace sheaf {

struct DatasetState;

/// An RNTuple in a File. Copies refer to the same one, and all calls are thread-safe.
class Dataset {
 public:
  const std::string& GetName() const;
  /// One for each thread that fills. Never collective.
  Writer CreateWriter() const;

 private:
  friend class File;
  friend class FrameWriter;
  explicit Dataset(std::shared_ptr<DatasetState> state) : state_(std::move(state)) {}

  std::shared_ptr<DatasetState> state_;
};

}  // namespace sheaf

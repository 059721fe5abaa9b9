#pragma once

#include <memory>
#include <string>

#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/placement/strategy.hpp"

namespace sheaf {

/// A file that every rank has open.
struct Opening {
  WriteOptions options;  ///< With nothing left on "auto", and `onWarning` set.
  Head head;
  Layout layout;
  Geometry geometry;
  std::unique_ptr<OutputFile> output;
  std::unique_ptr<Strategy> strategy;  ///< Uses `output`, so it is destroyed first.
};

/// Collective: checks and compares the options, creates the file on rank 0, opens it on the others, and starts the
/// strategy. Throws on all ranks together, and then leaves no file behind.
Opening OpenTogether(Group& group, const std::string& path, WriteOptions options, Failure& failure);

}  // namespace sheaf

#pragma once

#include <cstdint>

namespace sheaf {

/// What File::AddObject does with objects of one name, from any ranks and threads.
///
/// Those that are not added up are stored once if they are all equal. If they differ, they are stored as NAME_1,
/// NAME_2, ... in the order of ranks and calls, with a warning.
enum class Combine : std::uint8_t {
  /// Adds them up as hadd would, if they are histograms or the like and fit each other.
  kAdd,
  /// Never adds them up: for a table of weights that every rank holds.
  kOnce,
  /// Stores it as an earlier cycle of the name, which readers pass over.
  kSuperseded,
};

}  // namespace sheaf

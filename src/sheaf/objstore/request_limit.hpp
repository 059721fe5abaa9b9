#pragma once

#include <functional>
#include <span>

#include "sheaf/objstore/store.hpp"

namespace sheaf {

/// A server takes only so many items in one request.
constexpr std::size_t kMostValues = 256;

/// For a store in which a Get is one request. Hands `read` the same ranges in Gets that each have at most kMostValues,
/// where a part counts once for each value that it touches.
void ReadBounded(std::span<Get> gets, const std::function<void(std::span<Get>)>& read);

}  // namespace sheaf

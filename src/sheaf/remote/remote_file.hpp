#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/remote/retry.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {

std::shared_ptr<const Origin> OpenHttpFile(const std::string& url, const Patience& patience);
/// The threads of the process are spread over `connections` to each server.
std::shared_ptr<const Origin> OpenXRootDFile(const std::string& url, const Patience& patience,
                                             std::uint64_t connections);

}  // namespace sheaf

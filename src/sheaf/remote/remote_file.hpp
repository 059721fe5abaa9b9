#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// `timeout` is in seconds without an answer.
std::shared_ptr<const Origin> OpenHttpFile(const std::string& url, std::uint64_t timeout);
/// The threads of the process are spread over `connections` to each server.
std::shared_ptr<const Origin> OpenXRootDFile(const std::string& url, std::uint64_t timeout, std::uint64_t connections);

}  // namespace sheaf

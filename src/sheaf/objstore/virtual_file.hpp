#pragma once

#include <memory>
#include <string>

#include "sheaf/objstore/store.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// The dataset at a store's URL, as the bytes of an ordinary ROOT file. With `keepsQueues`, they outlast a read.
std::shared_ptr<const Origin> OpenVirtualFile(const std::string& url, const StoreSettings& settings, bool keepsQueues);

}  // namespace sheaf

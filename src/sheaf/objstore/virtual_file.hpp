#pragma once

#include <memory>
#include <string>

#include "sheaf/objstore/manifest.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// The dataset at a store's URL, as the bytes of an ordinary ROOT file. With `keepsQueues`, they outlast a read.
std::shared_ptr<const Origin> OpenVirtualFile(const std::string& url, const StoreSettings& settings, bool keepsQueues);

/// For recovery: the file of `image`, whatever the store's anchor says. If the image has no metadata, the store has
/// them. A blob that is missing reads as zeros, which fail every checksum.
std::shared_ptr<const Origin> OpenRemains(const std::string& url, const StoreSettings& settings, StoreImage image);
/// The same, of a file whose metadata are not stored yet, so that only its pages can be read.
std::shared_ptr<const Origin> OpenStoredPages(const std::string& url, const StoreSettings& settings,
                                              const StoreAnchor& anchor, ByteView index);

}  // namespace sheaf

#pragma once

#include <fcntl.h>

#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"

/// Talks to the Lustre client through its kernel interface, so that neither building nor running needs liblustreapi.
namespace sheaf::lustre {

/// O_LOV_DELAY_CREATE: with these flags, open(2) creates a file without giving it a layout.
constexpr int kDelayLayout = O_NOCTTY | O_ASYNC;
/// Of a file, its layout. Of a folder, that of new files in it.
constexpr const char* kLayoutAttribute = "lustre.lov";

/// Throws UsageError if Lustre has no such layout.
void Check(const Striping& striping);

/// Asks for the folder's layout, changed by what `striping` sets. `file` was created with kDelayLayout.
/// Success proves nothing: a site may have Lustre ignore the request.
void SetStriping(const Descriptor& file, const Striping& striping);
/// The same for the layout that `model` has.
void CopyStriping(const Descriptor& file, const Descriptor& model);

/// Fills in `striping`, `components` and `mirrors`. Leaves them if the file has no layout, or a foreign one.
void ReadStriping(const Descriptor& file, Layout& layout);

}  // namespace sheaf::lustre

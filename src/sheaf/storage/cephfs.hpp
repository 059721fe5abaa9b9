#pragma once

#include <cstdint>

#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"

/// Layouts on CephFS. The kernel client and ceph-fuse offer the same attributes for them.
namespace sheaf::cephfs {

/// Throws UsageError if CephFS has no such layout.
void Check(const Striping& striping);

/// `file` must be empty. What `striping` leaves open stays as the folder has it, unless it would not fit the rest.
void SetStriping(const Descriptor& file, const Striping& striping);
void CopyStriping(const Descriptor& file, const Descriptor& model);

void ReadStriping(const Descriptor& file, Layout& layout);

/// The stripe width of the file's erasure-coded pool if Ceph's monitors tell it, and otherwise 64 KiB.
std::uint64_t AutoAlignment(const Descriptor& file, const Striping& striping);

}  // namespace sheaf::cephfs

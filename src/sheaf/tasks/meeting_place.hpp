#pragma once

#include <memory>
#include <string>

#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/tasks/ledger.hpp"

// Beginning and finding a shared file. `path` is always that of the committed file.
namespace sheaf {

std::string SpellId(const Uuid& uuid);

struct FoundFile {
  std::unique_ptr<Ledger> ledger;
  TaskCounter counter;
  bool isCommitted = false;  ///< It is then open only to read.
};

/// The partial file, or else the committed one. With an `id`, only that very one. Throws, saying why, if there is none.
FoundFile FindSharedFile(const std::string& path, const std::string& id, bool mayWrite);

enum class Beginning : std::uint8_t {
  kAnew,    ///< Refuses a shared file that was begun before.
  kResume,  ///< Continues one with the same identity.
  kJoin,    ///< Continues any, and refuses a name that is taken.
};

/// Of any number of processes that call this together, one begins the file. Returns its id.
std::string BeginSharedFile(const std::string& path, const WriteOptions& options, Beginning beginning);

/// Throws UsageError if the options differ from what the file was begun with, where tasks must agree.
void RequireAsBegun(const FoundFile& file, const WriteOptions& options);

/// The header of the file while it is not committed.
Head HeadOf(const TaskCounter& counter, const std::string& path, std::uint32_t compression);

}  // namespace sheaf

#pragma once

#include <cstdint>

namespace sheaf {

/// Who may use what sheaf creates below a folder.
enum class Sharing : std::uint8_t {
  kNobody,  ///< Its user alone, who trusts no file of another.
  kUsual,   ///< Whom the umask allows. If others may write to the folder and it is not sticky, they may to all in it.
  kOthers   ///< The same, but in a sticky folder, others may read all and add their own.
};

}  // namespace sheaf

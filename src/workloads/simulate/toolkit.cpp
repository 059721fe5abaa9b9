#include "workloads/simulate/toolkit.hpp"

#include "workloads/common/installation.hpp"

namespace sheaf::workloads {

const Toolkit& Toolkit::Load() {
  return *reinterpret_cast<decltype(&SheafToolkit)>(LoadEntry("toolkit", "SheafToolkit"))();
}

}  // namespace sheaf::workloads

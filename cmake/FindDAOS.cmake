# Defines DAOS_FOUND and the target DAOS::DAOS for the DAOS client, which ships no CMake files.
find_path(DAOS_INCLUDE_DIR daos.h)
find_path(DAOS_UUID_INCLUDE_DIR uuid/uuid.h)
find_library(DAOS_LIBRARY daos PATH_SUFFIXES lib64)
# The texts of DAOS's errors are in this one.
find_library(DAOS_GURT_LIBRARY gurt PATH_SUFFIXES lib64)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(DAOS
  REQUIRED_VARS DAOS_LIBRARY DAOS_GURT_LIBRARY DAOS_INCLUDE_DIR DAOS_UUID_INCLUDE_DIR)
if(DAOS_FOUND AND NOT TARGET DAOS::DAOS)
  add_library(DAOS::DAOS INTERFACE IMPORTED)
  target_include_directories(DAOS::DAOS INTERFACE "${DAOS_INCLUDE_DIR}" "${DAOS_UUID_INCLUDE_DIR}")
  target_link_libraries(DAOS::DAOS INTERFACE "${DAOS_LIBRARY}" "${DAOS_GURT_LIBRARY}")
endif()

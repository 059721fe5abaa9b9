file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS sheaf/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/sheaf/(objstore/daos|rootio/frame)/[^/]*$")
add_library(sheaf SHARED ${library_sources})
add_library(sheaf::sheaf ALIAS sheaf)
unity_by_folder(sheaf)
target_include_directories(sheaf PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  PRIVATE .)
# For the command, the modules and the tests. The examples see the public headers alone.
add_library(sheaf-internals INTERFACE)
target_include_directories(sheaf-internals INTERFACE .)
target_link_libraries(sheaf-internals INTERFACE sheaf)
target_compile_features(sheaf PUBLIC cxx_std_20)
target_link_libraries(sheaf
  PUBLIC MPI::MPI_CXX ROOT::ROOTNTuple
  PRIVATE ROOT::RIO ROOT::Tree CURL::libcurl $<LINK_ONLY:LibXml2::LibXml2> $<LINK_ONLY:XRootD::XrdCl> Threads::Threads
          nlohmann_json::nlohmann_json plain::xxhash plain::zstd ${CMAKE_DL_LIBS})
set_source_files_properties(sheaf/rootio/version.cpp PROPERTIES COMPILE_DEFINITIONS SHEAF_VERSION="${PROJECT_VERSION}")
# No header tells whether ROOT reads its user's settings from another folder, but its library names the variable.
file(STRINGS "${ROOT_Core_LIBRARY}" moves_settings REGEX ROOTENV_USER_PATH LIMIT_COUNT 1)
if(moves_settings)
  target_compile_definitions(sheaf PRIVATE SHEAF_ROOT_MOVES_SETTINGS)
endif()
# XRootD's compile settings would rename the C library's file calls in every source.
file(GLOB xrootd_sources sheaf/remote/xrootd_*.cpp)
set_source_files_properties(${xrootd_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${XRootD_INCLUDE_DIR}")
set_source_files_properties(sheaf/remote/xml.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${LIBXML2_INCLUDE_DIR}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(sheaf/base/checksum.cpp PROPERTIES COMPILE_DEFINITIONS SHEAF_HAS_AVX2_CHECKSUM)
  set_source_files_properties(sheaf/base/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
# Calls inside the library, such as those behind each Fill, need not go through the dynamic linker.
target_compile_options(sheaf PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
# These inline ROOT's TBufferFile, which stores integers unaligned by design.
set_source_files_properties(sheaf/rootio/objects.cpp sheaf/rootio/types.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=alignment)
# This uses ROOT's histograms without being linked to them, and the check would need their type information.
set_source_files_properties(sheaf/rootio/labelled_bins.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
# Only source stays compatible, so a program must not load another release. A wheel holds no links, and copies would
# load as different libraries.
if(NOT SKBUILD)
  set_target_properties(sheaf PROPERTIES SOVERSION ${PROJECT_VERSION})
endif()

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.cpp baselines/*.cpp workloads/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/(simulate/toolkit|baselines/importer)/[^/]*$")
file(GLOB_RECURSE other_sources CONFIGURE_DEPENDS *.hpp ../python/*.py ../python/*.hpp workloads/simulate/toolkit/*.cpp)
add_custom_command(OUTPUT build_id.cpp
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${CMAKE_CURRENT_SOURCE_DIR}" -DOUTPUT=build_id.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/WriteBuildId.cmake"
  DEPENDS ${library_sources} ${command_sources} ${other_sources}
  VERBATIM)
add_executable(sheaf-command ${command_sources} "${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp")
unity_by_folder(sheaf-command)
target_link_libraries(sheaf-command PRIVATE
  sheaf-internals ROOT::RIO ROOT::Tree ROOT::Imt CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(sheaf-command PROPERTIES
  OUTPUT_NAME sheaf
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set_target_properties(sheaf sheaf-command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# `sheaf analyze` finds the Python package beside libsheaf, in the build tree as in a prefix.
file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sheaf")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sheaf/python" SYMBOLIC)
set(python_from_bin ../lib/sheaf/python)
configure_file(../cmake/sheaf-sweep.in "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sheaf-sweep" @ONLY)

add_subdirectory(baselines/importer)
add_subdirectory(workloads/simulate/toolkit)
add_subdirectory(sheaf/objstore/daos)
add_subdirectory(sheaf/rootio/frame)

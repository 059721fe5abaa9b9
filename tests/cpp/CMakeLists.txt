find_package(GTest REQUIRED)

# Injects errors into system calls and logs them. Linked into the tests, and preloaded into the command.
add_library(sheaf-faults SHARED support/faults.cpp)
add_library(sheaf-mpi-faults SHARED support/mpi_faults.cpp)
target_link_libraries(sheaf-mpi-faults PRIVATE MPI::MPI_CXX)
add_library(sheaf-lustre-stand-in SHARED support/lustre_stand_in.cpp)

add_subdirectory(daos)

add_library(SheafTestClasses SHARED)
target_include_directories(SheafTestClasses PUBLIC support)
target_link_libraries(SheafTestClasses PUBLIC ROOT::Core ROOT::RIO)
ROOT_GENERATE_DICTIONARY(test_classes_dictionary classes.hpp NOINSTALL
  MODULE SheafTestClasses LINKDEF support/classes_linkdef.h)

add_library(sheaf-test-support STATIC support/support.cpp)
target_include_directories(sheaf-test-support PUBLIC .)
target_link_libraries(sheaf-test-support PUBLIC sheaf-faults sheaf-internals SheafTestClasses ROOT::Hist GTest::gmock)
# Nothing refers to the dictionary by a symbol.
target_link_options(sheaf-test-support PUBLIC LINKER:--no-as-needed)
# The tests spend their time in the library, and compile three times faster this way.
target_compile_options(sheaf-test-support PUBLIC -O0)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/store_contract_test.cpp$")
add_executable(sheaf-tests ${sources})
unity_by_folder(sheaf-tests)
target_link_libraries(sheaf-tests PRIVATE sheaf-test-support GTest::gtest_main)

configure_file(../command/classes.root "${PROJECT_BINARY_DIR}/classes.root" COPYONLY)

add_executable(sheaf-store-tests store_contract_test.cpp)
target_link_libraries(sheaf-store-tests PRIVATE sheaf-internals Threads::Threads GTest::gmock GTest::gtest_main)
target_compile_options(sheaf-store-tests PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS mpi/*.cpp)
add_executable(sheaf-mpi-tests ${sources})
unity_by_folder(sheaf-mpi-tests)
target_link_libraries(sheaf-mpi-tests PRIVATE sheaf-test-support)

add_executable(sheaf-fail-each fail_each/injector.cpp fail_each/main.cpp)
target_link_libraries(sheaf-fail-each PRIVATE sheaf ${CMAKE_DL_LIBS})
target_compile_options(sheaf-fail-each PRIVATE -O0)
set_target_properties(sheaf-fail-each PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD OFF)

add_executable(sheaf-plain-reader plain_reader.cpp)
target_link_libraries(sheaf-plain-reader PRIVATE ROOT::ROOTNTuple)
target_compile_options(sheaf-plain-reader PRIVATE -O0)

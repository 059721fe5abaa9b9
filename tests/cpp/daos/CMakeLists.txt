# The stand-in for libdaos, and sheaf's DAOS module on top of it. Only LD_LIBRARY_PATH leads libsheaf to their folder.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/daos-stand-in")
add_compile_options(-O0)

add_library(daos-stand-in SHARED stand_in_calls.cpp stand_in_faults.cpp stand_in_objects.cpp)
target_include_directories(daos-stand-in SYSTEM PUBLIC include)
target_include_directories(daos-stand-in PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/src/include")
add_daos_module(sheaf-daos-on-stand-in daos-stand-in)

add_executable(sheaf-daos-tests module_test.cpp stand_in_test.cpp)
target_link_libraries(sheaf-daos-tests PRIVATE sheaf-daos-on-stand-in daos-stand-in sheaf-internals GTest::gmock GTest::gtest_main)

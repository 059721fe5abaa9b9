# Builds inside sheaf's own build, or alone against an installed sheaf:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(sheaf-examples LANGUAGES CXX)

if(NOT TARGET sheaf::sheaf)
  find_package(sheaf REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(example-write-events write_events.cpp)
target_link_libraries(example-write-events PRIVATE sheaf::sheaf)
add_executable(example-output-module output_module.cpp)
target_link_libraries(example-output-module PRIVATE sheaf::sheaf Threads::Threads)
if(TARGET ROOT::ROOTDataFrame)
  add_executable(example-snapshot snapshot.cpp)
  target_link_libraries(example-snapshot PRIVATE sheaf::sheaf ROOT::ROOTDataFrame)
endif()

add_executable(example-write-events write_events.cpp)
target_link_libraries(example-write-events PRIVATE sheaf::sheaf)
add_executable(example-output-module output_module.cpp)
target_link_libraries(example-output-module PRIVATE sheaf::sheaf Threads::Threads)

add_executable(example-write-events write_events.cpp)
target_link_libraries(example-write-events PRIVATE sheaf::sheaf)

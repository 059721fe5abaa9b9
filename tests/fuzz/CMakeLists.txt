# Without libFuzzer it is only compiled, so that it keeps up with the library.
if(SHEAF_LINK_FUZZER)
  add_executable(sheaf-fuzz scanner_fuzz.cpp)
  target_link_options(sheaf-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(sheaf-fuzz OBJECT scanner_fuzz.cpp)
endif()
target_link_libraries(sheaf-fuzz PRIVATE sheaf-internals)

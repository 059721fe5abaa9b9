# Defines the target plain::NAME for a library NAME with a header NAME.h. Not every packager ships CMake files for these.
function(find_plain_library name)
  find_path(${name}_INCLUDE_DIR ${name}.h REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(plain::${name} UNKNOWN IMPORTED)
  set_target_properties(plain::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

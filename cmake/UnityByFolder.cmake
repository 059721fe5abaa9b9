# Compiles the sources of each folder of TARGET as one, unless CMAKE_UNITY_BUILD is off. Most of a file's time goes into
# the headers that it shares with its neighbours, so this halves a fresh build. Names in unnamed namespaces must differ
# within a folder, and the folders of cli and of workloads each count as one. A source with compile settings of its own stays apart.
function(unity_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    string(REGEX REPLACE "/(cli|workloads)/[a-z_]+/([^/]+)$" "/\\1/\\2" path "${path}")
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" is_generated)
    if(NOT is_generated)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
    endif()
  endforeach()
endfunction()

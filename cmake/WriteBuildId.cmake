# Writes OUTPUT, a source file with a hash of everything under SOURCES and of the Python package. Result records carry
# it, so that a sweep can tell builds apart that have one version number.
file(GLOB_RECURSE files RELATIVE "${SOURCES}" "${SOURCES}/*.cpp" "${SOURCES}/*.hpp"
  "${SOURCES}/../python/*.py" "${SOURCES}/../python/*.hpp")
set(hashes "")
foreach(name IN LISTS files)
  file(SHA256 "${SOURCES}/${name}" hash)
  string(APPEND hashes "${name} ${hash}\n")
endforeach()
string(SHA256 id "${hashes}")
string(SUBSTRING "${id}" 0 16 id)
file(WRITE "${OUTPUT}" "namespace sheaf::cli {\nextern const char* const kBuildId = \"${id}\";\n}\n")

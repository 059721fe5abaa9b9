# Pythia 8 ships no CMake files.
find_path(pythia8_INCLUDE_DIR Pythia8/Pythia.h HINTS ENV PYTHIA8 PATH_SUFFIXES include)
find_library(pythia8_LIBRARY pythia8 HINTS ENV PYTHIA8 PATH_SUFFIXES lib)
set(pythia8_found OFF)
if(pythia8_INCLUDE_DIR AND pythia8_LIBRARY)
  set(pythia8_found ON)
endif()

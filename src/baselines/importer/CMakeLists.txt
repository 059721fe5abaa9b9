# A module, as ROOT's importer brings the libraries of its histograms.
add_library(sheaf-importer MODULE module.cpp)
target_link_libraries(sheaf-importer PRIVATE sheaf-internals ROOT::ROOTNTupleUtil)
set_target_properties(sheaf-importer PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(sheaf-command sheaf-importer)
install(TARGETS sheaf-importer LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")

# A module, so that only programs that write a data frame load RDataFrame and the many libraries behind it.
if(TARGET ROOT::ROOTDataFrame)
  add_library(sheaf-frame MODULE action.cpp selection.cpp)
  unity_by_folder(sheaf-frame)
  target_link_libraries(sheaf-frame PRIVATE sheaf-internals ROOT::ROOTDataFrame)
  set_target_properties(sheaf-frame PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(sheaf-command sheaf-frame)
  install(TARGETS sheaf-frame LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

# Defines TARGET, a libsheaf-daos.so on top of the given libraries. The tests make another one on their stand-in.
function(add_daos_module target)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp")
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE sheaf-internals Threads::Threads ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME sheaf-daos CXX_VISIBILITY_PRESET hidden)
endfunction()

if(SHEAF_WITH_DAOS)
  if(NOT DAOS_FOUND)
    message(FATAL_ERROR "SHEAF_WITH_DAOS needs daos.h, uuid/uuid.h, libdaos and libgurt; set DAOS_ROOT to their prefix")
  endif()
  add_daos_module(sheaf-daos DAOS::DAOS)
  set_target_properties(sheaf-daos PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  # libsheaf loads the module by its name.
  set_property(TARGET sheaf APPEND PROPERTY BUILD_RPATH "$ORIGIN")
  set_property(TARGET sheaf APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  install(TARGETS sheaf-daos)
endif()

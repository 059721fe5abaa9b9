# What `cmake --install` and the wheel hold. Every part finds the others by a relative path, so the prefix can be moved.
include(CMakePackageConfigHelpers)

option(SHEAF_INSTALL_HARNESS "Install sheaf-sweep and its workflows" ON)

install(TARGETS sheaf EXPORT sheafTargets)
install(TARGETS sheaf-command)

install(DIRECTORY src/include/sheaf TYPE INCLUDE)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/sheaf")
install(EXPORT sheafTargets NAMESPACE sheaf:: DESTINATION "${package_folder}")
configure_package_config_file(cmake/sheafConfig.cmake.in package/sheafConfig.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(package/sheafConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")

# The Python module and the harness lie as in the checkout.
set(home "${CMAKE_INSTALL_LIBDIR}/sheaf")
install(DIRECTORY python/sheaf DESTINATION "${home}/python" PATTERN __pycache__ EXCLUDE)
if(SHEAF_INSTALL_HARNESS)
  install(DIRECTORY analysis data paper reframe workflows DESTINATION "${home}" PATTERN __pycache__ EXCLUDE)
  install(FILES Snakefile DESTINATION "${home}")
endif()
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")

if(SKBUILD)
  # pip writes sheaf-sweep. This leads Python from lib/pythonX.Y/site-packages to the module.
  file(WRITE "${PROJECT_BINARY_DIR}/sheaf.pth" "../../../lib/sheaf/python\n")
  install(FILES "${PROJECT_BINARY_DIR}/sheaf.pth" DESTINATION "${SKBUILD_PLATLIB_DIR}")
else()
  # It declares the entry point that pip otherwise does.
  install(DIRECTORY python/sheaf_fsspec-1.dist-info DESTINATION "${home}/python")
endif()
if(SHEAF_INSTALL_HARNESS AND NOT SKBUILD)
  file(RELATIVE_PATH python_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/sheaf/python")
  configure_file(cmake/sheaf-sweep.in installed/sheaf-sweep @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/installed/sheaf-sweep" TYPE BIN)
endif()

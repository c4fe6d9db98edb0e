# Install rules and the CPack archive. No installed file holds an absolute path.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/stridepack")

install(TARGETS stridepack EXPORT stridepack-targets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT stridepack-targets NAMESPACE stridepack:: DESTINATION "${package_dir}")

write_basic_package_version_file(stridepack-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  cmake/stridepack-config.cmake
  cmake/Dependencies.cmake
  "${PROJECT_BINARY_DIR}/stridepack-config-version.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
# With only an archive installed, plain `pkg-config --libs` must name all that it needs.
set(pc_libs "-lstridepack -lpthreadpool")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND pc_libs " -lcpuinfo -lm")
endif()
configure_file(cmake/stridepack.pc.in stridepack.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/stridepack.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(is_top_level)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME
    "stridepack-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  include(CPack)
endif()

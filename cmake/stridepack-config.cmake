# What find_package(stridepack) reads. Defines stridepack::stridepack.

include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
if(STRIDEPACK_MISSING_DEPENDENCIES)
  set(stridepack_FOUND FALSE)
  set(stridepack_NOT_FOUND_MESSAGE "${STRIDEPACK_MISSING_DEPENDENCIES}")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/stridepack-targets.cmake")

# CMake would add the C++ runtime to whatever links an archive of C++ objects. This one needs none.
get_target_property(stridepack_configurations stridepack::stridepack IMPORTED_CONFIGURATIONS)
foreach(stridepack_configuration IN LISTS stridepack_configurations)
  set_target_properties(stridepack::stridepack PROPERTIES
    IMPORTED_LINK_INTERFACE_LANGUAGES_${stridepack_configuration} C)
endforeach()

cmake_minimum_required(VERSION 3.18...3.25)

include(cmake/Version.cmake)
project(stridepack
  VERSION ${STRIDEPACK_VERSION}
  DESCRIPTION "Slices, pads, splits, joins, transposes and reduces tensors"
  LANGUAGES C CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(STRIDEPACK_BUILD_TESTS "Build the tests" OFF)
option(STRIDEPACK_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(STRIDEPACK_BUILD_EXAMPLES "Build the examples" OFF)
option(STRIDEPACK_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(STRIDEPACK_INSTALL "Generate the install rules" ${is_top_level})

if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build configuration" FORCE)
endif()

# These reach this directory and those below it, never a parent project.
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow)
if(STRIDEPACK_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

include(cmake/Dependencies.cmake)
if(STRIDEPACK_MISSING_DEPENDENCIES)
  message(FATAL_ERROR "${STRIDEPACK_MISSING_DEPENDENCIES}")
endif()
include(cmake/Library.cmake)
if(STRIDEPACK_INSTALL)
  include(cmake/Install.cmake)
endif()

if(STRIDEPACK_BUILD_TESTS OR STRIDEPACK_BUILD_EXAMPLES)
  enable_testing()
endif()
if(STRIDEPACK_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(STRIDEPACK_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(STRIDEPACK_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

# A user's C project. The package suite builds it once for each ROUTE to the library.
cmake_minimum_required(VERSION 3.18...3.25)
project(user LANGUAGES C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(PROGRAM user CACHE STRING "The program to build")
add_executable(user ${PROGRAM}.c)
target_link_libraries(user PRIVATE stridepack::stridepack)

if(ROUTE STREQUAL "find_package")
  find_package(stridepack ${VERSION} EXACT REQUIRED)
  return()
endif()

# The project's own dependencies.
foreach(name IN ITEMS cpuinfo pthreadpool)
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE -l${name})
endforeach()

if(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(stridepack GIT_REPOSITORY "${URL}" GIT_TAG main SOURCE_DIR "${SOURCE}")
  FetchContent_MakeAvailable(stridepack)
else()
  add_subdirectory("${SOURCE}" stridepack)
endif()

if(DEFINED CACHE{cpuinfo_LIBRARY} OR DEFINED CACHE{pthreadpool_LIBRARY})
  message(FATAL_ERROR "stridepack looked for installed dependencies, though this project has its own")
endif()

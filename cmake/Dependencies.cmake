# Defines stridepack::cpuinfo and stridepack::pthreadpool, or says what is missing in
# STRIDEPACK_MISSING_DEPENDENCIES. The installed package uses this file too. Nothing is downloaded.

# Takes a target that the including project has (vcpkg's are named "unofficial"), or else an
# installed header and library. find_package is not tried: Debian 12's CMake package of cpuinfo names
# files that do not exist, which would end the whole configuration.
function(stridepack_find_dependency name)
  if(TARGET stridepack::${name})
    return()
  endif()
  foreach(target IN ITEMS ${name} ${name}::${name} unofficial::${name})
    if(TARGET ${target})
      add_library(stridepack::${name} INTERFACE IMPORTED)
      target_link_libraries(stridepack::${name} INTERFACE ${target})
      return()
    endif()
  endforeach()

  find_path(${name}_INCLUDE_DIR ${name}.h)
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    find_package(Threads REQUIRED)
    add_library(stridepack::${name} INTERFACE IMPORTED)
    target_include_directories(stridepack::${name} INTERFACE "${${name}_INCLUDE_DIR}")
    # A static cpuinfo writes to Android's log.
    target_link_libraries(stridepack::${name} INTERFACE
      "${${name}_LIBRARY}" Threads::Threads $<$<PLATFORM_ID:Android>:log>)
  else()
    string(APPEND STRIDEPACK_MISSING_DEPENDENCIES
      "stridepack needs ${name}. Install it (Debian and Ubuntu: lib${name}-dev), add its prefix to "
      "CMAKE_PREFIX_PATH, or define a target named ${name} before adding stridepack.\n")
    set(STRIDEPACK_MISSING_DEPENDENCIES "${STRIDEPACK_MISSING_DEPENDENCIES}" PARENT_SCOPE)
  endif()
endfunction()

set(STRIDEPACK_MISSING_DEPENDENCIES "")
stridepack_find_dependency(cpuinfo)
stridepack_find_dependency(pthreadpool)

# The targets stridepack and stridepack_internal.

include("${CMAKE_CURRENT_LIST_DIR}/InstructionSets.cmake")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.cc")
foreach(source IN LISTS sources)
  if(source MATCHES "/src/microkernels/([^/]+)/[^/]+$")
    stridepack_isa_flags(${CMAKE_MATCH_1} flags)
    set_source_files_properties("${source}" PROPERTIES COMPILE_FLAGS "${flags}")
  endif()
endforeach()

add_library(stridepack ${sources})
add_library(stridepack::stridepack ALIAS stridepack)
target_include_directories(stridepack
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE "${PROJECT_SOURCE_DIR}")
# A caller's pool must come from the pthreadpool that the library runs it with, so that is public.
target_link_libraries(stridepack PUBLIC stridepack::pthreadpool PRIVATE stridepack::cpuinfo m)
target_compile_options(stridepack PRIVATE
  # The kernels are tuned at -O2, and a parent project without a build type gets it too.
  $<$<NOT:$<CONFIG:Debug>>:-O2>
  # C programs link the library without a C++ runtime.
  -fno-exceptions -fno-rtti -fno-threadsafe-statics
  # Floating-point operations are the ones written, whatever a parent project's flags, and never
  # set errno. src/cpu/float_rules.h refuses what is left.
  -ffp-contract=off -fno-fast-math -fno-math-errno
  $<$<CXX_COMPILER_ID:GNU>:-fno-single-precision-constant>
  # The linker can drop the operators and kernels that a program does not use.
  -ffunction-sections -fdata-sections)
# Kernels assert their contracts only in Debug builds, which the sanitizers' are.
target_compile_definitions(stridepack PRIVATE $<$<NOT:$<CONFIG:Debug>>:NDEBUG>)
if(STRIDEPACK_TARGETS_X86_32 OR STRIDEPACK_TARGETS_X86_64)
  target_compile_options(stridepack PRIVATE -msse2 -mfpmath=sse)
endif()
set_target_properties(stridepack PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  POSITION_INDEPENDENT_CODE ON
  # Each instruction set needs its own translation units, whatever a parent project prefers.
  UNITY_BUILD OFF
  DEFINE_SYMBOL SPK_BUILDING_SHARED
  LINKER_LANGUAGE C
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# What tests and benchmarks link to include "src/..." and reach symbols that are not exported.
add_library(stridepack_internal INTERFACE)
target_include_directories(stridepack_internal INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(stridepack_internal INTERFACE stridepack::cpuinfo stridepack::pthreadpool)

if(BUILD_SHARED_LIBS)
  # The export list also hides dependencies that are linked in statically.
  if(APPLE)
    target_link_options(stridepack PRIVATE "LINKER:-exported_symbol,_spk_*,-dead_strip")
  else()
    target_link_options(stridepack PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map,--as-needed,--gc-sections")
  endif()
  add_library(stridepack_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:stridepack>)
  set_target_properties(stridepack_archive PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(stridepack_archive PRIVATE stridepack::cpuinfo stridepack::pthreadpool m)
  target_link_libraries(stridepack_internal INTERFACE stridepack_archive)
else()
  target_link_libraries(stridepack_internal INTERFACE stridepack)
endif()

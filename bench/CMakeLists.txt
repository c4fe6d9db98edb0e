find_package(nlohmann_json REQUIRED)

# The programs link the library statically, as its users do, also when the build makes the shared
# library that the Python race loads.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(bench_support STATIC ${support_sources})
target_link_libraries(bench_support PUBLIC stridepack_internal nlohmann_json::nlohmann_json)

# Builds bench/NAME as the target bench_NAME.
function(add_bench_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" LINK)
  add_executable(bench_${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(bench_${name} PRIVATE ${program_LINK})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

file(GLOB sweep_sources CONFIGURE_DEPENDS sweep/*.cc)
add_bench_program(sweep ${sweep_sources} LINK bench_support)
file(GLOB tiny_sources CONFIGURE_DEPENDS tiny/*.cc)
add_bench_program(tiny ${tiny_sources} LINK bench_support ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # At a fixed address, so that a trace matches the disassembly.
  add_bench_program(probe estimate/probe.cc LINK bench_support -no-pie)
endif()

# A build for a phone can do without Google Benchmark.
if(CMAKE_CROSSCOMPILING)
  find_package(benchmark)
else()
  find_package(benchmark REQUIRED)
endif()
if(benchmark_FOUND)
  add_bench_program(operators operators.cc LINK bench_support benchmark::benchmark)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cc")
    add_bench_program(kernels kernels.cc LINK stridepack_internal benchmark::benchmark_main)
  endif()
endif()

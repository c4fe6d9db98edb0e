find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

# The programs link the library statically, as its users do, also when the build makes the shared
# library that the Python race loads.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(bench_support STATIC ${support_sources})
target_link_libraries(bench_support PUBLIC
  stridepack_internal benchmark::benchmark nlohmann_json::nlohmann_json)

# Builds bench/NAME as the target bench_NAME.
function(add_bench_program name)
  add_executable(bench_${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE bench_support ${CMAKE_DL_LIBS})
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

add_bench_program(operators operators.cc)
add_bench_program(sweep sweep/main.cc sweep/random_cases.cc)
add_bench_program(tiny tiny/main.cc)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cc")
  add_bench_program(kernels kernels.cc)
  target_link_libraries(bench_kernels PRIVATE benchmark::benchmark_main)
endif()

# Each directory named in STRIDEPACK_TESTS becomes the program <name>_test.

set(STRIDEPACK_TESTS "internal;api;onnx;docs;threads" CACHE STRING
  "Directories of test/ to build; large and fuzz (Clang only) can be added")

option(STRIDEPACK_TEST_UBSAN "The library traps on undefined behaviour, with no runtime" OFF)
if(STRIDEPACK_TEST_UBSAN)
  # A C caller may pass any int as an enum, and the tests do so to see it refused.
  target_compile_options(stridepack PRIVATE
    -O1 -UNDEBUG -fsanitize=undefined -fno-sanitize=enum -fsanitize-undefined-trap-on-error)
endif()

find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# More optimization would cost more time to compile than it saves in a run.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

# The reference needs IEEE 754 arithmetic as much as the library does.
if(STRIDEPACK_TARGETS_X86_32)
  add_compile_options(-msse2 -mfpmath=sse)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(stridepack_test_support STATIC ${support_sources})
target_link_libraries(stridepack_test_support PUBLIC stridepack_internal Threads::Threads)

foreach(name IN LISTS STRIDEPACK_TESTS)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc ${name}/*.c)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE stridepack_test_support)

  if(name STREQUAL "fuzz")
    target_link_options(fuzz_test PRIVATE -fsanitize=fuzzer)
    continue()
  endif()
  target_link_libraries(${name}_test PRIVATE GTest::gmock GTest::gtest_main)

  if(name STREQUAL "api")
    # A process picks its kernels once, so each instruction set gets a process of its own.
    if(STRIDEPACK_TARGETS_X86_64)
      set(isas portable sse41 avx2)
    else()
      set(isas portable)
    endif()
    foreach(isa IN LISTS isas)
      add_test(NAME api_${isa} COMMAND api_test)
      set_tests_properties(api_${isa} PROPERTIES
        ENVIRONMENT STRIDEPACK_MAX_ISA=${isa} LABELS capped)
    endforeach()
    add_test(NAME api_best COMMAND api_test)
  elseif(NOT name STREQUAL "large")  # That one needs gigabytes, and has a suite of its own.
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endforeach()

if(TARGET docs_test)
  target_compile_definitions(docs_test PRIVATE SPK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

if(TARGET onnx_test)
  find_package(Protobuf REQUIRED)
  find_package(ONNX REQUIRED)
  find_path(STRIDEPACK_ONNX_NODE_TESTS test_slice/model.onnx
    PATH_SUFFIXES share/libonnx-testdata/data/node REQUIRED)
  target_link_libraries(onnx_test PRIVATE onnx_proto)
  target_compile_definitions(onnx_test PRIVATE
    SPK_ONNX_NODE_TESTS="${STRIDEPACK_ONNX_NODE_TESTS}")
endif()

option(STRIDEPACK_BUILD_ONNXRUNTIME_EXAMPLE "Build the ONNX Runtime custom operators" OFF)

set(CMAKE_C_EXTENSIONS OFF)

add_executable(quickstart quickstart.c)
target_link_libraries(quickstart PRIVATE stridepack::stridepack)
add_test(NAME quickstart COMMAND quickstart)
set_tests_properties(quickstart PROPERTIES PASS_REGULAR_EXPRESSION "^2 1 2 3 2\n5 4 5 6 5\n$")

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_executable(prepare_image prepare_image/image.c prepare_image/main.c prepare_image/step.c)
target_compile_definitions(prepare_image PRIVATE _POSIX_C_SOURCE=199309L) # clock_gettime
target_link_libraries(prepare_image PRIVATE stridepack::stridepack PkgConfig::stb)
add_test(NAME prepare_image_test_card COMMAND prepare_image test_card.png)

# A photo far smaller than the border that is mirrored around it: 2x1 pixels, as a binary PPM.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/tiny.ppm" "P6 2 1 255\nABCDEF")
add_test(NAME prepare_image_tiny_photo COMMAND prepare_image tiny.png tiny.ppm)
set_tests_properties(prepare_image_tiny_photo
                     PROPERTIES PASS_REGULAR_EXPRESSION "blue -0.64, green -0.88, red -1.00.*are equal")

if(STRIDEPACK_BUILD_ONNXRUNTIME_EXAMPLE)
  add_subdirectory(onnxruntime)
endif()

# ONNX Runtime hands its API to the library that it loads, so only the header is needed.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h REQUIRED
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_package(Threads REQUIRED)

add_library(stridepack_onnxruntime MODULE
            attributes.c bridge.c conversion.c graph.c indexing.c kernel.c key.c operators.c
            register.c signatures.c)
# Strict C hides the read-write lock.
target_compile_definitions(stridepack_onnxruntime PRIVATE _POSIX_C_SOURCE=200809L)
set_target_properties(stridepack_onnxruntime PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(stridepack_onnxruntime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
target_link_libraries(stridepack_onnxruntime PRIVATE stridepack::stridepack Threads::Threads)

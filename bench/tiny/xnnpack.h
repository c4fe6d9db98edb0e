// The few XNNPACK calls that the tiny benchmark races, from a library that the user has built.
// They follow its operator API of August 2026 (commit 75db3c0).
#ifndef STRIDEPACK_BENCH_TINY_XNNPACK_H_
#define STRIDEPACK_BENCH_TINY_XNNPACK_H_

#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "stridepack.h"

namespace spk::bench {

class Xnnpack {
 public:
  using Op = struct xnn_operator*;
  using Sizes = const size_t*;

  static constexpr int kMean = 2, kConvert = 5;
  static constexpr int kFloat32 = 1, kFloat16 = 2, kQuantizedInt8 = 3, kQuantizedUint8 = 4;

  using CreatePlain = int(uint32_t flags, Op* out);
  using CreatePad = int(const void* value, uint32_t flags, Op* out);
  // Its quantization struct has the same layout as ours.
  using CreateReduce = int(int reduction, int datatype, const spk_quantization* input,
                           const spk_quantization* output, uint32_t flags, Op* out);
  using CreateUnary = int(int unary, int from, int to, const void* parameters, const void* table,
                          const spk_quantization* input, const spk_quantization* output,
                          uint32_t flags, Op* out);
  // Slice takes offsets and sizes, and pad the widths before and after.
  using ReshapeWindow = int(Op, size_t rank, Sizes shape, Sizes, Sizes, pthreadpool*);
  using ReshapeTranspose = int(Op, size_t rank, Sizes shape, Sizes perm, pthreadpool*);
  using ReshapeReduce = int(Op, size_t num_axes, const int64_t* axes, size_t rank, Sizes shape,
                            size_t* workspace_size, pthreadpool*);
  using ReshapeUnary = int(Op, size_t rows, size_t width, size_t input_stride, size_t output_stride,
                           pthreadpool*);
  using Setup = int(Op, const void* input, void* output);
  using SetupReduce = int(Op, void* workspace, const void* input, void* output);
  using Run = int(Op, pthreadpool*);

  // The library stays loaded, and its operators alive, until the program ends.
  explicit Xnnpack(const std::string& path) : library_(dlopen(path.c_str(), kOpenFlags)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    Check(Find<int(const void* allocator)>("xnn_initialize")(nullptr));
  }

  template <typename Function>
  Function* Find(const std::string& name) const {
    void* symbol = dlsym(library_, name.c_str());
    if (symbol == nullptr) throw std::runtime_error("XNNPACK does not export " + name);
    return reinterpret_cast<Function*>(symbol);
  }

  // Calls a create function with all its arguments but the flags and the result.
  template <typename Function, typename... Arguments>
  Op Create(const std::string& name, Arguments... arguments) const {
    Op op = nullptr;
    Check(Find<Function>("xnn_create_" + name)(arguments..., 0, &op));
    return op;
  }

  static void Check(int status) {
    if (status != 0) throw std::runtime_error("XNNPACK failed with " + std::to_string(status));
  }

 private:
  // XNNPACK must keep to its own copies of cpuinfo and pthreadpool, whose layouts differ by
  // version.
#ifdef RTLD_DEEPBIND
  static constexpr int kOpenFlags = RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND;
#else
  static constexpr int kOpenFlags = RTLD_NOW | RTLD_LOCAL;
#endif

  void* library_;
};

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_TINY_XNNPACK_H_

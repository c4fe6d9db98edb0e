// Makes a KernelList at compile time.
#ifndef SRC_MICROKERNELS_GENERIC_LIST_BUILDER_H_
#define SRC_MICROKERNELS_GENERIC_LIST_BUILDER_H_

#include "src/microkernels/kernel_list.h"

namespace spk {
namespace {

// Of two kernels with one key, Select prefers the one that was added first.
template <class KernelT>
struct Draft {
  using Kernel = KernelT;

  constexpr explicit Draft(const char* isa_name) : isa(isa_name) {}

  constexpr void Add(Kernel kernel) {
    kernel.isa = isa;
    kernels[size++] = kernel;
  }

  const char* isa;
  size_t size = 0;
  Kernel kernels[UINT8_MAX] = {};
};

template <class Kernel, size_t kSize>
struct SortedKernels {
  constexpr explicit SortedKernels(const Draft<Kernel>& draft) {
    for (size_t i = 0; i < kSize; ++i) ++starts[draft.kernels[i].key + 1];
    for (size_t key = 0; key < Kernel::kKeys; ++key) starts[key + 1] += starts[key];
    uint8_t placed[Kernel::kKeys] = {};
    for (size_t i = 0; i < kSize; ++i) {
      const size_t key = draft.kernels[i].key;
      kernels[starts[key] + placed[key]++] = draft.kernels[i];
    }
  }

  Kernel kernels[kSize] = {};
  uint8_t starts[Kernel::kKeys + 1] = {};
};

template <auto kMakeDraft>
constexpr SortedKernels<typename decltype(kMakeDraft())::Kernel, kMakeDraft().size> kSorted(
    kMakeDraft());

// The list of the kernels that kMakeDraft() returns.
template <auto kMakeDraft, class Kernel = typename decltype(kMakeDraft())::Kernel>
constexpr KernelList<Kernel> ListOf(const KernelList<Kernel>* narrower = nullptr) {
  const auto& sorted = kSorted<kMakeDraft>;
  return {sorted.kernels[0].isa, narrower, sorted.kernels,
          sorted.kernels + sorted.starts[Kernel::kKeys], sorted.starts};
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_LIST_BUILDER_H_

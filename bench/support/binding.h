// A case's operator, the calls that reshape it and set it up, and its tensors.
#ifndef STRIDEPACK_BENCH_SUPPORT_BINDING_H_
#define STRIDEPACK_BENCH_SUPPORT_BINDING_H_

#include <functional>
#include <vector>

#include "bench/support/case.h"
#include "bench/support/handles.h"
#include "stridepack/view.h"

namespace spk::bench {

using Pointers = std::vector<void*>;

struct Operand {
  size_t Bytes() const { return view.capacity * element_size; }

  // The elements that the operator uses of the buffer.
  spk_view view;
  size_t element_size;
  size_t alignment = 1;
  // Writes an input whose values bear on the speed.
  std::function<void(void*)> fill = nullptr;
  // Where indices choose among the view's elements, the bytes of the cache lines that they name.
  std::function<size_t()> bytes_touched = nullptr;
};

struct Binding {
  Operator op;
  std::function<spk_status(spk_operator_t)> reshape;
  std::function<spk_status(spk_operator_t, const Pointers& inputs, const Pointers& outputs)> setup =
      [](spk_operator_t self, const Pointers& from, const Pointers& to) {
        return spk_setup_operator(self, from[0], to[0]);
      };
  // The data comes last among the inputs, where "page_end" applies to it.
  std::vector<Operand> inputs, outputs;
  // Outputs that are dense, and have the first input's element size and the shapes that reshape
  // gives. The job appends them to `outputs`.
  size_t derived_outputs = 0;
};

// Each makes the operator of a case, or throws.
Binding BindSlice(const Case& spec);
Binding BindStridedSlice(const Case& spec);
Binding BindPad(const Case& spec);
Binding BindSplit(const Case& spec);
Binding BindConcat(const Case& spec);
Binding BindTranspose(const Case& spec);
Binding BindReduce(const Case& spec);
Binding BindCopy(const Case& spec);
Binding BindBlocks(const Case& spec);
Binding BindTile(const Case& spec);
Binding BindBroadcast(const Case& spec);
Binding BindConvert(const Case& spec);
Binding BindGather(const Case& spec);
Binding BindScatter(const Case& spec);
Binding BindArgReduce(const Case& spec);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_BINDING_H_

// Owners of the C objects that benchmarks use.
#ifndef STRIDEPACK_BENCH_SUPPORT_HANDLES_H_
#define STRIDEPACK_BENCH_SUPPORT_HANDLES_H_

#include <pthreadpool.h>

#include <memory>
#include <stdexcept>

#include "stridepack.h"

namespace spk::bench {

inline void Check(spk_status status) {
  if (status != spk_status_success) throw std::runtime_error(spk_get_error_message());
}

using Operator = std::shared_ptr<spk_operator>;

// Calls a spk_create_* function with all its arguments but the last.
template <typename Function, typename... Arguments>
Operator Create(Function create, Arguments... arguments) {
  spk_operator_t op = nullptr;
  Check(create(arguments..., &op));
  return {op, spk_delete_operator};
}

// No pool for one thread, and one thread per core for 0.
inline std::shared_ptr<pthreadpool> MakePool(size_t threads) {
  if (threads == 1) return nullptr;
  return {pthreadpool_create(threads), pthreadpool_destroy};
}

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_HANDLES_H_

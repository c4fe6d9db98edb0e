// Ways to run an operator's tasks.
#ifndef STRIDEPACK_TEST_SUPPORT_EXECUTORS_H_
#define STRIDEPACK_TEST_SUPPORT_EXECUTORS_H_

#include <cstddef>
#include <functional>

#include "stridepack.h"

namespace spk::test {

// Runs an operator that is set up.
using Launcher = std::function<spk_status(spk_operator_t)>;

// On a pthreadpool that lives as long as the launcher or a copy of it. 0 threads is the NULL pool.
Launcher OnPool(size_t threads);

using Task = std::function<void(size_t index)>;
using ParallelFor = std::function<void(size_t count, const Task& task)>;
Launcher OnExecutor(size_t threads, const ParallelFor& parallel_for);

// Claims `threads` threads, and runs the tasks out of order on the caller's. It divides work as a
// pool does, but repeatably and without spinning.
Launcher OnShuffledTasks(size_t threads);

// Calls body(0) to body(count - 1) at the same moment, each on a new thread.
void OnThreads(size_t count, const Task& body);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_EXECUTORS_H_

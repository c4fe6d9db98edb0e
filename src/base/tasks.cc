#include "src/base/tasks.h"

#include <pthreadpool.h>

#include <algorithm>

#if defined(__SANITIZE_THREAD__)
#define SPK_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SPK_THREAD_SANITIZER
#endif
#endif

#ifdef SPK_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace spk {
namespace {

// Enough tasks for idle threads to steal from a slow one.
constexpr size_t kTasksPerThread = 16;
constexpr size_t kAssumedThreads = 8;
constexpr size_t kMaxTasks = size_t{1} << 15;  // its square fits 32 bits

// ThreadSanitizer cannot see inside an installed pool, so it is told of the two orderings that a
// parallel-for promises. Tasks stay unordered among themselves.
struct Ordering {
#ifdef SPK_THREAD_SANITIZER
  void Release() { __tsan_release(this); }
  void Acquire() { __tsan_acquire(this); }
#else
  void Release() {}
  void Acquire() {}
#endif
};

struct Tasks {
  Threads::TaskFn task;
  const void* context;
  size_t tiles;
  size_t count;
  Ordering started;
  Ordering finished;

  // The longer tasks are spread out, so that each thread's own share is even. A task that is stolen
  // takes its bytes to another core's cache.
  size_t Begin(size_t index) const { return tiles / count * index + tiles % count * index / count; }
};

void RunTask(void* context, size_t index) {
  Tasks& tasks = *static_cast<Tasks*>(context);
  tasks.started.Acquire();
  tasks.task(tasks.context, tasks.Begin(index), tasks.Begin(index + 1));
  tasks.finished.Release();
}

template <uint32_t kFlags>
void ParallelFor(void* pool, void (*task)(void*, size_t), void* context, size_t count) {
  pthreadpool_parallelize_1d(static_cast<pthreadpool_t>(pool), task, context, count, kFlags);
}

// Google's pthreadpool ignores the first flag, and has the second in its place.
#ifdef PTHREADPOOL_FLAG_DONT_SPIN_WORKERS
constexpr uint32_t kYield = PTHREADPOOL_FLAG_YIELD_WORKERS | PTHREADPOOL_FLAG_DONT_SPIN_WORKERS;
#else
constexpr uint32_t kYield = PTHREADPOOL_FLAG_YIELD_WORKERS;
#endif

}  // namespace

void Threads::RunTasks(size_t tiles, size_t bytes, TaskFn task, const void* context) const {
  const spk_executor executor =
      pool_ != nullptr ? spk_pthreadpool_executor(pool_, false) : *executor_;
  if (executor.num_threads == 1) return task(context, 0, tiles);
  size_t count = std::min(tiles, bytes / kMinTaskBytes);
  const size_t threads =
      std::min(executor.num_threads != 0 ? executor.num_threads : kAssumedThreads, count);
  count = std::min({count - count % threads, threads * kTasksPerThread, kMaxTasks});

  Tasks tasks = {task, context, tiles, count, {}, {}};
  tasks.started.Release();
  executor.parallel_for(executor.context, RunTask, &tasks, count);
  tasks.finished.Acquire();
}

}  // namespace spk

spk_executor spk_pthreadpool_executor(pthreadpool* threadpool, bool yield_workers) {
  return {yield_workers ? spk::ParallelFor<spk::kYield> : spk::ParallelFor<0>, threadpool,
          pthreadpool_get_threads_count(threadpool)};
}

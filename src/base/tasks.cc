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
  const Work& work;
  spk_operator& op;
  size_t count;
  Ordering started;
  Ordering finished;

  // The longer tasks are spread out, so that each thread's own share is even. A task that is stolen
  // takes its bytes to another core's cache.
  size_t Begin(size_t index) const {
    return work.items / count * index + work.items % count * index / count;
  }
};

void RunTask(void* context, size_t index) {
  Tasks& tasks = *static_cast<Tasks*>(context);
  tasks.started.Acquire();
  tasks.work.run(tasks.op, tasks.Begin(index), tasks.Begin(index + 1));
  tasks.finished.Release();
}

void ParallelFor(void* pool, void (*task)(void*, size_t), void* context, size_t count) {
  pthreadpool_parallelize_1d(static_cast<pthreadpool_t>(pool), task, context, count, 0);
}

}  // namespace

spk_executor ExecutorOf(pthreadpool* pool) {
  return {ParallelFor, pool, pthreadpool_get_threads_count(pool)};
}

void RunShared(const Work& work, spk_operator& op, const spk_executor& executor) {
  if (executor.num_threads == 1) {
    work.run(op, 0, work.items);
    return;
  }
  size_t count = std::min(work.items, work.bytes / kMinTaskBytes);
  const size_t threads =
      std::min(executor.num_threads != 0 ? executor.num_threads : kAssumedThreads, count);
  count = std::min({count - count % threads, threads * kTasksPerThread, kMaxTasks});

  Tasks tasks = {work, op, count, {}, {}};
  tasks.started.Release();
  executor.parallel_for(executor.context, RunTask, &tasks, count);
  tasks.finished.Acquire();
}

}  // namespace spk

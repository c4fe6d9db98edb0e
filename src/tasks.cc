#include "src/tasks.h"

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
  size_t items_each;
  size_t with_one_more;
  Ordering started;
  Ordering finished;
};

void RunTask(void* context, size_t index) {
  Tasks& tasks = *static_cast<Tasks*>(context);
  tasks.started.Acquire();
  const size_t begin = index * tasks.items_each + std::min(index, tasks.with_one_more);
  const size_t count = tasks.items_each + (index < tasks.with_one_more ? 1 : 0);
  tasks.work.run(tasks.op, begin, begin + count);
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
  count = std::min(count - count % threads, threads * kTasksPerThread);

  Tasks tasks = {work, op, work.items / count, work.items % count, {}, {}};
  tasks.started.Release();
  executor.parallel_for(executor.context, RunTask, &tasks, count);
  tasks.finished.Acquire();
}

}  // namespace spk

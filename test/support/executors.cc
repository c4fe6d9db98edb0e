#include "test/support/executors.h"

#include <pthreadpool.h>

#include <atomic>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include "test/support/random.h"

namespace spk::test {

Launcher OnPool(size_t threads) {
  std::shared_ptr<pthreadpool> pool;
  if (threads != 0) pool.reset(pthreadpool_create(threads), pthreadpool_destroy);
  return [pool](spk_operator_t op) { return spk_run_operator(op, pool.get()); };
}

Launcher OnExecutor(size_t threads, const ParallelFor& parallel_for) {
  return [threads, parallel_for](spk_operator_t op) {
    const auto forward = [](void* context, void (*task)(void*, size_t), void* task_context,
                            size_t count) {
      (*static_cast<ParallelFor*>(context))(count, [&](size_t i) { task(task_context, i); });
    };
    ParallelFor context = parallel_for;
    const spk_executor executor{forward, &context, threads};
    return spk_run_operator_on(op, &executor);
  };
}

Launcher OnShuffledTasks(size_t threads) {
  return OnExecutor(threads, [](size_t count, const Task& task) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    Random(count).Shuffle(order);
    for (const size_t index : order) task(index);
  });
}

void OnThreads(size_t count, const Task& body) {
  std::atomic<size_t> started{0};
  std::vector<std::thread> threads;
  for (size_t i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      for (++started; started < count;) std::this_thread::yield();
      body(i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace spk::test

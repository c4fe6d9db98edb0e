// Shares a plan's tiles among threads.
#ifndef SRC_BASE_TASKS_H_
#define SRC_BASE_TASKS_H_

#include <cstddef>

#include "stridepack.h"

namespace spk {

// The threads of one run: an executor, or a pool, or neither.
class Threads {
 public:
  Threads(const spk_executor* executor, pthreadpool* pool) : executor_(executor), pool_(pool) {}

  // Calls task(begin, end) for ranges that cover [0, tiles), in any order and at the same time, and
  // waits for them. `bytes` is the memory that all tiles pass over: the measure of their time.
  template <class Task>
  void Share(size_t tiles, size_t bytes, const Task& task) const {
    if (bytes < kMinSharedBytes || tiles == 1 || (executor_ == nullptr && pool_ == nullptr)) {
      return task(size_t{0}, tiles);
    }
    const auto call = [](const void* context, size_t begin, size_t end) {
      (*static_cast<const Task*>(context))(begin, end);
    };
    RunTasks(tiles, bytes, call, &task);
  }

  // A task must outlast the microsecond or so that it takes to hand it to another thread. No task
  // is made much larger than it must be, so that a little core does not hold up the big ones.
  static constexpr size_t kMinTaskBytes = size_t{48} << 10;
  // Starting and joining the threads takes as long as one of them needs for half of this.
  static constexpr size_t kMinSharedBytes = size_t{192} << 10;

  using TaskFn = void (*)(const void* context, size_t begin, size_t end);

 private:
  void RunTasks(size_t tiles, size_t bytes, TaskFn task, const void* context) const;

  const spk_executor* executor_;
  pthreadpool* pool_;
};

}  // namespace spk

#endif  // SRC_BASE_TASKS_H_

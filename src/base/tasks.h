// Shares a plan's items among threads.
#ifndef SRC_BASE_TASKS_H_
#define SRC_BASE_TASKS_H_

#include <cstddef>

#include "stridepack.h"

namespace spk {

// Items can run in any order and at the same time: they write disjoint bytes.
struct Work {
  void (*run)(spk_operator& op, size_t begin, size_t end);
  size_t items;
  size_t bytes;  // the memory that all items pass over: the measure of their time
};

// A task must outlast the microsecond or so that it takes to hand it to another thread. No task is
// made much larger than it must be, so that a little core does not hold up the big ones.
constexpr size_t kMinTaskBytes = size_t{48} << 10;

inline bool IsWorthSharing(const Work& work) {
  return work.items > 1 && work.bytes >= 2 * kMinTaskBytes;
}

spk_executor ExecutorOf(pthreadpool* pool);

void RunShared(const Work& work, spk_operator& op, const spk_executor& executor);

}  // namespace spk

#endif  // SRC_BASE_TASKS_H_

// Timing that holds up on a noisy machine.
#ifndef STRIDEPACK_BENCH_SUPPORT_TIMING_H_
#define STRIDEPACK_BENCH_SUPPORT_TIMING_H_

#include <cstddef>
#include <functional>
#include <vector>

namespace spk::bench {

// Makes a call the given number of times.
using Batch = std::function<void(size_t)>;

// The loop is compiled around `call`, so that even a call of a few nanoseconds is timed alone.
template <typename Call>
Batch Repeat(Call call) {
  return [call](size_t repeats) {
    for (size_t i = 0; i < repeats; ++i) call();
  };
}

// Seconds per call in each one's best batch, on warm caches. Batches are taken in turn, so that
// drift hits all alike. Calls that take long get fewer rounds.
std::vector<double> BestSeconds(const std::vector<Batch>& batches, size_t rounds);

double GeometricMean(const std::vector<double>& values);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_TIMING_H_

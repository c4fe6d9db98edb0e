#include "bench/support/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

namespace spk::bench {
namespace {

constexpr double kBatchSeconds = 0.001;
// A call this long is far past the caches, so it needs no warming, and it averages out noise.
constexpr double kLongCallSeconds = 0.01;
constexpr size_t kLongCallRounds = 2;
constexpr size_t kAttempts = 3;

// Tries again if the process spent a good part of the batch waiting for a core.
double Seconds(const Batch& batch, size_t repeats) {
  double best = HUGE_VAL;
  for (size_t attempt = 0; attempt < kAttempts; ++attempt) {
    const std::clock_t cpu_start = std::clock();
    const auto start = std::chrono::steady_clock::now();
    batch(repeats);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
    if (static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC > 0.8 * best) break;
  }
  return best;
}

double SecondsPerCall(const Batch& batch, size_t& repeats) {
  double seconds = Seconds(batch, repeats);
  while (seconds < kBatchSeconds / 2) {
    repeats *= seconds < kBatchSeconds / 8 ? 8 : 2;
    seconds = Seconds(batch, repeats);
  }
  return seconds / static_cast<double>(repeats);
}

}  // namespace

std::vector<double> BestSeconds(const std::vector<Batch>& batches, size_t rounds) {
  std::vector<double> best(batches.size(), HUGE_VAL);
  std::vector<size_t> repeats(batches.size(), 1);
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < batches.size(); ++i) {
      if (round >= kLongCallRounds && best[i] > kLongCallSeconds) continue;
      const double warming = Seconds(batches[i], 1);
      const bool is_long = warming > kLongCallSeconds;
      best[i] = std::min(best[i], is_long ? warming : SecondsPerCall(batches[i], repeats[i]));
    }
  }
  return best;
}

double GeometricMean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace spk::bench

// What the sweep prints and saves of its measurements.
#ifndef STRIDEPACK_BENCH_SWEEP_REPORT_H_
#define STRIDEPACK_BENCH_SWEEP_REPORT_H_

#include <string>
#include <vector>

#include "bench/support/job.h"

namespace spk::bench {

// Times are in seconds.
struct Result {
  double Ratio() const { return run / floor; }

  const Job* job;
  double run, floor, reshape;
  // Of a convert of a view, the faster way with a copy of its own; otherwise 0.
  double two_passes;
};

void PrintResult(const Result& result);

// These three list up to `count` cases, each with a line that can be given back as an operand.
void PrintFurthestFromFloor(const std::vector<Result>& results, size_t count);
void PrintSlowFusions(const std::vector<Result>& results, size_t count);
void PrintSlowReshapes(const std::vector<Result>& results, size_t count);

void PrintSummary(const std::vector<Result>& results);

// Writes the cases that are not near the floor.
void SaveMisses(const std::vector<Result>& results, const std::string& path);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SWEEP_REPORT_H_

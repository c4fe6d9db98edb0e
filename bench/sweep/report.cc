#include "bench/sweep/report.h"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>

#include "bench/support/timing.h"

namespace spk::bench {
namespace {

// Up to this size a call's fixed cost weighs in, so such cases are not counted as near or far.
constexpr size_t kSmallBytes = size_t{64} << 10;
constexpr double kNearRatio = 2.5, kFarRatio = 8;
// A reshape is slow if it takes this much longer than its run.
constexpr double kSlowReshapeSeconds = 1e-6;
// Closer to 1 than this, a speed-up is within the noise of a run.
constexpr double kLoss = 0.95;

struct SizeClass {
  const char* title;
  size_t max_bytes;
};
constexpr std::array<SizeClass, 5> kSizeClasses = {{{"<=64K", kSmallBytes},
                                                    {"<=512K", size_t{512} << 10},
                                                    {"<=4M", size_t{4} << 20},
                                                    {"<=32M", size_t{32} << 20},
                                                    {">32M", SIZE_MAX}}};

double ReshapeExcess(const Result& result) { return result.reshape - result.run; }

double FusionSpeedup(const Result& result) { return result.two_passes / result.run; }

void PrintFigures(const Result& result) {
  std::printf("%6.2fx %10.2f us  reshape %7.2f us  floor %10.2f us %8zu KiB  ", result.Ratio(),
              1e6 * result.run, 1e6 * result.reshape, 1e6 * result.floor,
              result.job->Bytes() >> 10);
  if (result.two_passes > 0) std::printf("%.2fx two passes  ", FusionSpeedup(result));
}

template <typename Badness>
void PrintWorst(std::vector<Result> results, size_t count, Badness badness) {
  std::sort(results.begin(), results.end(),
            [&](const Result& a, const Result& b) { return badness(a) > badness(b); });
  results.resize(std::min(count, results.size()));
  for (const Result& result : results) {
    PrintFigures(result);
    std::printf("%s\n  %s\n", result.job->Plan().c_str(), result.job->spec().dump().c_str());
  }
}

// Leaves out the cases without the key.
std::map<std::string, std::vector<Result>> GroupBy(const std::vector<Result>& results,
                                                   const char* key) {
  std::map<std::string, std::vector<Result>> groups;
  for (const Result& result : results) {
    if (result.job->spec().contains(key)) groups[result.job->spec().at(key)].push_back(result);
  }
  return groups;
}

void PrintSummaryRow(const std::string& title, const std::vector<Result>& results) {
  std::array<std::vector<double>, kSizeClasses.size() + 1> columns;
  size_t counted = 0, near = 0, far = 0;
  for (const Result& result : results) {
    size_t column = 0;
    while (result.job->Bytes() > kSizeClasses.at(column).max_bytes) ++column;
    columns.at(column).push_back(result.Ratio());
    columns.back().push_back(result.Ratio());
    if (result.job->Bytes() <= kSmallBytes) continue;
    ++counted;
    near += result.Ratio() <= kNearRatio ? 1 : 0;
    far += result.Ratio() > kFarRatio ? 1 : 0;
  }
  std::printf("%-15s%6zu", title.c_str(), results.size());
  for (const std::vector<double>& ratios : columns) {
    ratios.empty() ? std::printf("%8s", "-") : std::printf("%8.2f", GeometricMean(ratios));
  }
  if (counted > 0) {
    const double share = static_cast<double>(near) / static_cast<double>(counted);
    std::printf("%12zu%7zu %5.1f%%%10zu", counted, near, 100 * share, far);
  }
  std::printf("\n");
}

}  // namespace

void PrintResult(const Result& result) {
  PrintFigures(result);
  std::printf("%-32s %s\n", result.job->Title().c_str(), result.job->Plan().c_str());
  std::fflush(stdout);
}

void PrintFurthestFromFloor(const std::vector<Result>& results, size_t count) {
  if (count > 0) std::printf("\nFurthest from the floor:\n");
  PrintWorst(results, count, std::mem_fn(&Result::Ratio));
}

void PrintSlowFusions(const std::vector<Result>& results, size_t count) {
  std::vector<double> speedups;
  std::vector<Result> slow;
  for (const Result& result : results) {
    if (result.two_passes == 0) continue;
    if (speedups.emplace_back(FusionSpeedup(result)) < kLoss) slow.push_back(result);
  }
  if (speedups.empty()) return;
  std::printf("\nConverts of views over a copy and a convert: %.2fx. Under %.2fx: %zu of %zu\n",
              GeometricMean(speedups), kLoss, slow.size(), speedups.size());
  PrintWorst(slow, count, [](const Result& result) { return -FusionSpeedup(result); });
}

void PrintSlowReshapes(const std::vector<Result>& results, size_t count) {
  std::vector<Result> slow;
  std::copy_if(results.begin(), results.end(), std::back_inserter(slow),
               [](const Result& result) { return ReshapeExcess(result) > kSlowReshapeSeconds; });
  std::printf("\nReshapes that take more than %.0f us plus their run: %zu of %zu\n",
              1e6 * kSlowReshapeSeconds, slow.size(), results.size());
  PrintWorst(slow, count, ReshapeExcess);
}

void PrintSummary(const std::vector<Result>& results) {
  std::printf("\nTime over the floor, geometric mean:\n%-15s%6s", "operator", "cases");
  for (const SizeClass& size_class : kSizeClasses) std::printf("%8s", size_class.title);
  std::printf("%8s  above %zuK:   within %.1fx  above %.0fx\n", "all", kSmallBytes >> 10,
              kNearRatio, kFarRatio);
  for (const auto& [op, group] : GroupBy(results, "op")) {
    PrintSummaryRow(op, group);
    for (const auto& [kind, part] : GroupBy(group, "kind")) PrintSummaryRow("  " + kind, part);
  }
  PrintSummaryRow("all", results);
}

void SaveMisses(const std::vector<Result>& results, const std::string& path) {
  std::ofstream file(path);
  for (const Result& result : results) {
    if (result.Ratio() > kNearRatio) file << result.job->spec() << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace spk::bench

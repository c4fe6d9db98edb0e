// Times random or listed cases beside the floor, and lists those furthest from it.
#include <cpuinfo.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "bench/support/command_line.h"
#include "bench/support/job.h"
#include "bench/support/timing.h"
#include "bench/sweep/random_cases.h"

namespace spk::bench {
namespace {

constexpr const char* kUsage =
    "sweep [OPTION...] [FILE_OR_CASE...]\n\n"
    "Times random cases, or the given ones, beside the floor: the slower of a memcpy of the\n"
    "output and a scan of the input lines touched, both on one thread.";

// The goal: cases above this size stay within this factor of the floor.
constexpr size_t kGoalBytes = size_t{64} << 10;
constexpr double kGoalRatio = 2.5;

struct SizeClass {
  const char* title;
  size_t max_bytes;
};
constexpr std::array<SizeClass, 5> kSizeClasses = {{{"<=64K", kGoalBytes},
                                                    {"<=512K", size_t{512} << 10},
                                                    {"<=4M", size_t{4} << 20},
                                                    {"<=32M", size_t{32} << 20},
                                                    {">32M", SIZE_MAX}}};

struct Result {
  double Ratio() const { return seconds / floor; }

  const Job* job;
  double seconds, floor;
};

std::string TenLastLevelCaches() {
  size_t largest = size_t{4} << 20;  // Phones often report no caches, or only the inner ones.
  if (cpuinfo_initialize()) largest = std::max<size_t>(largest, cpuinfo_get_max_cache_size());
  return std::to_string(10 * (largest >> 20)) + "M";
}

std::vector<Job> DrawJobs(const CommandLine& line) {
  const size_t min_bytes = line.Number("min-size"), max_bytes = line.Number("max-size");
  if (min_bytes == 0 || max_bytes / 2 < std::max<size_t>(min_bytes, 512)) {
    throw std::runtime_error("--max-size must be at least 1K, and twice a positive --min-size");
  }
  std::vector<std::string> ops;
  std::istringstream list(line.options.at("ops") + ",");
  for (std::string op; std::getline(list, op, ',');) ops.push_back(op);

  RandomCases cases(line.Number("seed"), min_bytes, max_bytes);
  std::vector<Job> jobs;
  for (const size_t count = line.Number("count"); jobs.size() < count;) {
    Job job(cases.Draw(ops[jobs.size() % ops.size()]));
    if (job.Bytes() >= min_bytes && job.Bytes() <= max_bytes) jobs.push_back(std::move(job));
  }
  return jobs;
}

Result Measure(const Job& job, const Arena& arena, pthreadpool* pool, size_t rounds) {
  const std::vector<double> seconds =
      BestSeconds({Repeat([&] { job.Run(pool); }),
                   Repeat([&arena, bytes = job.BytesWritten()] { arena.Copy(bytes); }),
                   Repeat([&arena, bytes = job.BytesRead()] { arena.Scan(bytes); })},
                  rounds);
  return {&job, seconds[0], std::max(seconds[1], seconds[2])};
}

void PrintFigures(const Result& result) {
  std::printf("%6.2fx %10.2f us  floor %10.2f us %8zu KiB  ", result.Ratio(), 1e6 * result.seconds,
              1e6 * result.floor, result.job->Bytes() >> 10);
}

// Each case's line can be given back as an operand.
void PrintWorst(std::vector<Result> results, size_t count) {
  std::sort(results.begin(), results.end(),
            [](const Result& a, const Result& b) { return a.Ratio() > b.Ratio(); });
  results.resize(std::min(count, results.size()));
  if (!results.empty()) std::printf("\nFurthest from the floor:\n");
  for (const Result& result : results) {
    PrintFigures(result);
    std::printf("%s\n  %s\n", result.job->Plan().c_str(), result.job->spec().dump().c_str());
  }
}

void PrintSummaryRow(const std::string& title, const std::vector<Result>& results) {
  std::array<std::vector<double>, kSizeClasses.size() + 1> columns;
  size_t judged = 0, within = 0;
  for (const Result& result : results) {
    size_t column = 0;
    while (result.job->Bytes() > kSizeClasses.at(column).max_bytes) ++column;
    columns.at(column).push_back(result.Ratio());
    columns.back().push_back(result.Ratio());
    judged += column > 0 ? 1 : 0;
    within += column > 0 && result.Ratio() <= kGoalRatio ? 1 : 0;
  }
  std::printf("%-15s%6zu", title.c_str(), results.size());
  for (const std::vector<double>& ratios : columns) {
    ratios.empty() ? std::printf("%8s", "-") : std::printf("%8.2f", GeometricMean(ratios));
  }
  if (judged > 0) {
    const double share = static_cast<double>(within) / static_cast<double>(judged);
    std::printf("  %5.1f%% (%zu of %zu)", 100 * share, within, judged);
  }
  std::printf("\n");
}

void PrintSummary(const std::vector<Result>& results) {
  std::printf("\nTime over the floor, geometric mean:\n%-15s%6s", "operator", "cases");
  for (const SizeClass& size_class : kSizeClasses) std::printf("%8s", size_class.title);
  std::printf("%8s  above %zuK within %.1fx\n", "all", kGoalBytes >> 10, kGoalRatio);
  std::map<std::string, std::vector<Result>> by_operator;
  for (const Result& result : results) by_operator[result.job->spec().at("op")].push_back(result);
  for (const auto& [op, group] : by_operator) PrintSummaryRow(op, group);
  PrintSummaryRow("all", results);
}

void SaveMisses(const std::vector<Result>& results, const std::string& path) {
  std::ofstream file(path);
  for (const Result& result : results) {
    if (result.Ratio() > kGoalRatio) file << result.job->spec() << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void Sweep(const CommandLine& line) {
  const bool replay = !line.operands.empty();
  const size_t rounds = std::max<size_t>(line.Number("rounds"), 1), worst = line.Number("worst");
  std::vector<Job> jobs =
      replay ? LoadJobs(line.operands, line.options.at("only")) : DrawJobs(line);
  const Arena arena = PlaceAll(jobs);
  const auto pool = MakePool(line.Number("threads"));
  std::printf("%zu cases, %s, %zu thread(s)\n", jobs.size(), spk_get_isa(),
              pthreadpool_get_threads_count(pool.get()));

  std::vector<Result> results;
  for (const Job& job : jobs) {
    results.push_back(Measure(job, arena, pool.get(), rounds));
    if (!replay) continue;
    PrintFigures(results.back());
    std::printf("%-32s %s\n", job.Title().c_str(), job.Plan().c_str());
    std::fflush(stdout);
  }
  if (!replay || results.size() > worst) PrintWorst(results, worst);
  PrintSummary(results);
  if (!line.options.at("misses").empty()) SaveMisses(results, line.options.at("misses"));
}

}  // namespace
}  // namespace spk::bench

int main(int argc, char** argv) {
  namespace bench = spk::bench;
  return bench::Main(
      argc, argv, bench::kUsage,
      {{"seed", "1", "of the random cases"},
       {"count", "360", "how many random cases"},
       {"ops", bench::kAllOperators, "operators to draw, in turn; repeat one for more of it"},
       {"min-size", "16K", "of a random case's input or output, whichever is larger"},
       {"max-size", bench::TenLastLevelCaches(), "likewise; ten times the last-level cache"},
       {"only", "", "of the given cases, those whose operator/name contains this"},
       {"threads", "1", "size of the pool; 0 is one per core"},
       {"rounds", "5", "batches of each case, of which the best counts"},
       {"worst", "25", "how many of the furthest cases to list"},
       {"misses", "", "file for the cases that are not within 2.5x, to replay"}},
      bench::Sweep);
}

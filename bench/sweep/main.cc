// Times random or listed cases beside the floor, and lists those furthest from it.
#include <cpuinfo.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "bench/support/command_line.h"
#include "bench/support/job.h"
#include "bench/support/timing.h"
#include "bench/sweep/random_cases.h"
#include "bench/sweep/report.h"
#include "bench/sweep/two_passes.h"

namespace spk::bench {
namespace {

constexpr const char* kUsage =
    "sweep [OPTION...] [FILE_OR_CASE...]\n\n"
    "Times random cases, or the given ones, beside the floor: the slower of a memcpy of the\n"
    "output and a scan of the input lines touched, both on one thread. Times each reshape too.";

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

  Dice dice(line.Number("seed"), min_bytes, max_bytes);
  std::vector<Job> jobs;
  for (const size_t count = line.Number("count"); jobs.size() < count;) {
    Job job(DrawCase(dice, ops[jobs.size() % ops.size()]));
    if (job.Bytes() >= min_bytes && job.Bytes() <= max_bytes) jobs.push_back(std::move(job));
  }
  return jobs;
}

Result Measure(const Job& job, const Arena& arena, pthreadpool* pool, size_t rounds) {
  job.Fill();
  std::vector<Batch> batches = {Repeat([&] { job.Run(pool); }),
                                Repeat([&arena, bytes = job.BytesWritten()] { arena.Copy(bytes); }),
                                Repeat([&arena, bytes = job.BytesRead()] { arena.Scan(bytes); })};
  const std::vector<Batch> rivals = TwoPassRivals(job, pool);
  batches.insert(batches.end(), rivals.begin(), rivals.end());
  const std::vector<double> seconds = BestSeconds(batches, rounds);
  const double two_passes =
      rivals.empty() ? 0 : *std::min_element(seconds.begin() + 3, seconds.end());
  // Not in turn with the others, because a reshape drops the pointers that a run needs.
  const double reshape = BestSeconds({Repeat([&] { job.Reshape(); })}, rounds)[0];
  job.Setup();
  return {&job, seconds[0], std::max(seconds[1], seconds[2]), reshape, two_passes};
}

void Sweep(const CommandLine& line) {
  const bool replay = !line.operands.empty();
  const size_t rounds = std::max<size_t>(line.Number("rounds"), 1), worst = line.Number("worst");
  std::vector<Job> jobs =
      replay ? LoadJobs(line.operands, line.options.at("only")) : DrawJobs(line);
  const Arena arena = PlaceAll(jobs, line.Number("misalign"));
  const auto pool = MakePool(line.Number("threads"));
  std::printf("%zu cases, %s, %zu thread(s)\n", jobs.size(), spk_get_isa(),
              pthreadpool_get_threads_count(pool.get()));

  std::vector<Result> results;
  for (const Job& job : jobs) {
    results.push_back(Measure(job, arena, pool.get(), rounds));
    if (replay) PrintResult(results.back());
  }
  if (!replay || results.size() > worst) PrintFurthestFromFloor(results, worst);
  PrintSummary(results);
  PrintSlowFusions(results, worst);
  PrintSlowReshapes(results, worst);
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
       {"misalign", std::to_string(bench::kMallocMisalignment),
        "bytes into a cache line, where a case does not say; 0 is whole lines"},
       {"threads", "1", "size of the pool; 0 is one per core"},
       {"rounds", "5", "batches of each case, of which the best counts"},
       {"worst", "25", "how many cases each list of the worst holds"},
       {"misses", "", "file for the cases that are not within 2.5x, to replay"}},
      bench::Sweep);
}

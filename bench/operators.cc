// Google Benchmark: each case in bytes per second, beside a memcpy of as many bytes.
#include <benchmark/benchmark.h>

#include "bench/support/command_line.h"
#include "bench/support/job.h"

namespace spk::bench {
namespace {

template <typename Call>
void Register(const Job& job, const char* suffix, size_t bytes, Call call) {
  const std::string name = job.Title() + suffix;
  const auto body = [=, &job](benchmark::State& state) {
    job.Fill();
    while (state.KeepRunning()) call();
    state.SetBytesProcessed(static_cast<int64_t>(state.iterations() * bytes));
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

void RunBenchmarks(const CommandLine& line) {
  std::vector<Job> jobs = LoadJobs(line.operands, "");
  const Arena arena = PlaceAll(jobs);
  const auto pool = MakePool(line.Number("threads"));
  for (const Job& job : jobs) {
    const size_t bytes = job.PayloadBytes();
    // A broadcast view can hold more elements than any buffer does.
    const size_t copied = std::min(bytes, job.Bytes());
    Register(job, "/memcpy", copied, [&arena, copied] { arena.Copy(copied); });
    Register(job, "/run", bytes, [&] { job.Run(pool.get()); });
    Register(job, "/reshape_setup_run", bytes, [&] {
      job.Reshape();
      job.Setup();
      job.Run(pool.get());
    });
  }
  benchmark::AddCustomContext("isa", spk_get_isa());
  benchmark::AddCustomContext("threads", line.options.at("threads"));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

}  // namespace
}  // namespace spk::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  return spk::bench::Main(argc, argv, "operators [--benchmark_OPTION=VALUE...] FILE_OR_CASE...",
                          {{"threads", "1", "size of the pool; 0 is one per core"}},
                          spk::bench::RunBenchmarks);
}

// Reshape + setup + run on tensors under 1 KiB, where planning costs more than moving.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>

#include "bench/support/command_line.h"
#include "bench/tiny/contests.h"

namespace spk::bench {
namespace {

struct Contest {
  const char* op;
  const char* rival;
  Race (*make)(const Tensor&, const Xnnpack*);
  // Contests of different groups are summed up apart.
  const char* group = "";
};

constexpr std::array<Contest, 13> kContests = {{{"slice", "XNNPACK", Slice},
                                                {"pad", "XNNPACK", Pad},
                                                {"transpose", "XNNPACK", Transpose},
                                                {"mean", "XNNPACK", Mean},
                                                {"split", "three slices", Split},
                                                {"concat", "three slices", Concat},
                                                {"cast", "XNNPACK", Cast, "convert"},
                                                {"quantize", "XNNPACK", Quantize, "convert"},
                                                {"normalize", "", Normalize, "normalize"},
                                                {"gather", "", Gather, "gather"},
                                                {"elements", "", GatherElements, "gather"},
                                                {"scatter", "", Scatter, "scatter"},
                                                {"argmax", "", ArgMax, "arg reduce"}}};

void RunContests(const CommandLine& line) {
  std::optional<Xnnpack> xnnpack;
  if (!line.options.at("xnnpack").empty()) xnnpack.emplace(line.options.at("xnnpack"));
  const size_t rounds = std::max<size_t>(line.Number("rounds"), 1);
  input.bytes.fill(0x3C);  // A normal number in every float type.

  std::printf("Reshape + setup + run, %s\n\n", spk_get_isa());
  std::printf("| Operator  | Tensor         |     ns | Rival        |     ns | Speed-up |\n");
  std::printf("|-----------|----------------|-------:|--------------|-------:|---------:|\n");
  std::map<std::string, std::vector<double>> speedups, unrivalled_ns;
  for (const Contest& contest : kContests) {
    const std::string group = contest.group, &only = line.options.at("only");
    if (std::strstr(contest.op, only.c_str()) == nullptr && group != only) continue;
    const std::string rivalry = contest.rival + (group.empty() ? "" : " in " + group);
    for (const Tensor& tensor : kTensors) {
      const Race race = contest.make(tensor, xnnpack ? &*xnnpack : nullptr);
      std::vector<Batch> batches = {race.ours};
      if (race.rival) batches.push_back(race.rival);
      const std::vector<double> seconds = BestSeconds(batches, rounds);
      std::printf("| %-9s | %-14s | %6.1f ", contest.op, tensor.title, 1e9 * seconds[0]);
      if (!race.rival) {
        std::printf("| %12s | %6s | %8s |\n", "", "", "");
        if (*contest.rival == 0) unrivalled_ns[group].push_back(1e9 * seconds[0]);
        continue;
      }
      const double speedup = speedups[rivalry].emplace_back(seconds[1] / seconds[0]);
      std::printf("| %-12s | %6.1f | %8.2f |\n", contest.rival, 1e9 * seconds[1], speedup);
    }
  }
  std::printf("\n");
  for (const auto& [rival, values] : speedups) {
    std::printf("Over %s: %.2fx (geometric mean), %.2fx at worst\n", rival.c_str(),
                GeometricMean(values), *std::min_element(values.begin(), values.end()));
  }
  for (const auto& [group, values] : unrivalled_ns) {
    std::printf("Time of %s: %.1f ns (geometric mean), %.1f ns at worst\n", group.c_str(),
                GeometricMean(values), *std::max_element(values.begin(), values.end()));
  }
}

}  // namespace
}  // namespace spk::bench

int main(int argc, char** argv) {
  return spk::bench::Main(
      argc, argv, "tiny [OPTION...]",
      {{"xnnpack", "", "a shared library that exports XNNPACK's operators"},
       {"only", "", "the operators whose name contains this, or whose group it is"},
       {"rounds", "15", "batches of each case, of which the best counts"}},
      spk::bench::RunContests);
}

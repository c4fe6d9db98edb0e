#include "bench/sweep/random_cases.h"

#include "bench/support/memory.h"

namespace spk::bench {
namespace {

void AddPlacement(Dice& dice, Case& spec) {
  if (dice.OneIn(2)) {
    const size_t unit = spec["op"] == "reduce" ? ElementSize(spec) : 1;
    for (int side = 0; side < 2; ++side) {
      spec["misalign"].push_back(unit * dice.Uniform(1, kCacheLine / unit - 1));
    }
  }
  if (dice.OneIn(6)) {
    const size_t sides = dice.Uniform(1, 3);
    spec["page_end"] = {(sides & 1) != 0, (sides & 2) != 0};
  }
}

}  // namespace

Case DrawCase(Dice& dice, const std::string& op) {
  Case spec;
  spec["op"] = op;
  if (op == "convert") {
    DrawConvert(dice, spec);
  } else if (op == "gather" || op == "scatter") {
    DrawGatherOrScatter(dice, spec);
  } else if (op == "arg_reduce") {
    DrawArgReduce(dice, spec);
  } else {
    DrawMovement(dice, spec);
  }
  AddPlacement(dice, spec);
  return spec;
}

}  // namespace spk::bench

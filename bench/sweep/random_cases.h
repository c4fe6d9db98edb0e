// Seeded random cases of every operator, for shapes that nobody tuned for.
#ifndef STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_
#define STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_

#include <string>

#include "bench/sweep/dice.h"

namespace spk::bench {

inline constexpr const char* kAllOperators =
    "slice,strided_slice,pad,split,concat,transpose,reduce,copy,depth_to_space,space_to_depth,"
    "tile,broadcast,convert,gather,scatter,arg_reduce";

inline constexpr std::array kMovedTypes = {"u8", "f16", "u24", "f32", "f64", "c128"};
inline constexpr std::array kReducedTypes = {"f32", "f32", "f32", "f16", "f16", "bf16", "f64",
                                             "i8",  "i8",  "u8",  "i16", "i32", "i64"};

// bench/README.md says what is drawn. Rounding and padding can take a case's size somewhat out of
// the range.
Case DrawCase(Dice& dice, const std::string& op);

// A kind of shape, for which the summary has a row.
struct Kind {
  void AddTo(Dice& dice, Case& spec) const {
    spec["kind"] = name;
    add(dice, spec);
  }

  const char* name;
  void (*add)(Dice&, Case&);
};

// Each completes a case that has only its "op". The first takes slice to broadcast, and throws on
// any other name.
void DrawMovement(Dice& dice, Case& spec);
void DrawConvert(Dice& dice, Case& spec);
void DrawGatherOrScatter(Dice& dice, Case& spec);
void DrawArgReduce(Dice& dice, Case& spec);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_

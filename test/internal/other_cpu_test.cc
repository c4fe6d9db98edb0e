// Whole operators, planned as if for other CPUs. With a tiny last-level cache, small tensors take
// the streaming paths that otherwise need tens of megabytes.
#include <numeric>

#include "src/operators/operator.h"
#include "test/internal/moves.h"
#include "test/support/calls.h"
#include "test/support/graph_runner.h"
#include "test/support/random_cases.h"
#include "test/support/random_graphs.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

// Of a case or a graph.
template <class Work>
std::string CheckOn(Random& random, const MoveKernels& list, const Work& c,
                    size_t uncached_bytes = 1024) {
  // Caches from a small phone's to a large desktop's.
  Tuning tuning =
      TuningFor({size_t{16 << 10} << random.Below(4), size_t{4} << random.Below(2),
                 size_t{128 << 10} << random.Below(4), 8, 0, 0, random.OneIn(2), random.OneIn(2)});
  tuning.uncached_bytes = uncached_bytes;
  tuning.far_bytes = random.OneIn(2) ? 512 : size_t{1} << 24;
  Cpu cpu = MakeCpu(Isa::kPortable, tuning);
  for (const Isa isa : {Isa::kSse41, Isa::kAvx2, Isa::kAvx512, Isa::kAvx512Vbmi}) {
    if (cpu.move != &list && ThisCpu().isa <= Isa::kAvx512Vbmi) cpu = MakeCpu(isa, tuning);
  }
  if (cpu.move != &list) cpu = MakeCpu(ThisCpu().isa, tuning);
  const Operator op(c);
  op.get()->cpu = &cpu;
  return Check(op.get(), c, OnShuffledTasks(3), random);
}

// Streaming has kernels of its own for target rows that are whole lanes.
Case RandomTranspose(Random& random) {
  Shape shape = {4 * RandomCount(random, 1, 200), RandomCount(random, 2, 300)};
  if (random.OneIn(2)) shape = {random.Between(2, 40), random.Between(2, 40)};
  if (random.OneIn(2)) shape.push_back(random.Between(2, 6));
  random.Shuffle(shape);
  return Transpose(shape).WithElementSize(random.OneIn(6) ? random.Pick<size_t>({16, 64})
                                                          : random.Between(1, 8));
}

// Rows of either side, or of both, that lie whole pages apart or nearly so.
Case RandomConflictingTranspose(Random& random) {
  const auto element = random.Pick<size_t>({1, 1, 2, 2, 3, 4, 4, 6, 8, 16});
  const Shape shape = {RandomCount(random, 2, 300), random.Between(1, 3),
                       RandomCount(random, 2, 300)};
  const auto view = [&](size_t inner, size_t outer) {
    const size_t pitch = random.OneIn(4)
                             ? shape[inner]
                             : random.Pick<size_t>({512, 1024, element <= 2 ? size_t{4096} : 1024});
    Ints strides(3, 1);
    strides[outer] = Signed(pitch);
    strides[1] = Signed(pitch * shape[outer]);
    return View(shape, strides, 0, pitch * shape[outer] * shape[1]);
  };
  return Copy(view(0, 2), view(2, 0)).WithElementSize(element);
}

// Two long axes and some short ones, in any order, with gaps, flips and repeats: what pipelines are
// for. A pad or a reduction of it has routes of its own.
Case RandomHardView(Random& random) {
  Shape shape = {RandomCount(random, 8, 200), RandomCount(random, 8, 200)};
  for (size_t more = random.Below(4); more != 0; --more)
    shape.push_back(random.Between(2, more == 1 ? 9 : 3));
  random.Shuffle(shape);
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  random.Shuffle(order);
  Ints strides(shape.size());
  int64_t offset = 0;
  size_t reach = random.Pick<size_t>({1, 1, 1, 2});
  for (const size_t axis : order) {
    if (shape[axis] < 10 && random.OneIn(5)) continue;
    const bool flips = random.OneIn(5);
    strides[axis] = flips ? -Signed(reach) : Signed(reach);
    if (flips) offset += Signed((shape[axis] - 1) * reach);
    reach *= shape[axis] + (random.OneIn(4) ? 1 : 0);
  }
  size_t capacity = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    capacity += (shape[axis] - 1) * std::abs(strides[axis]);
  const spk_view view = View(shape, strides, offset, capacity);
  const auto element = random.Pick<size_t>({1, 1, 2, 3, 4, 4, 8});
  if (random.OneIn(4)) {
    return Reduce(random.Pick({spk_reduce_max, spk_reduce_mean}),
                  random.Pick({spk_datatype_u8, spk_datatype_f32}), shape,
                  {Signed(random.Below(shape.size()))})
        .WithInputView(view);
  }
  if (random.OneIn(2)) return Copy(view, std::nullopt).WithElementSize(element);
  Ints before(shape.size());
  Ints after(shape.size());
  for (Ints* pads : {&before, &after}) {
    for (const size_t axis : {shape.size() - 1, random.Below(shape.size())})
      (*pads)[axis] = random.Signed(0, 1);
  }
  return Pad(random.Pick({spk_pad_constant, spk_pad_reflect, spk_pad_edge}), shape, before, after)
      .WithElementSize(element)
      .WithInputView(view);
}

TEST_P(MoveKernelTest, TransposesWhoseRowsConflict) {
  Try("transposes", 150, [&](Random& random) {
    return CheckOn(random, list(), RandomConflictingTranspose(random), SIZE_MAX);
  });
}

TEST_P(MoveKernelTest, StreamedTransposesWhoseRowsConflict) {
  Try("transposes", 100,
      [&](Random& random) { return CheckOn(random, list(), RandomConflictingTranspose(random)); });
}

TEST_P(MoveKernelTest, OperatorsOnATinyCache) {
  Try("transposes", 400,
      [&](Random& random) { return CheckOn(random, list(), RandomTranspose(random)); });
  Try("hard views", 400, [&](Random& random) {
    return CheckOn(random, list(), RandomHardView(random), random.Pick<size_t>({1024, SIZE_MAX}));
  });
  Try("any move", 600, [&](Random& random) {
    const Kind kind = random.Pick({Kind::kSlice, Kind::kPad, Kind::kSplit, Kind::kConcat,
                                   Kind::kTranspose, Kind::kTile, Kind::kCopy});
    return CheckOn(random, list(), RandomCase(random, kind, size_t{64} << 10));
  });
}

TEST_P(MoveKernelTest, GraphsOnATinyCache) {
  Try("graphs", 60, [&](Random& random) {
    return CheckOn(random, list(), RandomGraph(random, size_t{4096} << random.Below(4), 6));
  });
}

// Only long units are streamed.
Case RandomRowLookUp(Random& random) {
  const Shape table = {random.Between(1, 3), RandomCount(random, 1, 40),
                       RandomCount(random, 60, 3000)};
  return Gather(table, {RandomCount(random, 1, 30)}, 1)
      .WithKind(random.Pick({Kind::kGather, Kind::kScatter}))
      .WithElementSize(random.Pick<size_t>({1, 2, 4}));
}

TEST_P(MoveKernelTest, ConvertAndIndexingOnATinyCache) {
  for (const Kind kind : {Kind::kConvert, Kind::kGather, Kind::kScatter}) {
    Try(Name(kind), 80, [&](Random& random) {
      return CheckOn(random, list(), RandomCase(random, kind, size_t{4096} << random.Below(5)));
    });
  }
  Try("long rows", 40,
      [&](Random& random) { return CheckOn(random, list(), RandomRowLookUp(random)); });
}

}  // namespace
}  // namespace spk::test

// Which kind of kernel each kind of shape gets. A wrong choice gives the right result, only slowly,
// so no other test would notice. The shapes lie far from the planners' thresholds, and need no
// memory: they are planned but never run. They are planned for fixed caches, whatever this machine
// has.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "src/operators/operator.h"
#include "test/support/calls.h"

namespace spk::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string PlanOf(const Case& c, size_t element_size = 4, bool is_late_zen = false) {
  constexpr size_t kKiB = 1024;
  const Cpu cpu =
      MakeCpu(ThisCpu().isa,
              TuningFor({32 * kKiB, 8, 512 * kKiB, 8, 32 * kKiB * kKiB, 2, false, is_late_zen}));
  const Operator op(c.WithElementSize(element_size));
  op.get()->cpu = &cpu;
  EXPECT_EQ(Reshape(op.get(), c), spk_status_success) << spk_get_error_message();
  return Describe(op.get());
}

// The number before `word`, as in "12 tiles".
size_t CountOf(const std::string& word, const std::string& plan) {
  const size_t end = plan.rfind(" " + word);
  return std::stoul(plan.substr(plan.rfind(' ', end - 1)));
}

// The portable kernels have no byte lookup that would beat a plain copy.
const char* IfPermutes(const char* kernel, const char* otherwise) {
  return ThisCpu().isa != Isa::kPortable ? kernel : otherwise;
}

// Only x86 has streaming stores.
bool CanStream() { return ThisCpu().isa >= Isa::kSse41 && ThisCpu().isa <= Isa::kAvx512Vbmi; }

// A square of 4-byte elements with this side is 1 GiB, which no cache holds.
constexpr size_t kUncachedSide = 16384;

Case Sum(const Shape& shape, const Ints& axes) {
  return Reduce(spk_reduce_sum, spk_datatype_f32, shape, axes);
}

TEST(CopyPlan, LongRowsAreCopied) {
  EXPECT_THAT(PlanOf(Slice({64, 1024}, {0, 100}, {64, 512})),
              ContainsRegex(": rows/[^ ]+; unit 2048 "));
}

TEST(CopyPlan, VeryLongRowsAreLeftToLibc) {
  for (const Case& c : {Slice({8, 9000}, {0, 100}, {8, 8192}), EqualSplit({8, 16384}, 1, 2),
                        Pad(spk_pad_constant, {8, 8192}, {0, 8}, {0, 8})}) {
    EXPECT_THAT(PlanOf(c), HasSubstr(" memcpy/"));
  }
}

TEST(CopyPlan, HardViewsAreEasyStages) {
  if (ThisCpu().isa == Isa::kPortable)
    GTEST_SKIP() << "Not checked: hard views, which need shuffles";
  const Case turned =
      Copy(View({3, 640, 640}, {1, 4, -7680}, 639 * 7680, 640 * 7680), std::nullopt);
  EXPECT_THAT(PlanOf(turned, 1), ContainsRegex("shuffle/.*, then [a-z]+ squares/"));
  const Case rgba = Pad(spk_pad_constant, {224, 224, 3}, {0, 0, 0}, {0, 0, 1});
  EXPECT_THAT(PlanOf(rgba.WithInputView(View({224, 224, 3}, {224, 1, 50176}, 0, 150528)), 1),
              ContainsRegex("zip/.*, then shuffle/"));
  EXPECT_THAT(PlanOf(Broadcast({4, 1}, {20000, 4, 2}), 1), HasSubstr(", then shuffle/"));
}

TEST(CopyPlan, ShortRowsAreShuffled) {
  EXPECT_THAT(PlanOf(Slice({65536, 4}, {0, 0}, {65536, 3}), 1),
              HasSubstr(IfPermutes(": shuffle/", ": rows/")));
}

TEST(CopyPlan, StepsAreShuffled) {
  EXPECT_THAT(PlanOf(StridedSlice({262144}, {0}, {262144}, {2}), 1),
              HasSubstr(IfPermutes(": shuffle/", ": rows/")));
}

TEST(CopyPlan, ReversalIsShuffled) {
  EXPECT_THAT(PlanOf(StridedSlice({262144}, {-1}, {INT64_MIN}, {-1}), 1),
              HasSubstr(IfPermutes(": shuffle/", ": rows/")));
}

TEST(CopyPlan, PixelsThatDoNotDivideALaneOverlap) {
  EXPECT_THAT(
      PlanOf(StridedSlice({262144}, {-1}, {INT64_MIN}, {-1}), 3),
      HasSubstr(ThisCpu().isa == Isa::kAvx512Vbmi ? ": shuffle/"
                                                  : IfPermutes(" overlapping by 5,", ": rows/")));
}

TEST(CopyPlan, RepeatsAreFilled) {
  EXPECT_THAT(PlanOf(Broadcast({64, 1}, {64, 1024})), HasSubstr(": fill/"));
}

TEST(CopyPlan, TinyTensorsMakeNoTables) {
  EXPECT_THAT(PlanOf(Transpose({4, 6})), HasSubstr(": rows/"));
}

TEST(TransposePlan, FewChannelsAreZipped) {
  for (const size_t element : {1, 2, 4}) {
    for (const size_t channels : {2, 3, 4}) {
      // Three channels take byte lookups.
      const bool has_kernel = channels != 3 || ThisCpu().isa != Isa::kPortable;
      EXPECT_THAT(PlanOf(Transpose({channels, 16384}), element),
                  HasSubstr(has_kernel ? ": zip/" : " squares/"));
      EXPECT_THAT(PlanOf(Transpose({16384, channels}), element),
                  HasSubstr(has_kernel ? ": unzip/" : " squares/"));
    }
  }
}

TEST(TransposePlan, SquaresAreTiledWithoutStaging) {
  for (const size_t element : {1, 2, 4, 8}) {
    EXPECT_THAT(PlanOf(Transpose({200, 200}), element),
                ContainsRegex(": [a-z]+ squares/[^ ]+ on [0-9x]+;"));
  }
}

TEST(TransposePlan, PowerOfTwoStridesGoThroughABuffer) {
  EXPECT_THAT(PlanOf(Transpose({1024, 64})), ContainsRegex(" squares/.*, then rows/"));
  EXPECT_THAT(PlanOf(Transpose({1024, 1024}), 1),
              ContainsRegex(": zip/.*, then squares along the target/"));
  EXPECT_THAT(PlanOf(Transpose({200, 4096}), 1),
              ContainsRegex(": zip/.*, then squares along the target/"));
}

TEST(TransposePlan, OddUnitsNeedNoBuffer) {
  EXPECT_THAT(PlanOf(Transpose({200, 200}), 3),
              ContainsRegex(std::string(IfPermutes(" squares", "units")) + "/[^ ]+ on [0-9x]+;"));
}

TEST(Streaming, IsForOutputsPastTheCache) {
  constexpr size_t kSide = kUncachedSide;
  EXPECT_THAT(PlanOf(Slice({kSide, kSide + 16}, {0, 0}, {kSide, kSide})),
              HasSubstr(CanStream() ? ": streamed rows/" : ": memcpy/"));
  EXPECT_THAT(PlanOf(Transpose({kSide + 16, kSide + 16})),
              HasSubstr(CanStream() ? ": streamed squares/" : " squares"));
  EXPECT_THAT(PlanOf(Transpose({kSide, kSide})),
              HasSubstr(CanStream() ? ", then streamed rows/" : ": zip/"));
}

TEST(Streaming, TakesCrowdedRowsInOneStageOnZen5) {
  EXPECT_THAT(PlanOf(Transpose({kUncachedSide, kUncachedSide}), 4, true),
              HasSubstr(CanStream() ? ": streamed squares/" : ": zip/"));
}

TEST(Streaming, IsNotForASmallOutputOfALargeInput) {
  EXPECT_THAT(PlanOf(Slice({kUncachedSide, kUncachedSide}, {0, 0}, {16, 256})),
              HasSubstr(": rows/"));
}

TEST(PadPlan, TinyTensorsMakeNoTables) {
  EXPECT_THAT(PlanOf(Pad(spk_pad_reflect, {4, 6}, {1, 1}, {1, 1})),
              HasSubstr(": segments by rows/"));
  EXPECT_THAT(PlanOf(Pad(spk_pad_constant, {4, 6}, {1, 1}, {1, 1})),
              ContainsRegex(": fill/[^ ]+, then body by "));
}

TEST(PadPlan, NarrowBordersArePaddedWithTheirRows) {
  for (const spk_pad_mode mode :
       {spk_pad_constant, spk_pad_reflect, spk_pad_symmetric, spk_pad_edge, spk_pad_wrap}) {
    EXPECT_THAT(PlanOf(Pad(mode, {4, 112, 112}, {0, 1, 1}, {0, 1, 1})),
                HasSubstr(IfPermutes(": padded rows/", ": segments by rows/")));
  }
}

TEST(PadPlan, SmallPlanesAreOneShuffle) {
  EXPECT_THAT(PlanOf(Pad(spk_pad_constant, {2048, 7, 7}, {0, 1, 1}, {0, 1, 1}), 1),
              HasSubstr(IfPermutes(": 2 axes by shuffle/", ": segments by rows/")));
}

TEST(PadPlan, WideMirroredBordersAreShuffled) {
  EXPECT_THAT(PlanOf(Pad(spk_pad_reflect, {512, 512}, {0, 48}, {0, 48}), 1),
              HasSubstr(IfPermutes(", then borders by shuffle/", ": segments by rows/")));
}

TEST(PadPlan, BordersOfLongUnitsAreCopied) {
  EXPECT_THAT(PlanOf(Pad(spk_pad_reflect, {28, 28, 128}, {1, 1, 0}, {1, 1, 0})),
              ContainsRegex(": segments by [^ ]+; unit 512 "));
}

TEST(PadPlan, TheBodyOfATransposedViewIsTransposed) {
  const Case pad = Pad(spk_pad_edge, {200, 200}, {1, 1}, {1, 1});
  EXPECT_THAT(PlanOf(pad.WithInputView(View({200, 200}, {1, 200}, 0, 40000))),
              ContainsRegex("body by [a-z]+ squares/"));
}

TEST(PiecePlan, EqualNarrowPiecesAreTransposed) {
  EXPECT_THAT(PlanOf(EqualSplit({16384, 4}, 1, 4)), HasSubstr(": unzip/"));
  EXPECT_THAT(PlanOf(Concat({{16384, 1}, {16384, 1}}, 1)), HasSubstr(": zip/"));
  EXPECT_THAT(PlanOf(EqualSplit({4096, 16}, 1, 16)), HasSubstr(" squares/"));
  EXPECT_THAT(PlanOf(Concat(std::vector(1000, Shape{512, 1}), 1), 1), HasSubstr(" squares/"));
}

TEST(PiecePlan, UnequalNarrowPiecesAreShuffled) {
  EXPECT_THAT(PlanOf(Split({65536, 4}, 1, {3, 1}), 1),
              HasSubstr(IfPermutes(" or shuffle/", ": segments by rows/")));
  EXPECT_THAT(PlanOf(Concat({{65536, 3}, {65536, 1}}, 1), 1),
              HasSubstr(IfPermutes(": joining shuffle/", ": segments by rows/")));
}

TEST(PiecePlan, WidePiecesAreCopiedInStrips) {
  const auto is_strips = ContainsRegex(": segments by rows/[^ ]+;");
  EXPECT_THAT(PlanOf(EqualSplit({128, 1152}, 1, 3)), is_strips);
  EXPECT_THAT(PlanOf(Concat({{128, 256}, {128, 512}}, 1)), is_strips);
}

TEST(ReducePlan, TheContiguousAxisChoosesTheMethod) {
  EXPECT_THAT(PlanOf(Sum({256, 768}, {1})), HasSubstr(": rows/"));
  EXPECT_THAT(PlanOf(Sum({49, 2048}, {0})), ContainsRegex(": columns/[^ ]+;"));
  EXPECT_THAT(PlanOf(Sum({65536, 3}, {1})), HasSubstr(IfPermutes(": pixels/", ", then columns/")));
}

TEST(ReducePlan, ShortAxesOnBothSidesArePacked) {
  EXPECT_THAT(PlanOf(Sum({64, 3, 64, 3, 2}, {1, 3})), HasSubstr(", then columns/"));
}

TEST(ReducePlan, ATransposedViewIsReadInItsOwnOrder) {
  const Case sum =
      Sum({64, 640, 33}, {1}).WithInputView(View({64, 640, 33}, {1, 64, 40960}, 0, 1351680));
  EXPECT_THAT(PlanOf(sum), ContainsRegex(": columns/.*, then unpacked;"));
}

TEST(ReducePlan, TinyTensorsAreOneCall) {
  EXPECT_THAT(PlanOf(Sum({4, 32}, {0})), HasSubstr(" in one call;"));
  EXPECT_THAT(PlanOf(Sum({4, 32}, {1})), HasSubstr(" in one call;"));
}

TEST(ReducePlan, NarrowColumnsAreFolded) {
  EXPECT_THAT(PlanOf(Sum({65536, 3}, {0})), ContainsRegex(": columns/[^ ]+ folded "));
}

TEST(ReducePlan, ShortRowsUnderALongAxisAreColumns) {
  EXPECT_THAT(PlanOf(Sum({256, 64, 9}, {0, 2})), HasSubstr(" combining 9 neighbours;"));
}

TEST(ReducePlan, VectorKernelsArePreferred) {
  const auto max = [](size_t rows) {
    return PlanOf(Reduce(spk_reduce_max, spk_datatype_f32, {rows, 768}, {1}));
  };
  const std::string widest = ReduceKernelsFor(ThisCpu().isa).isa;
  // That list holds only f16.
  const std::string list = widest == "neonfp16" ? "neon" : widest;
  EXPECT_THAT(max(64), HasSubstr("/" + list + ";"));
  // From the L3 cache, no load should be a whole line.
  EXPECT_THAT(max(1024), HasSubstr("/" + (list == "avx512" ? "avx2" : list) + ";"));
}

TEST(ReducePlan, AShortSweepHasNarrowTilesToShare) {
  EXPECT_GE(CountOf("tiles", PlanOf(Sum({49, 1024}, {0}))), 2U);
}

TEST(ReducePlan, OnlyFewOutputsAreSplitIntoChunks) {
  EXPECT_GE(CountOf("chunks", PlanOf(Sum({1 << 22}, {0}))), 16U);
  EXPECT_GE(CountOf("chunks", PlanOf(Sum({1 << 16, 64}, {0}))), 16U);
  EXPECT_EQ(CountOf("chunks", PlanOf(Sum({4096, 1024}, {1}))), 1U);
}

constexpr spk_datatype kF32 = spk_datatype_f32;
constexpr spk_datatype kU8 = spk_datatype_u8;

Case Dequantize(const Shape& shape, const Shape& scaling) {
  return Convert(kU8, kF32, shape).WithScaling(Scaling{scaling}, std::nullopt);
}

TEST(ConvertPlan, CommonCastsAreOneKernel) {
  for (const spk_datatype to : {spk_datatype_f16, spk_datatype_bf16, spk_datatype_i32, kU8})
    EXPECT_THAT(PlanOf(Convert(kF32, to, {1 << 18})), ContainsRegex(": cast/[^,]+$"));
}

TEST(ConvertPlan, DoublesAreRoundedToOddOnTheWayToHalves) {
  EXPECT_THAT(PlanOf(Convert(spk_datatype_f64, spk_datatype_f16, {1 << 18})),
              ContainsRegex(": round to odd/[^,]+, then cast/"));
}

TEST(ConvertPlan, ScalesGoWithRowsOrWithColumns) {
  EXPECT_THAT(PlanOf(Dequantize({256, 1024}, {1, 1})), HasSubstr(": dequantize rows/"));
  EXPECT_THAT(PlanOf(Dequantize({256, 1024}, {256, 1})), HasSubstr(": dequantize rows/"));
  EXPECT_THAT(PlanOf(Dequantize({256, 1024}, {1, 1024})), HasSubstr(": dequantize columns/"));
  EXPECT_THAT(PlanOf(Dequantize({65536, 3}, {1, 3})), HasSubstr(": dequantize columns/"));
  const Case quantize = Convert(kF32, kU8, {256, 1024});
  EXPECT_THAT(PlanOf(quantize.WithScaling(std::nullopt, Scaling{{1, 1}})),
              HasSubstr(": quantize rows/"));
  EXPECT_THAT(PlanOf(quantize.WithScaling(std::nullopt, Scaling{{1, 1024}})),
              HasSubstr(": quantize columns/"));
}

TEST(ConvertPlan, ATransposeMovesTheNarrowerType) {
  const spk_view turned = View({512, 512}, {1, 512}, 0, 512 * 512);
  EXPECT_THAT(PlanOf(Convert(kU8, kF32, turned, std::nullopt)),
              ContainsRegex("squares/.*, then dequantize rows/"));
  EXPECT_THAT(PlanOf(Convert(kF32, kU8, turned, std::nullopt)),
              ContainsRegex("cast/.*, then .*squares/"));
}

TEST(ConvertPlan, RequantizedBytesAreLookedUpWhereThatIsQuick) {
  const Case c = Convert(kU8, spk_datatype_i8, {1 << 18}).WithScaling(Scaling{{1}}, Scaling{{1}});
  const bool has_kernel = Select(ConvertKernelsFor(ThisCpu().isa),
                                 ConvertKey(ConvertRole::kLookUp, kU8, kU8)) != nullptr;
  EXPECT_THAT(PlanOf(c), ContainsRegex(has_kernel ? ": look up/"
                                                  : ": dequantize rows/.*, then quantize rows/"));
}

TEST(IndexPlan, TheUnitChoosesTheKernel) {
  for (const Kind kind : {Kind::kGather, Kind::kScatter}) {
    const auto plan = [&](size_t row) {
      return PlanOf(Gather({5000, row}, {100}, 0).WithKind(kind));
    };
    EXPECT_THAT(plan(1), HasSubstr(": " + Name(kind) + " short/"));
    EXPECT_THAT(plan(64), HasSubstr(": " + Name(kind) + "/"));
    EXPECT_THAT(plan(8192), HasSubstr(": memcpy/"));
  }
}

TEST(IndexPlan, FewChannelsOfManyPixelsMayBeShuffled) {
  EXPECT_THAT(PlanOf(Gather({65536, 4}, {3}, 1), 1), HasSubstr(" or a shuffle "));
}

TEST(IndexPlan, SmallTablesAreHeldInRegisters) {
  const Case c = Gather({256}, {65536}, 0);
  const Isa isa = ThisCpu().isa;
  const bool looks_up_bytes = isa == Isa::kAvx512Vbmi || (isa >= Isa::kNeon && sizeof(size_t) == 8);
  EXPECT_THAT(PlanOf(c, 1), HasSubstr(looks_up_bytes ? ": look up/" : ": gather short/"));
  EXPECT_THAT(
      PlanOf(c, 4),
      HasSubstr(isa == Isa::kAvx512 || isa == Isa::kAvx512Vbmi ? ": look up/" : ": gather short/"));
}

TEST(IndexPlan, UncachedRowsAreStreamed) {
  EXPECT_THAT(PlanOf(Gather({1000, 256}, {1 << 19}, 0)),
              HasSubstr(CanStream() ? ": streamed rows/" : ": gather/"));
}

TEST(ArgPlan, TheAxisChoosesTheKernel) {
  const auto plan = [](const Shape& shape) {
    return PlanOf(ArgReduce(spk_reduce_max, kF32, shape, 1));
  };
  const std::string list = ArgReduceKernelsFor(ThisCpu().isa).isa;
  EXPECT_THAT(plan({64, 1000}), HasSubstr(": rows/" + list));
  // On AArch64 the portable kernel for columns is NEON too.
  const std::string columns = list == "neon" && sizeof(size_t) == 8 ? "portable" : list;
  EXPECT_THAT(plan({1, 21, 65536}), HasSubstr(": columns/" + columns));
  EXPECT_THAT(plan({65536, 21}), HasSubstr(": a transpose, then columns/" + columns));
  EXPECT_THAT(plan({4, 4096, 2}), HasSubstr(": a transpose, then rows/" + list));
  EXPECT_THAT(plan({65536, 3}), HasSubstr(list == "portable" ? " then columns/" : ": pixels/"));
}

// Threads share tiles.
TEST(Tiling, OneLongRowHasManyTiles) {
  constexpr size_t kLength = 1 << 22;
  for (const Case& c :
       {Slice({kLength + 2}, {1}, {kLength}), StridedSlice({kLength}, {-1}, {INT64_MIN}, {-1}),
        Pad(spk_pad_reflect, {kLength}, {5}, {5}), EqualSplit({kLength}, 0, 2),
        Concat({{kLength}, {7}}, 0), Broadcast({1}, {kLength}), Sum({kLength}, {0})}) {
    EXPECT_GE(CountOf("tiles", PlanOf(c)), 16U) << ToString(c);
  }
}

}  // namespace
}  // namespace spk::test

// Google Benchmark: each kernel of each list that this CPU runs, beside memcpy. Source and target
// fit the L1 cache together, so this measures instructions and not memory.
#include <benchmark/benchmark.h>

#include <cstring>
#include <string>

#include "src/microkernels/dispatch.h"
#include "src/planners/shuffle/shuffle.h"

namespace spk {
namespace {

constexpr size_t kBytes = size_t{12} << 10;
// Leaves room for gaps, and keeps a load and its store apart modulo 4 KiB.
constexpr size_t kRoom = 2 * kBytes + 2048;
alignas(kCacheLine) uint8_t memory[2 * kRoom];
constexpr uint8_t* kSource = memory;
constexpr uint8_t* kTarget = memory + kRoom;

// Rates count the bytes that a move writes, or that a reduction reads.
template <class Call>
void Register(const Descriptor& kernel, const std::string& variant, Call call) {
  const std::string name = std::string(kernel.name) + "/" + variant + "/" + kernel.isa;
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    std::memset(kSource, 0x3C, kRoom);  // a normal number in every float format
    while (state.KeepRunning()) {
      call();
      benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(static_cast<int64_t>(state.iterations() * kBytes));
  });
}

// kBytes of dense target rows.
Loop RowsOf(size_t bytes, size_t source_stride) {
  return {kBytes / bytes, Signed(source_stride), Signed(bytes)};
}

void RegisterRows(const MoveKernel& kernel) {
  for (const size_t unit : {size_t{3}, size_t{12}, size_t{96}, size_t{3072}, kBytes}) {
    if (unit < kernel.min_columns || (kernel.max_columns != 0 && unit > kernel.max_columns))
      continue;
    const Loop rows = RowsOf(unit, RoleOf(kernel) == MoveRole::kFill ? 0 : unit + 1);
    Register(kernel, std::to_string(unit),
             [=] { kernel.run.rows(kSource, kTarget, unit, rows, kOnce); });
  }
}

// Three bytes of every four. As a join, they are the rows of one piece.
void RegisterShuffle(const MoveKernel& kernel) {
  constexpr size_t kSlowRival = 10000;
  static TableArena arena;
  static const uint16_t kStride = 4;
  static const void* const kPiece = kSource;
  const bool joins = RoleOf(kernel) == MoveRole::kJoin;
  const Loop along = RowsOf(3, kStride);
  ShuffleRequest request = CopyRequest(3, nullptr, 0, along, SIZE_MAX, kSlowRival);
  if (joins) request.piece_strides = &kStride;
  Shuffle shuffle;
  shuffle.PlanCopy(ThisCpu(), request, QuoteShuffle(ThisCpu(), request, kernel.block_columns),
                   arena);
  Register(kernel, "3 of 4", [=, program = shuffle.program()] {
    joins ? kernel.run.join(program, &kPiece, 0, kTarget, along)
          : kernel.run.shuffle(program, kSource, kTarget, along, kOnce);
  });
}

// A side that the kernel allows to be short is, and the other takes the rest of the bytes.
void RegisterTranspose(const MoveKernel& kernel, size_t short_rows, size_t short_columns) {
  const size_t unit = UnitOf(kernel) != 0 ? UnitOf(kernel) : 2 * kLaneBytes;
  const size_t rows = short_rows != 0      ? short_rows
                      : short_columns != 0 ? kBytes / unit / short_columns
                                           : 64;
  const size_t columns = short_columns != 0 ? short_columns : kBytes / unit / rows;
  const Loop batch = RowsOf(rows * columns * unit, rows * columns * unit);
  const Matrix matrix = {{nullptr, Signed(columns * unit)},
                         {nullptr, Signed(rows * unit)},
                         rows,
                         columns,
                         unit,
                         Signed(unit),
                         Signed(unit),
                         batch,
                         0};
  Register(kernel,
           std::to_string(rows) + "x" + std::to_string(columns) + "x" + std::to_string(unit),
           [=] { kernel.run.transpose(AddressOf(kSource), AddressOf(kTarget), matrix); });
}

void RegisterMove(const MoveKernel& kernel) {
  const auto partial = [](size_t least, size_t block) {
    return least < block ? std::max(least, block / 2) : 0;
  };
  switch (RoleOf(kernel)) {
    case MoveRole::kRows:
    case MoveRole::kLongRows:
    case MoveRole::kStreamedRows:
    case MoveRole::kFill:
      return RegisterRows(kernel);
    case MoveRole::kPad:
      return Register(kernel, "4+120+4", [=] {
        static constexpr PaddedRow kRow = {4, 120, 4, {}};
        kernel.run.pad(kRow, kSource, kTarget, RowsOf(128, kRow.body), kOnce);
      });
    case MoveRole::kShuffle:
    case MoveRole::kJoin:
      return RegisterShuffle(kernel);
    case MoveRole::kUnits:
    case MoveRole::kStreamedUnits:
    case MoveRole::kTranspose:
    case MoveRole::kTransposeAlongTarget:
    case MoveRole::kStreamedTranspose:
      return RegisterTranspose(kernel, partial(kernel.min_rows, kernel.block_rows),
                               partial(kernel.min_columns, kernel.block_columns));
    case MoveRole::kZip2:
    case MoveRole::kZip3:
    case MoveRole::kZip4:
      return RegisterTranspose(kernel, kernel.block_rows, 0);
    case MoveRole::kUnzip2:
    case MoveRole::kUnzip3:
    case MoveRole::kUnzip4:
      if (kernel.overread == 0)
        RegisterTranspose(kernel, 0, kernel.block_columns);  // the other is the same code
      return;
    case MoveRole::kCount:
      return;
  }
}

void RegisterReduction(const ReduceKernel& kernel) {
  constexpr struct {
    const char* name;
    size_t bytes;
  } kStorages[kStorageCount] = {{"f32", 4}, {"f16", 2}, {"bf16", 2}, {"f64", 8},
                                {"8", 1},   {"16", 2},  {"32", 4},   {"64", 8}};
  constexpr const char* kFormulas[kFormulaCount] = {"sum",     "short sum", "l1",
                                                    "squares", "max",       "modified max",
                                                    "product", "exact sum", "exact squares"};
  const size_t entry = kernel.key / static_cast<size_t>(ReduceRole::kCount);
  const auto storage = kStorages[entry / kFormulaCount];
  const std::string variant = std::string(storage.name) + " " + kFormulas[entry % kFormulaCount];
  Finishing finishing = {};
  finishing.count = 1;
  finishing.scale = 1;
  if (RoleOf(kernel) == ReduceRole::kFewRows) {
    const size_t row_bytes = kBytes / kMaxFewRows;
    const ReduceBlock block = {
        row_bytes / storage.bytes, kMaxFewRows, Signed(row_bytes), 1, 0, 0, 0, true};
    return Register(kernel, variant, [=] { kernel.few_rows(kSource, kTarget, block, finishing); });
  }
  for (size_t channels = kMinChannels; channels <= kMaxChannels; ++channels) {
    if (RoleOf(kernel) != PixelsOf(channels)) continue;
    return Register(kernel, variant + " of " + std::to_string(channels), [=] {
      kernel.pixels(kSource, kTarget, kBytes / storage.bytes / channels, 0, finishing);
    });
  }
  constexpr size_t kRowBytes = 1024;
  const ReduceBlock block = {
      kRowBytes / storage.bytes, kBytes / kRowBytes, kRowBytes, 1, 0, 0, 0, true};
  Register(kernel, variant, [=] { kernel.accumulate(kSource, kTarget, block); });
}

template <class Kernel>
void RegisterChain(const KernelList<Kernel>* list, void (*add)(const Kernel&)) {
  for (; list != nullptr; list = list->narrower) std::for_each(list->begin, list->end, add);
}

// Google Benchmark's own main runs them.
[[maybe_unused]] const bool kIsRegistered =
    (RegisterChain(ThisCpu().move, RegisterMove),
     RegisterChain(&ReduceKernelsFor(ThisCpu().isa), RegisterReduction), true);

}  // namespace
}  // namespace spk

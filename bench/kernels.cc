// Google Benchmark: each kernel of each list that this CPU runs, beside memcpy. Source and target
// fit the L1 cache together, so this measures instructions and not memory.
#include <benchmark/benchmark.h>

#include <cstring>
#include <numeric>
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

// Rates count the bytes that a move writes, that a reduction or index arithmetic reads, or that a
// conversion has on its wider side.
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

void RegisterConversion(const ConvertKernel& kernel) {
  constexpr size_t kColumns = 512;
  static float factors[kColumns];
  std::fill_n(factors, kColumns, 0.3F);
  const auto from = static_cast<spk_datatype>(kernel.from);
  const auto to = static_cast<spk_datatype>(kernel.to);
  const Loop rows = {kBytes / kColumns / std::max(SizeOf(from), SizeOf(to)),
                     Signed(kColumns * SizeOf(from)), Signed(kColumns * SizeOf(to))};
  const ScalingValues values = {reinterpret_cast<const uint8_t*>(factors), SIZE_MAX};
  const ConvertRows work = {kColumns, rows, values, values, 0, kColumns, kSource};
  Register(kernel, std::string(NameOf(from)) + " to " + NameOf(to),
           [=] { kernel.run(kSource, kTarget, work); });
}

void RegisterIndexedMoves(const IndexKernel& kernel, const uint32_t* offsets,
                          std::initializer_list<size_t> units) {
  for (const size_t unit : units) {
    const IndexedRows work = {offsets, kBytes / unit, unit, kOnce, unit, false, 0, 0};
    Register(kernel, std::to_string(unit), [=] { kernel.run.move(kSource, kTarget, work); });
  }
}

void RegisterIndexing(const IndexKernel& kernel) {
  static uint32_t scattered[kBytes + kOffsetsAhead];
  static uint32_t ascending[kBytes / sizeof(uint32_t)];
  static const Resolving kHow = {1, {}, {}};
  static const IndexPattern<uint64_t> kExtents = {};
  for (size_t i = 0; i < kBytes; ++i) scattered[i] = i * 37 % 128;
  std::iota(std::begin(ascending), std::end(ascending), 0);
  const auto role = static_cast<IndexRole>(kernel.key);
  const size_t size = role == IndexRole::kCheck64 || role == IndexRole::kResolve64 ? 8
                      : role == IndexRole::kLookUp1                                ? 1
                                                                                   : 4;
  const std::string variant = std::to_string(size);
  const size_t count = kBytes / size;
  switch (role) {
    case IndexRole::kCheck32:
    case IndexRole::kCheck64:
      return Register(kernel, variant, [=] { kernel.run.check(kSource, count, &kExtents, 1); });
    case IndexRole::kResolve32:
    case IndexRole::kResolve64:
      return Register(kernel, variant, [=] {
        kernel.run.resolve(kSource, reinterpret_cast<uint32_t*>(kTarget), count, kHow, nullptr);
      });
    case IndexRole::kRunLength:
      return Register(kernel, variant, [=] { kernel.run.run_length(ascending, count); });
    case IndexRole::kGatherShort:
    case IndexRole::kScatterShort:
      return RegisterIndexedMoves(kernel, scattered, {3, 4, 8});
    case IndexRole::kGather:
    case IndexRole::kScatter:
      return RegisterIndexedMoves(kernel, scattered, {12, 96});
    case IndexRole::kLookUp1:
    case IndexRole::kLookUp4:
      return Register(kernel, variant,
                      [=] { kernel.run.look_up(kSource, kTarget, scattered, count, 0, 0); });
    case IndexRole::kCount:
      return;
  }
}

void RegisterArgReduction(const ArgReduceKernel& kernel) {
  constexpr size_t kRowBytes = 1024;
  constexpr size_t kRows = kBytes / kRowBytes;
  const auto role = static_cast<ArgRole>(kernel.key / ArgReduceKey(ArgRole::kColumns, 1));
  const size_t size = size_t{1} << (kernel.key / 2 % 4);
  const size_t columns = kRowBytes / size;
  const std::string variant = (kernel.key % 2 != 0 ? "arg f" : "arg i") + std::to_string(8 * size);
  const ArgOrder order = {0, (uint64_t{1} << (8 * size - 1)) - 1, false};  // no value is a NaN
  switch (role) {
    case ArgRole::kRows:
      return Register(kernel, variant, [=] {
        kernel.run.rows(kSource, kRows, columns, order, reinterpret_cast<ArgBest*>(kTarget));
      });
    case ArgRole::kColumns: {
      const ArgColumns work = {columns, kRows, kRowBytes, 0, kTarget, kTarget + kRowBytes,
                               true,    0,     1};
      return Register(kernel, variant, [=] { kernel.run.columns(kSource, work, order); });
    }
    case ArgRole::kPixels2:
    case ArgRole::kPixels3:
    case ArgRole::kPixels4: {
      const size_t channels =
          kMinChannels + static_cast<size_t>(role) - static_cast<size_t>(ArgRole::kPixels2);
      return Register(kernel, variant + " of " + std::to_string(channels), [=] {
        kernel.run.pixels(kSource, kTarget, kBytes / size / channels, 4, order);
      });
    }
    case ArgRole::kWrite32:
    case ArgRole::kWrite64: {
      const size_t index_size = role == ArgRole::kWrite32 ? 4 : 8;
      return Register(kernel, variant + " to i" + std::to_string(8 * index_size),
                      [=] { kernel.run.write(kSource, kTarget, kBytes / index_size); });
    }
    case ArgRole::kCount:
      return;
  }
}

template <class Kernel>
void RegisterChain(const KernelList<Kernel>* list, void (*add)(const Kernel&)) {
  for (; list != nullptr; list = list->narrower) std::for_each(list->begin, list->end, add);
}

// Google Benchmark's own main runs them.
[[maybe_unused]] const bool kIsRegistered =
    (RegisterChain(ThisCpu().move, RegisterMove),
     RegisterChain(&ReduceKernelsFor(ThisCpu().isa), RegisterReduction),
     RegisterChain(&ConvertKernelsFor(ThisCpu().isa), RegisterConversion),
     RegisterChain(&IndexKernelsFor(ThisCpu().isa), RegisterIndexing),
     RegisterChain(&ArgReduceKernelsFor(ThisCpu().isa), RegisterArgReduction), true);

}  // namespace
}  // namespace spk

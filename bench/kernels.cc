// Google Benchmark: each kernel family of each table that this CPU runs, beside memcpy. Source and
// target fit the L1 cache together, so this measures instructions and not memory.
#include <benchmark/benchmark.h>

#include <cstring>
#include <string>
#include <vector>

#include "src/microkernels/dispatch.h"
#include "src/planners/shuffle_program.h"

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
void Register(const std::string& name, const char* table, Call call) {
  benchmark::RegisterBenchmark((name + "/" + table).c_str(), [=](benchmark::State& state) {
    std::memset(kSource, 0x3C, kRoom);  // a normal number in every float format
    while (state.KeepRunning()) {
      call();
      benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(static_cast<int64_t>(state.iterations() * kBytes));
  });
}

std::string Sized(const char* family, size_t size) { return family + ("/" + std::to_string(size)); }

// kBytes of dense target rows.
Loop RowsOf(size_t bytes, size_t source_stride) {
  return {kBytes / bytes, Signed(source_stride), Signed(bytes)};
}

void RegisterRows(const MoveKernels& table) {
  const CopyKernels& copy = table.copy;
  if (copy.rows == nullptr) return;
  for (const size_t unit : {12, 96, 3072}) {
    Register(Sized("rows", unit), table.name,
             [=] { copy.rows(kSource, kTarget, unit, RowsOf(unit, unit + 4), kOnce); });
  }
  for (const size_t unit : {3, 4}) {
    Register(Sized("fill", unit), table.name,
             [=] { copy.fill(kSource, kTarget, unit, kBytes / unit, kOnce); });
  }
  if (copy.stream_rows != nullptr) {
    Register("stream", table.name, [=] {
      copy.stream_rows(kSource, kTarget, kBytes, kOnce, kOnce);
      copy.finish_streaming();
    });
  }
  if (const PadFn pad = table.pad) {
    Register("pad/4+120+4", table.name, [=] {
      static constexpr PaddedRow kRow = {4, 120, 4, {}};
      pad(kRow, kSource, kTarget, RowsOf(128, kRow.body), kOnce);
    });
  }
}

void RegisterShuffle(const char* name, const MoveKernels& table, size_t unit, ptrdiff_t stride) {
  if (table.shuffle.run == nullptr) return;
  // Against so slow a rival, even the portable kernel gets a program.
  constexpr size_t kRivalCost = 10000;
  static TableArena arena;
  const Loop along = {kBytes / unit, stride, Signed(unit)};
  const Shuffle shuffle =
      MakeCopyShuffle(table, unit, nullptr, 0, along, kBytes, kRivalCost, arena);
  const uint8_t* first = stride < 0 ? kSource + kBytes - unit : kSource;
  Register(name, shuffle.table->name,
           [=] { shuffle.table->shuffle.run(shuffle.program, first, kTarget, along, kOnce); });
}

void RegisterTranspose(const std::string& name, const char* table, TransposeFn kernel, size_t unit,
                       size_t rows) {
  if (kernel == nullptr) return;
  const size_t columns = kBytes / unit / rows;
  std::vector<ptrdiff_t> source_rows(rows);
  std::vector<ptrdiff_t> target_rows(columns);
  for (size_t i = 0; i < rows; ++i) source_rows[i] = Signed(i * columns * unit);
  for (size_t i = 0; i < columns; ++i) target_rows[i] = Signed(i * rows * unit);
  Register(name, table, [=] {
    kernel(kSource, kTarget,
           {source_rows.data(), target_rows.data(), rows, columns, unit, Signed(unit), Signed(unit),
            kOnce, true});
  });
}

void RegisterTransposes(const MoveKernels& table) {
  constexpr size_t kRows = 64;
  RegisterTranspose("units/16", table.name, table.copy.units, 16, kRows);
  for (size_t index = 0; index < kPlainUnits; ++index) {
    const size_t unit = size_t{1} << index;
    const auto add = [&](const std::string& family, TransposeFn kernel, size_t rows) {
      RegisterTranspose(Sized(family.c_str(), unit), table.name, kernel, unit, rows);
    };
    add("tall_tiles", table.tall_tiles[index].run, kRows);
    add("wide_tiles", table.wide_tiles[index].run, kRows);
    add("tiles_along_target", table.tiles_along_target[index], kRows);
    add("streamed_tiles", table.streamed_tiles[index], kRows);
    for (size_t channels = kMinChannels; channels <= kMaxChannels; ++channels) {
      const std::string count = std::to_string(channels);
      add("zip" + count, table.zip[index][channels - kMinChannels].run, channels);
      add("unzip" + count, table.unzip[index][channels - kMinChannels].run,
          kBytes / unit / channels);
    }
  }
}

void RegisterReduction(const std::string& name, const char* table, const ReduceKernel& kernel,
                       size_t element, uint64_t modifier) {
  if (kernel.rows == nullptr) return;
  constexpr size_t kRowBytes = 1024;
  const ReduceBlock block = {
      kRowBytes / element, kBytes / kRowBytes, kRowBytes, 1, 0, 0, modifier, true};
  Register("reduce_rows/" + name, table, [=] { kernel.rows(kSource, kTarget, block); });
  Register("reduce_columns/" + name, table, [=] { kernel.columns(kSource, kTarget, block); });
  if (const PixelsFn pixels = kernel.pixels[3 - kMinChannels]) {
    Finishing finishing = {};
    finishing.count = 1;
    Register("reduce_pixels/" + name, table,
             [=] { pixels(kSource, kTarget, kBytes / element / 3, modifier, finishing); });
  }
}

void RegisterAll() {
  Register("memcpy", "libc", [] {
    size_t bytes = kBytes;
    benchmark::DoNotOptimize(bytes);  // or the compiler would inline a copy of its own
    std::memcpy(kTarget, kSource, bytes);
  });
  for (const MoveKernels* table = ThisCpu().move; table != nullptr; table = table->narrower) {
    RegisterRows(*table);
    RegisterShuffle("shuffle/3_of_4", *table, 3, 4);
    RegisterShuffle("shuffle/reverse", *table, 1, -1);
    RegisterTransposes(*table);
  }
  for (const ReduceKernels* table = &ReduceKernelsFor(ThisCpu().isa); table != nullptr;
       table = table->narrower) {
    RegisterReduction("f32_sum", table->name, table->kernels[kF32][kSum], 4, UINT64_MAX);
    RegisterReduction("f32_max", table->name, table->kernels[kF32][kMax], 4, 0);
    RegisterReduction("f16_sum", table->name, table->kernels[kF16][kSum], 2, UINT64_MAX);
    RegisterReduction("u8_sum", table->name, table->kernels[kInt8][kSum], 1, 0);
  }
}

// Google Benchmark's own main runs them.
[[maybe_unused]] const bool kIsRegistered = (RegisterAll(), true);

}  // namespace
}  // namespace spk

// The shuffle kernels, on programs that share no code with the planner and use the format's
// freedom: windows start anywhere, and come in any order.
#include <algorithm>

#include "test/internal/moves.h"

namespace spk::test {
namespace {

// At step i, this target byte comes from source + i * stride, unless it is a constant.
struct Origin {
  ptrdiff_t source;
  ptrdiff_t stride;
  bool is_constant = false;
  uint8_t value = 0;
};

// The bytes of one step. Each takes one of `strides`. The wider they scatter, the more terms it
// takes to collect them.
std::vector<Origin> RandomStep(Random& random, size_t bytes, size_t window_bytes,
                               const std::vector<ptrdiff_t>& strides) {
  const size_t scatter = window_bytes * random.Between(1, 40) / 4 >> random.Below(3);
  const auto constant_tenths = random.Pick<size_t>({0, 0, 0, 2, 9, 10});
  std::vector<Origin> step(bytes);
  for (Origin& byte : step) {
    byte = {Signed(random.Below(scatter)), strides[random.Below(strides.size())],
            random.Below(10) < constant_tenths, static_cast<uint8_t>(random.Below(256))};
  }
  return step;
}

class Program {
 public:
  Program(Random& random, const MoveKernel& kernel, const std::vector<Origin>& step, size_t steps,
          bool joins)
      : kernel_(kernel), steps_(steps), joins_(joins) {
    std::vector<Origin> group;
    for (size_t i = 0; i < steps; ++i) {
      for (Origin byte : step) {
        byte.source += Signed(i) * byte.stride;
        group.push_back(byte);
      }
    }
    for (size_t at = 0; at < group.size(); at += kernel.block_columns) {
      const size_t first = std::min(at, group.size() - kernel.block_columns);
      AddStore(random, first, &group[first]);
    }
  }

  // Allows the windows of a run of `count` steps that starts at `source`.
  void AllowReads(ptrdiff_t source, size_t count, Moves& moves) const {
    for (const Window& window : windows_) {
      for (const size_t step : {size_t{0}, count - steps_}) {
        moves.MayRead(source + window.source + Signed(step) * window.stride,
                      kernel_.shuffle.window_bytes);
      }
    }
  }

  // Writes the windows. In a join, the piece of a window is the number of its stride.
  ShuffleProgram Link(bool prefetches) {
    for (const Window& window : windows_) {
      const auto stride = static_cast<uint16_t>(joins_ ? window.stride : 0);
      Write(window.place, ShuffleWindow{static_cast<int32_t>(window.source), stride, stride});
    }
    return {code_.data(), code_.data() + code_.size(), steps_, prefetches};
  }

 private:
  struct Window {
    size_t place;  // in the code
    ptrdiff_t source;
    ptrdiff_t stride;
  };

  size_t Append(size_t bytes, uint8_t value = 0) {
    code_.resize(code_.size() + bytes, value);
    return code_.size() - bytes;
  }

  template <class Record>
  void Write(size_t place, const Record& record) {
    std::copy_n(reinterpret_cast<const uint8_t*>(&record), sizeof(record), &code_[place]);
  }

  void AddStore(Random& random, size_t target, const Origin* bytes) {
    const size_t header = Append(sizeof(ShuffleStore));
    std::vector<size_t> missing;
    for (size_t i = 0; i < kernel_.block_columns; ++i) {
      Append(1, bytes[i].is_constant ? bytes[i].value : 0);
      if (!bytes[i].is_constant) missing.push_back(i);
    }
    random.Shuffle(missing);
    const auto one_load =
        joins_ || random.OneIn(2) ? ShuffleStore::kRepeatedWindow : ShuffleStore::kAdjacentWindows;
    ShuffleStore store = {static_cast<int32_t>(target), 0,
                          random.OneIn(3) ? ShuffleStore::kEachWindow : one_load};
    for (; !missing.empty(); ++store.terms) AddTerm(random, store.loading, bytes, missing);
    Write(header, store);
  }

  // Lays each window around a byte that is missing, and takes what it covers off the list.
  void AddTerm(Random& random, ShuffleStore::Loading loading, const Origin* bytes,
               std::vector<size_t>& missing) {
    const size_t width = kernel_.shuffle.window_bytes;
    const size_t first_window = windows_.size();
    const ptrdiff_t common_start = bytes[missing[0]].source - Signed(random.Below(width));
    for (size_t part = 0; part < kernel_.block_columns / width; ++part) {
      const auto own =
          std::find_if(missing.begin(), missing.end(), [&](size_t i) { return i / width == part; });
      Window window = {Append(sizeof(ShuffleWindow)), common_start, bytes[missing[0]].stride};
      if (loading == ShuffleStore::kAdjacentWindows) {
        window.source += (Signed(part) - Signed(missing[0] / width)) * Signed(width);
      } else if (loading == ShuffleStore::kEachWindow && own != missing.end()) {
        window.source = bytes[*own].source - Signed(random.Below(width));
        window.stride = bytes[*own].stride;
      }
      windows_.push_back(window);
    }
    const size_t indices = Append(kernel_.block_columns, kNoByte);
    std::vector<size_t> left;
    for (const size_t i : missing) {
      const Window& window = windows_[first_window + i / width];
      const ptrdiff_t index = bytes[i].source - window.source;
      if (bytes[i].stride == window.stride && index >= 0 && index < Signed(width)) {
        code_[indices + i] = static_cast<uint8_t>(index);
      } else {
        left.push_back(i);
      }
    }
    missing = left;
  }

  const MoveKernel& kernel_;
  size_t steps_;
  bool joins_;
  std::vector<uint8_t> code_;
  std::vector<Window> windows_;
};

}  // namespace

std::string TryShuffle(Random& random, const MoveKernel& kernel) {
  const bool joins = RoleOf(kernel) == MoveRole::kJoin;
  const size_t steps = random.OneIn(2) ? 1 : RandomCount(random, 2, 30);
  const size_t bytes = RandomCount(random, (kernel.block_columns + steps - 1) / steps,
                                   2 * kernel.block_columns / steps);
  std::vector<ptrdiff_t> strides(joins ? random.Between(1, 6) : 1);
  for (ptrdiff_t& stride : strides) stride = random.Signed(joins ? 1 : -40, 40);
  const std::vector<Origin> step = RandomStep(random, bytes, kernel.shuffle.window_bytes, strides);
  Program program(random, kernel, step, steps, joins);

  // Kernels work in strips along whichever loop is long.
  const bool is_long = joins || random.OneIn(2);
  const Loop inner = {RandomCount(random, steps, steps * (is_long ? 80 : 6)),
                      joins ? 0 : strides[0],
                      steps == 1 ? RandomStride(random, bytes) : Signed(bytes)};
  const size_t rows = RandomCount(random, 1, is_long ? 8 : 60);
  const Loop outer = joins ? kOnce : RandomOuterLoop(random, rows, inner, bytes, bytes);

  Moves moves;
  Loops{kOnce, outer}.ForEach([&](ptrdiff_t from, ptrdiff_t to) {
    program.AllowReads(from, inner.count, moves);
    for (ptrdiff_t i = 0; i < Signed(inner.count); ++i) {
      ptrdiff_t at = to + i * inner.target;
      for (const Origin& byte : step) {
        if (byte.is_constant) {
          moves.Set(at++, byte.value);
        } else {
          moves.Copy(from + byte.source + i * byte.stride, at++, 1);
        }
      }
    }
  });
  const size_t first = RandomCount(random, 0, 100);
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) {
        const ShuffleProgram linked = program.Link(random.OneIn(2));
        if (!joins) return kernel.run.shuffle(linked, source, target, inner, outer);
        const void* pieces[41];
        for (size_t stride = 0; stride < std::size(pieces); ++stride) {
          pieces[stride] =
              reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(source) - first * stride);
        }
        kernel.run.join(linked, pieces, first, target, inner);
      },
      [&] {
        return Named({{"steps", steps}, {"bytes", bytes}}) + Loops{inner, outer}.ToString();
      });
}

}  // namespace spk::test

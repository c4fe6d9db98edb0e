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
  Program(Random& random, const ShuffleKernel& kernel, const std::vector<Origin>& step,
          size_t steps, bool gathers)
      : kernel_(kernel), steps_(steps), gathers_(gathers) {
    std::vector<Origin> group;
    for (size_t i = 0; i < steps; ++i) {
      for (Origin byte : step) {
        byte.source += Signed(i) * byte.stride;
        group.push_back(byte);
      }
    }
    for (size_t at = 0; at < group.size(); at += kernel.vector_bytes) {
      const size_t first = std::min(at, group.size() - kernel.vector_bytes);
      AddStore(random, first, &group[first]);
    }
  }

  // Allows the windows of a run of `count` steps that starts at `source`.
  void AllowReads(ptrdiff_t source, size_t count, Moves& moves) const {
    for (const Window& window : windows_) {
      for (const size_t step : {size_t{0}, count - steps_}) {
        moves.MayRead(source + window.source + Signed(step) * window.stride, kernel_.window_bytes);
      }
    }
  }

  // Writes the windows. locate(source, stride) gives the `source` field of each.
  ShuffleProgram Link(const std::function<int64_t(ptrdiff_t, ptrdiff_t)>& locate) {
    for (const Window& window : windows_) {
      Write(window.place, ShuffleWindow{locate(window.source, window.stride),
                                        static_cast<uint32_t>(window.stride), 0});
    }
    return {code_.data(), code_.data() + code_.size(), steps_};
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
    for (size_t i = 0; i < kernel_.vector_bytes; ++i) {
      Append(1, bytes[i].is_constant ? bytes[i].value : 0);
      if (!bytes[i].is_constant) missing.push_back(i);
    }
    random.Shuffle(missing);
    const auto one_load = gathers_ || random.OneIn(2) ? ShuffleStore::kRepeatedWindow
                                                      : ShuffleStore::kAdjacentWindows;
    ShuffleStore store = {static_cast<int32_t>(target), 0,
                          random.OneIn(3) ? ShuffleStore::kEachWindow : one_load};
    for (; !missing.empty(); ++store.terms) AddTerm(random, store.loading, bytes, missing);
    Write(header, store);
  }

  // Lays each window around a byte that is missing, and takes what it covers off the list.
  void AddTerm(Random& random, ShuffleStore::Loading loading, const Origin* bytes,
               std::vector<size_t>& missing) {
    const size_t width = kernel_.window_bytes;
    const size_t first_window = windows_.size();
    const ptrdiff_t common_start = bytes[missing[0]].source - Signed(random.Below(width));
    for (size_t part = 0; part < kernel_.vector_bytes / width; ++part) {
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
    const size_t indices = Append(kernel_.vector_bytes, kNoByte);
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

  const ShuffleKernel& kernel_;
  size_t steps_;
  bool gathers_;
  std::vector<uint8_t> code_;
  std::vector<Window> windows_;
};

std::string TryShuffle(Random& random, const ShuffleKernel& kernel, bool gathers) {
  const size_t steps = random.OneIn(2) ? 1 : RandomCount(random, 2, 30);
  const size_t bytes = RandomCount(random, (kernel.vector_bytes + steps - 1) / steps,
                                   2 * kernel.vector_bytes / steps);
  std::vector<ptrdiff_t> strides(gathers ? random.Between(1, 6) : 1);
  for (ptrdiff_t& stride : strides) stride = random.Signed(gathers ? 1 : -40, 40);
  const std::vector<Origin> step = RandomStep(random, bytes, kernel.window_bytes, strides);
  Program program(random, kernel, step, steps, gathers);

  // Kernels work in strips along whichever loop is long.
  const bool is_long = gathers || random.OneIn(2);
  const Loop inner = {RandomCount(random, steps, steps * (is_long ? 80 : 6)),
                      gathers ? 0 : strides[0],
                      steps == 1 ? RandomStride(random, bytes) : Signed(bytes)};
  const size_t rows = RandomCount(random, 1, is_long ? 8 : 60);
  const Loop outer = gathers ? kOnce : RandomOuterLoop(random, rows, inner, bytes, bytes);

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
        ShuffleProgram linked = program.Link([&](ptrdiff_t offset, ptrdiff_t stride) {
          if (!gathers) return int64_t{offset};
          return static_cast<int64_t>(reinterpret_cast<uintptr_t>(source + offset) -
                                      first * stride);
        });
        linked.prefetches = random.OneIn(2);
        if (gathers) {
          kernel.gather(linked, first, target, inner);
        } else {
          kernel.run(linked, source, target, inner, outer);
        }
      },
      [&] {
        return Named({{"steps", steps}, {"bytes", bytes}}) + Loops{inner, outer}.ToString();
      });
}

TEST_P(MoveKernelTest, ShuffleAndGather) {
  const ShuffleKernel& kernel = table().shuffle;
  if (kernel.run != nullptr) {
    Try("shuffle", 3000, [&](Random& random) { return TryShuffle(random, kernel, false); });
  }
  if (kernel.gather != nullptr) {
    Try("gather", 2000, [&](Random& random) { return TryShuffle(random, kernel, true); });
  }
  ExpectKernels({{"sse41", 2}, {"avx2", 2}, {"avx512vbmi", 2}, {"neon", 2}});
}

}  // namespace
}  // namespace spk::test

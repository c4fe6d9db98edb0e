// The kernels that copy, stream, fill and pad rows.
#include "test/internal/moves.h"

namespace spk::test {
namespace {

// Reaches every size class of the widest vector, and its unrolled loop.
size_t RandomRowBytes(Random& random, size_t least) {
  return RandomCount(random, least, random.OneIn(2) ? 70 : 700);
}

PaddedRow RandomPaddedRow(Random& random, size_t least_body) {
  PaddedRow row = {random.Between(0, kLaneBytes),
                   RandomRowBytes(random, least_body),
                   random.Between(0, kLaneBytes),
                   {}};
  for (PaddedRow::Border& border : row.borders) {
    const size_t last = row.body - kLaneBytes;
    border.source = random.Pick<size_t>({0, last, random.Below(last)});
    for (size_t i = 0; i < kLaneBytes; ++i) {
      const bool is_constant = random.OneIn(3);
      border.indices[i] = is_constant ? kNoByte : random.Below(kLaneBytes);
      border.constants[i] = is_constant ? random.Below(256) : 0;
    }
  }
  return row;
}

}  // namespace

std::string TryRows(Random& random, const MoveKernel& kernel) {
  const size_t unit = RandomRowBytes(random, kernel.min_columns);
  const Loops loops = RandomLoops(random, unit, unit);
  Moves moves;
  loops.ForEach([&](ptrdiff_t from, ptrdiff_t to) { moves.Copy(from, to, unit); });
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) {
        kernel.run.rows(source, target, unit, loops.inner, loops.outer);
      },
      [&] {
        return Named({{"unit", unit}}) + loops.ToString();
      });
}

std::string TryFill(Random& random, const MoveKernel& kernel) {
  const size_t unit = random.OneIn(2) ? size_t{1} << random.Below(4) : RandomCount(random, 1, 140);
  const Loop repeats = {RandomCount(random, 1, 8 + 600 / unit), 0, Signed(unit)};
  Loops loops = {repeats, RandomOuterLoop(random, random.Between(1, 9), repeats, unit, unit)};
  if (random.OneIn(3)) loops.outer.source = 0;
  Moves moves;
  loops.ForEach([&](ptrdiff_t from, ptrdiff_t to) { moves.Copy(from, to, unit); });
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) {
        kernel.run.rows(source, target, unit, repeats, loops.outer);
      },
      [&] {
        return Named({{"unit", unit}}) + loops.ToString();
      });
}

std::string TryPad(Random& random, const MoveKernel& kernel) {
  const PaddedRow row = RandomPaddedRow(random, kernel.min_columns);
  const size_t bytes = row.before + row.body + row.after;
  const Loops loops = RandomLoops(random, row.body, bytes);
  Moves moves;
  loops.ForEach([&](ptrdiff_t from, ptrdiff_t to) {
    const auto add = [&](const PaddedRow::Border& border, size_t place, size_t at) {
      if (border.indices[place] == kNoByte) {
        moves.Set(to + Signed(at), border.constants[place]);
      } else {
        moves.Copy(from + Signed(border.source + border.indices[place]), to + Signed(at), 1);
      }
    };
    moves.Copy(from, to + Signed(row.before), row.body);
    for (size_t i = 0; i < row.before; ++i) add(row.borders[0], i, i);
    for (size_t i = 1; i <= row.after; ++i) add(row.borders[1], kLaneBytes - i, bytes - i);
  });
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) {
        kernel.run.pad(row, source, target, loops.inner, loops.outer);
      },
      [&] {
        return Named({{"before", row.before}, {"body", row.body}, {"after", row.after}}) +
               loops.ToString();
      });
}

}  // namespace spk::test

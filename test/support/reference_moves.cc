#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "test/support/reference.h"

namespace spk::test::reference {
namespace {

int64_t Modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

// The input index that output index `index` of a padded axis shows.
int64_t PadSource(const Case& c, size_t axis, int64_t index) {
  const auto extent = static_cast<int64_t>(c.shape[axis]);
  if (c.before[axis] <= -extent || c.after[axis] <= -extent) return kPadding;
  const int64_t first = std::max<int64_t>(-c.before[axis], 0);
  const int64_t kept = extent - first + std::min<int64_t>(c.after[axis], 0);
  const int64_t at = index - std::max<int64_t>(c.before[axis], 0);
  if (at >= 0 && at < kept) return first + at;
  switch (c.mode) {
    case spk_pad_constant:
      return kPadding;
    case spk_pad_edge:
      return at < 0 ? first : first + kept - 1;
    case spk_pad_wrap:
      return first + Modulo(at, kept);
    case spk_pad_symmetric:
      return first + std::min(Modulo(at, 2 * kept), Modulo(-1 - at, 2 * kept));
    default:
      if (kept == 1) return first;
      return first + std::min(Modulo(at, 2 * kept - 2), Modulo(-at, 2 * kept - 2));
  }
}

Addressing PadAddressing(const Case& c) {
  const spk_view input = InputView(c);
  if (IsEmpty(c.shape)) return {kPadding, [](size_t, size_t) { return kPadding; }};
  return {input.offset, [full = WithPadsOnEveryAxis(c).value(), input](size_t axis, size_t index) {
            const int64_t source = PadSource(full, axis, static_cast<int64_t>(index));
            return source == kPadding ? kPadding : source * input.strides[axis];
          }};
}

// Tile and broadcast: each input axis repeats, aligned with the output's last ones.
Addressing RepeatAddressing(const Case& c, size_t output_rank) {
  const size_t added = output_rank - c.shape.size();
  return {0, [input = DenseView(c.shape), added](size_t axis, size_t index) -> int64_t {
            if (axis < added) return 0;
            return static_cast<int64_t>(index % input.shape[axis - added]) *
                   input.strides[axis - added];
          }};
}

// Where the deep tensor keeps each element of the spatial one.
Addressing DeepAddressing(const Case& c, const Shape& deep_shape) {
  const spk_view deep = DenseView(deep_shape);
  const size_t channel_axis = c.layout == spk_layout_nchw ? 1 : 3;
  const size_t row_axis = c.layout == spk_layout_nchw ? 2 : 1;
  const auto block = static_cast<int64_t>(c.block_size);
  const int64_t channels = static_cast<int64_t>(deep.shape[channel_axis]) / (block * block);
  const bool dcr = c.order == spk_block_order_dcr;
  return {0, [=](size_t axis, size_t index) {
            const auto i = static_cast<int64_t>(index);
            if (axis == 0) return i * deep.strides[0];
            if (axis == channel_axis) return i * (dcr ? 1 : block * block) * deep.strides[axis];
            const int64_t in_block = i % block * (axis == row_axis ? block : 1);
            return i / block * deep.strides[axis] +
                   in_block * (dcr ? channels : 1) * deep.strides[channel_axis];
          }};
}

Addressing DenseAddressing(const Shape& shape) { return AddressingOf(DenseView(shape)); }

Transfer SingleTransfer(const Case& c, const Shape& output) {
  const Addressing dense = DenseAddressing(output);
  switch (c.kind) {
    case Kind::kPad:
      return {0, 0, output, PadAddressing(c), dense};
    case Kind::kTile:
    case Kind::kBroadcast:
      return {0, 0, output, RepeatAddressing(c, output.size()), dense};
    case Kind::kDepthToSpace:
      return {0, 0, output, DeepAddressing(c, c.shape), dense};
    case Kind::kSpaceToDepth:
      return {0, 0, c.shape, DenseAddressing(c.shape), DeepAddressing(c, output)};
    case Kind::kCopy:
      return {0, 0, output, AddressingOf(InputView(c)), AddressingOf(OutputView(c))};
    case Kind::kSplit:
    case Kind::kConcat:
    case Kind::kReduce:
    case Kind::kConvert:
    case Kind::kGather:
    case Kind::kScatter:
    case Kind::kArgReduce:
      break;
    case Kind::kSlice:
    case Kind::kStridedSlice:
    case Kind::kTranspose:
      return {0, 0, output, AddressingOf(SelectedView(c).value()), dense};
  }
  std::abort();
}

void ForEachPiece(const Case& c, const Shape& whole, const std::vector<Shape>& pieces,
                  const std::function<void(const Transfer&)>& visit) {
  const size_t axis = ResolveAxis(c.axis, whole.size()).value();
  spk_view window = DenseView(whole);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Shape& piece = pieces[i];
    if (c.kind == Kind::kConcat) {
      visit({i, 0, piece, DenseAddressing(piece), AddressingOf(window)});
    } else if (c.Wants(i)) {
      visit({0, i, piece, AddressingOf(window), DenseAddressing(piece)});
    }
    window.offset += static_cast<int64_t>(piece[axis]) * window.strides[axis];
  }
}

void VisitOuterAxes(const Transfer& transfer, size_t axis, Row& row,
                    const std::function<void(const Row&)>& visit) {
  if (axis + 1 == transfer.shape.size()) return visit(row);
  const int64_t source = row.source;
  const int64_t target = row.target;
  for (size_t i = 0; i < transfer.shape[axis]; ++i) {
    row.source = Advance(source, transfer.source.offset(axis, i));
    row.target = target + transfer.target.offset(axis, i);
    VisitOuterAxes(transfer, axis + 1, row, visit);
  }
}

}  // namespace

Addressing AddressingOf(const spk_view& view) {
  return {view.offset,
          [strides = Ints(view.strides, view.strides + view.rank)](size_t axis, size_t index) {
            return static_cast<int64_t>(index) * strides[axis];
          }};
}

void ForEachTransfer(const Case& c, const std::function<void(const Transfer&)>& visit) {
  const std::vector<Shape> outputs = OutputShapes(c).value();
  if (c.kind == Kind::kSplit) {
    if (!IsEmpty(c.shape)) ForEachPiece(c, c.shape, outputs, visit);
  } else if (!IsEmpty(outputs[0])) {
    if (c.kind == Kind::kConcat) return ForEachPiece(c, outputs[0], c.shapes, visit);
    visit(SingleTransfer(c, outputs[0]));
  }
}

void ForEachRow(const Transfer& transfer, const std::function<void(const Row&)>& visit) {
  if (IsEmpty(transfer.shape)) return;
  if (transfer.shape.empty()) return visit({transfer.source.base, transfer.target.base, {0}, {0}});
  constexpr size_t kLongestRow = 4096;
  const size_t last = transfer.shape.size() - 1;
  for (size_t start = 0; start < transfer.shape[last]; start += kLongestRow) {
    Row row{transfer.source.base, transfer.target.base, {}, {}};
    for (size_t i = start; i < std::min(transfer.shape[last], start + kLongestRow); ++i) {
      row.sources.push_back(transfer.source.offset(last, i));
      row.targets.push_back(transfer.target.offset(last, i));
    }
    VisitOuterAxes(transfer, 0, row, visit);
  }
}

Tensors Move(const Case& c, const Tensors& inputs, uint8_t background) {
  const size_t size = c.element_size;
  const Bytes value = c.value.empty() ? Bytes(size) : c.value;
  Tensors outputs;
  for (const size_t capacity : OutputCapacities(c))
    outputs.emplace_back(capacity * size, background);
  ForEachTransfer(c, [&](const Transfer& transfer) {
    const uint8_t* input = inputs[transfer.input].data();
    uint8_t* output = outputs[transfer.output].data();
    ForEachElement(transfer, [&](int64_t source, size_t target) {
      const uint8_t* from =
          source == kPadding ? value.data() : input + static_cast<size_t>(source) * size;
      std::memcpy(output + target * size, from, size);
    });
  });
  return outputs;
}

}  // namespace spk::test::reference

// Each type of node as boxes, read off the operator that has checked it.
#include <utility>

#include "src/graph/graph.h"
#include "src/operators/copy_operator.h"
#include "src/operators/piece_operator.h"

namespace spk {
namespace {

int64_t Wide(size_t value) { return static_cast<int64_t>(value); }

class BoxWriter {
 public:
  BoxWriter(const GraphOperator& op, const GraphNode& node, BoxPool& pool, size_t most)
      : op_(op), node_(node), input_(op.tensors[node.input(0)]), pool_(pool), most_(most) {}

  bool AddCopy() {
    const Nest& nest = static_cast<const CopyOperator*>(node_.op)->copy.nest();
    const int shift = __builtin_ctzl(SizeOf(input_.type));
    if (!Start(node_.input(0), nest.source_offset >> shift, 0)) return false;
    Wrap(nest.unit >> shift, 1, 1);
    for (size_t i = 0; i < nest.depth; ++i) {
      Wrap(nest.loops[i].count, nest.loops[i].source >> shift, nest.loops[i].target >> shift);
    }
    return fits_;
  }

  // Of one piece of a split, or of all those of a concat.
  bool AddPieces(size_t first, size_t end) {
    const auto& op = *static_cast<const PieceOperator*>(node_.op);
    const int shift = __builtin_ctzl(op.element_size);
    const int64_t whole =
        Wide((op.pieces[op.count - 1].offset + op.pieces[op.count - 1].bytes) >> shift);
    for (size_t i = first; i < end; ++i) {
      const int64_t offset = Wide(op.pieces[i].offset >> shift);
      const size_t row = op.pieces[i].bytes >> shift;
      if (row == 0) continue;
      if (!Start(node_.input(op.splits ? 0 : i), op.splits ? offset : 0, op.splits ? 0 : offset))
        return false;
      Wrap(row, 1, 1);
      Wrap(op.rows, op.splits ? whole : Wide(row), op.splits ? Wide(row) : whole);
    }
    return true;
  }

  bool AddConvert() {
    const auto& convert = node_.given.as.convert;
    if (!Start(node_.input(0), 0, 0)) return false;
    const GraphTensor* const scalings[] = {op_.ScalingOf(convert.input),
                                           op_.ScalingOf(convert.output)};
    box_->conversion = {input_.type, convert.to, scalings[0] != nullptr ? &convert.input : nullptr,
                        scalings[1] != nullptr ? &convert.output : nullptr};
    box_->converts = RecipeOf(*op_.cpu, box_->conversion).step_count != 0;
    // A box that does not convert has one type, so a change of sign alone is left to its operator.
    if (!box_->converts && input_.type != convert.to) return false;
    int64_t dense = 1;
    int64_t scaling_dense[] = {1, 1};
    for (size_t back = 1; back <= input_.rank; dense *= Wide(input_.shape[input_.rank - back++])) {
      GraphBox::Loop loop = {Wide(input_.shape[input_.rank - back]), {dense, dense}};
      for (size_t side = 0; side < 2; ++side) {
        const GraphTensor* scaling = scalings[side];
        if (scaling == nullptr || back > scaling->rank || scaling->shape[scaling->rank - back] == 1)
          continue;
        loop.strides[GraphBox::kInputScaling + side] =
            std::exchange(scaling_dense[side], scaling_dense[side] * loop.count);
      }
      fits_ = fits_ && box_->Wrap(loop);
    }
    return fits_;
  }

  // One box for each choice of a segment on every axis. A constant takes the inner axes whole.
  bool AddPad(const GraphTensor& result) {
    const size_t rank = result.rank;
    SegmentAxis axes[SPK_MAX_RANK];
    int64_t start = 0;
    if (!FindPaddedAxes(result, axes, &start)) return false;
    size_t positions[SPK_MAX_RANK] = {};
    for (size_t axis = 0;;) {
      Segment segments[SPK_MAX_RANK];
      bool is_constant = false;
      size_t chosen = 0;
      for (size_t i = 0; i < rank; ++i) {
        segments[i] = is_constant ? Segment{0, 0, 0, result.shape[i]}
                                  : axes[i].SegmentAt(node_.given.as.pad.mode, positions[i]);
        chosen += is_constant ? 0 : 1;
        is_constant |= segments[i].part == Segment::kConstant;
      }
      if (!Start(node_.input(0), is_constant ? 0 : start, 0)) return false;
      if (is_constant) box_->value = node_.value;
      for (size_t i = rank; i-- != 0;) {
        const int64_t stride = is_constant ? 0 : axes[i].stride;
        box_->offsets[GraphBox::kSource] += Wide(segments[i].start) * stride;
        box_->offsets[GraphBox::kTarget] += Wide(positions[i] * axes[i].step_bytes);
        Wrap(segments[i].count, segments[i].step * stride, Wide(axes[i].step_bytes));
      }
      for (axis = chosen; axis != 0 && (positions[axis - 1] += segments[axis - 1].count) ==
                                           result.shape[axis - 1];) {
        positions[--axis] = 0;
      }
      if (axis == 0 || !fits_) return fits_;
    }
  }

 private:
  // Their strides and steps count elements. Returns false if nothing of the input is left.
  bool FindPaddedAxes(const GraphTensor& result, SegmentAxis* axes, int64_t* start) const {
    const auto& pad = node_.given.as.pad;
    size_t source = 1;
    size_t target = 1;
    for (size_t i = result.rank; i-- != 0; source *= input_.shape[i], target *= result.shape[i]) {
      axes[i] = {result.shape[i], 0, 0, Signed(source), target};
    }
    for (size_t entry = 0; entry < pad.count; ++entry) {
      size_t index = entry;
      if (pad.axes != nullptr) WrapAxis(pad.axes[entry], result.rank, &index);
      SegmentAxis& axis = axes[index];
      const uint64_t before = std::max<int64_t>(pad.before[entry], 0);
      const uint64_t after = std::max<int64_t>(pad.after[entry], 0);
      if (before + after >= axis.extent) return false;
      axis.before = static_cast<size_t>(before);
      axis.after = static_cast<size_t>(after);
      axis.extent -= axis.before + axis.after;
      *start -= std::min<int64_t>(pad.before[entry], 0) * axis.stride;
    }
    return true;
  }

  bool Start(size_t source, int64_t source_offset, int64_t target_offset) {
    if (pool_.size >= most_ || !GraphBox::CanCover(op_.tensors[source].elements)) return false;
    box_ = &pool_.boxes[pool_.size++];
    box_->Reset(op_.tensors[source].storage, input_.type);
    box_->offsets[GraphBox::kSource] = source_offset;
    box_->offsets[GraphBox::kTarget] = target_offset;
    return true;
  }

  void Wrap(size_t count, int64_t source, int64_t target) {
    fits_ = fits_ && box_->Wrap({Wide(count), {source, target}});
  }

  const GraphOperator& op_;
  const GraphNode& node_;
  const GraphTensor& input_;
  BoxPool& pool_;
  size_t most_;
  GraphBox* box_ = nullptr;
  bool fits_ = true;
};

}  // namespace

bool AddNodeBoxes(const GraphOperator& op, const GraphNode& node, size_t result, BoxPool& pool,
                  size_t most) {
  const GraphTensor& tensor = op.tensors[node.first_result + result];
  if (!GraphBox::CanCover(tensor.elements)) return false;
  BoxWriter writer(op, node, pool, most);
  switch (node.given.type) {
    case spk_node_split:
      return writer.AddPieces(result, result + 1);
    case spk_node_concat:
      return writer.AddPieces(0, node.num_inputs());
    case spk_node_pad:
      return writer.AddPad(tensor);
    case spk_node_convert:
      return writer.AddConvert();
    default:
      return writer.AddCopy();
  }
}

}  // namespace spk

#include "test/support/random_graphs.h"

#include <algorithm>

#include "test/support/numbers.h"
#include "test/support/random_cases.h"
#include "test/support/random_shapes.h"
#include "test/support/random_values.h"
#include "test/support/reference_graph.h"

namespace spk::test {
namespace {

spk_datatype RandomType(Random& random) {
  return random.OneIn(3) ? random.Pick(kAllTypes)
                         : random.Pick({spk_datatype_f32, spk_datatype_u8, spk_datatype_i8});
}

// Deals out the prime factors, so that the axes seldom line up with any earlier ones.
Shape RandomFactors(Random& random, size_t count, size_t rank) {
  Shape shape(rank, 1);
  for (size_t prime = 2; prime < 32 && count != 0; ++prime) {
    for (; count % prime == 0; count /= prime) shape[random.Below(rank)] *= prime;
  }
  shape[random.Below(rank)] *= count;
  return shape;
}

// Proposes nodes, and keeps those that the reference accepts and that are not too large.
class Builder {
 public:
  Builder(Random& random, size_t bytes) : random_(random), most_bytes_(4 * bytes + 64) {
    const spk_datatype type = RandomType(random);
    Shape shape = RandomShape(random, RandomRank(random), bytes / SizeOf(type));
    // Splits, blocks and reshapes need extents that divide.
    for (size_t& extent : shape) {
      if (extent > 12 && random.OneIn(2)) extent -= extent % 12;
    }
    graph_.inputs.assign(random.Between(1, 8), {spk_datatype_f32, {}});
    graph_.inputs[0] = {type, shape};
    tensors_ = graph_.inputs;
    // Long runs of a few types reach what an even mix seldom does.
    if (random.OneIn(2)) favourites_.resize(random.Between(3, 5));
    for (size_t& choice : favourites_) choice = random.Below(kChoices);
  }

  size_t nodes() const { return graph_.nodes.size(); }

  void Grow() {
    const Graph before = graph_;
    const size_t claimed_before = claimed_;
    input_ = random_.OneIn(5) ? AnyTensor() : newest_;
    Propose(TensorType(tensors_[input_]));
    reference::Inference inferred = reference::Infer(graph_);
    const bool was_empty = IsEmpty(tensors_[input_].shape);
    // All that follows an empty tensor is empty too, so few of them are kept.
    if (!inferred.is_valid || inferred.tensors.back().bytes() > most_bytes_ ||
        (!was_empty && inferred.tensors.back().bytes() == 0 && !random_.OneIn(4))) {
      graph_ = before;
      claimed_ = claimed_before;
      return;
    }
    tensors_ = std::move(inferred.tensors);
    newest_ = tensors_.size() - 1 - random_.Below(graph_.nodes.back().results());
  }

  Graph Finish() {
    std::vector<bool> is_read(tensors_.size());
    for (const Node& node : graph_.nodes) {
      for (const size_t input : node.inputs) is_read[input] = true;
    }
    graph_.outputs = {newest_};
    for (size_t i = graph_.inputs.size(); i < tensors_.size(); ++i) {
      if (!is_read[i] && i != newest_ && !random_.OneIn(4)) graph_.outputs.push_back(i);
    }
    for (size_t more = random_.Pick<size_t>({0, 0, 0, 1, 3}); more != 0; --more)
      graph_.outputs.push_back(AnyTensor());
    random_.Shuffle(graph_.outputs);
    graph_.outputs.resize(std::min<size_t>(graph_.outputs.size(), SPK_MAX_GRAPH_NODES));
    return graph_;
  }

 private:
  static constexpr size_t kChoices = 18;  // Of Propose.

  size_t AnyTensor() {
    const size_t choice = random_.Below(tensors_.size() - graph_.inputs.size() + claimed_);
    return choice < claimed_ ? choice : choice - claimed_ + graph_.inputs.size();
  }

  // Inputs are numbered first, so the graph starts with spare ones.
  size_t NewInput(const TensorType& tensor, size_t otherwise) {
    if (claimed_ == graph_.inputs.size()) return otherwise;
    graph_.inputs[claimed_] = tensor;
    return claimed_++;
  }

  void Propose(const TensorType& tensor) {
    const Shape& shape = tensor.shape;
    const size_t axis = random_.Below(std::max<size_t>(shape.size(), 1));
    switch (favourites_.empty() ? random_.Below(kChoices)
                                : favourites_[random_.Below(favourites_.size())]) {
      case 0:
      case 1:
        graph_.Add(input_, RandomTranspose(random_, shape));
        break;
      case 2:
      case 3:
        graph_.Add(input_, RandomStridedSlice(random_, shape)
                               .WithFlags(RandomOperator(random_, Kind::kStridedSlice).flags));
        break;
      case 4:
      case 5:
      case 6:
        return AddReshape(shape);
      case 7: {
        const Shape target = RandomBroadcastTarget(random_, shape);
        graph_.Broadcast(input_, {target.begin(), target.end()});
        break;
      }
      case 8:
        return AddRepeats(shape.size());
      case 9:
        return AddBlocks(shape);
      case 10:
        if (!shape.empty()) return AddSplit(shape, axis);
        [[fallthrough]];
      case 11:
      case 12:
        if (!shape.empty()) return AddConcat(tensor, axis);
        [[fallthrough]];
      case 13:
      case 14:
        return AddPad(tensor);
      default:
        return AddConvert(tensor);
    }
  }

  void AddReshape(const Shape& shape) {
    const Shape target = random_.OneIn(3)
                             ? RandomFactors(random_, ElementCount(shape), random_.Between(1, 5))
                             : RandomRegrouping(random_, shape);
    Ints list(target.begin(), target.end());
    for (size_t axis = 0; axis < std::min(shape.size(), list.size()); ++axis) {
      if (target[axis] == shape[axis] && !random_.OneIn(4)) list[axis] = 0;
    }
    if (!list.empty() && !random_.OneIn(4)) *std::max_element(list.begin(), list.end()) = -1;
    if (ElementCount(shape) == 1 && random_.OneIn(2)) list.clear();
    graph_.Reshape(input_, list);
  }

  void AddRepeats(size_t rank) {
    Ints repeats(rank, 1);
    for (size_t left = rank == 0 ? 0 : random_.Between(1, 2); left != 0; --left)
      repeats[random_.Below(rank)] = random_.Pick({2, 2, 2, 3, 3, 5, 40, 0});
    random_.OneIn(2) ? graph_.Upsample(input_, repeats) : graph_.Add(input_, Tile({}, repeats));
  }

  void AddBlocks(const Shape& shape) {
    Case c = RandomOperator(random_, random_.Pick({Kind::kDepthToSpace, Kind::kSpaceToDepth}));
    const size_t block = c.block_size = random_.Pick<size_t>({2, 2, 2, 3, 4, 1});
    c.shape = shape;
    c.element_size = 1;
    if (reference::OutputShapes(c)) {
      graph_.Add(input_, c);
      return;
    }
    Shape fitting = RandomFactors(random_, ElementCount(shape) / (block * block), 4);
    const size_t channels = c.layout == spk_layout_nchw ? 1 : 3;
    for (size_t axis = 1; axis < 4; ++axis) {
      if (c.kind == Kind::kDepthToSpace && axis == channels) fitting[axis] *= block * block;
      if (c.kind == Kind::kSpaceToDepth && axis != channels) fitting[axis] *= block;
    }
    graph_.Add(graph_.Reshape(input_, {fitting.begin(), fitting.end()}), c);
  }

  void AddSplit(const Shape& shape, size_t axis) {
    const size_t pieces = random_.Between(1, random_.OneIn(16) ? 40 : 4);
    Case c = EqualSplit({}, RandomAxisName(random_, axis, shape.size()), pieces);
    if (random_.OneIn(2)) {
      if (shape[axis] % pieces != 0) c.flags = SPK_FLAG_UNEVEN_SPLIT;
    } else {
      c.sizes.emplace();
      size_t left = shape[axis];
      while (c.sizes->size() + 1 < pieces) {
        const size_t size = random_.Between(0, left);
        c.sizes->push_back(static_cast<int64_t>(size));
        left -= size;
      }
      c.sizes->push_back(random_.OneIn(4) ? static_cast<int64_t>(left) : -1);
      random_.Shuffle(*c.sizes);
    }
    graph_.Add(input_, c);
  }

  // An older tensor that fits, a new input, or a slice as in a roll.
  size_t ConcatPartner(TensorType tensor, size_t axis) {
    const size_t extent = tensor.shape[axis];
    const size_t style = random_.Below(3);
    if (style == 0) {
      Shape fitting;
      for (size_t i = 0; i < tensors_.size(); ++i) {
        if (tensors_[i].type != tensor.type || tensors_[i].shape.size() != tensor.shape.size())
          continue;
        tensor.shape[axis] = tensors_[i].shape[axis];
        if (tensors_[i].shape == tensor.shape) fitting.push_back(i);
      }
      return fitting[random_.Below(fitting.size())];
    }
    tensor.shape[axis] = random_.Pick<size_t>({extent, 1, random_.Between(0, extent)});
    if (style == 1) return NewInput(tensor, input_);
    const auto cut = static_cast<int64_t>(tensor.shape[axis]);
    return random_.OneIn(2) ? graph_.Slice(input_, static_cast<int64_t>(axis), 0, cut)
                            : graph_.Slice(input_, static_cast<int64_t>(axis), -cut);
  }

  void AddConcat(const TensorType& tensor, size_t axis) {
    Shape pieces = {input_};
    for (size_t more = random_.Pick<size_t>({1, 1, 1, 2, 2, 4, 0}); more != 0; --more)
      pieces.push_back(ConcatPartner(tensor, axis));
    random_.Shuffle(pieces);
    graph_.Concat(pieces, RandomAxisName(random_, axis, tensor.shape.size()));
  }

  void AddPad(const TensorType& tensor) {
    const Case created = RandomOperator(random_, Kind::kPad).WithElementSize(SizeOf(tensor.type));
    Case c = RandomPad(random_, created, tensor.shape, ElementCount(tensor.shape) / 2);
    if (random_.OneIn(3)) NamePaddedAxes(random_, c);
    graph_.Add(input_, c);
  }

  spk_node_scaling AnyScaling(const Shape& shape) {
    // Quantizing as was dequantized is the common case in models.
    if (last_scaling_ && random_.OneIn(3)) return *last_scaling_;
    Scaling scaling = RandomScaling(random_, shape);
    while (!scaling.shape.empty() && scaling.shape[0] == 1 && !random_.OneIn(4))
      scaling.shape.erase(scaling.shape.begin());
    const auto array = [&](bool is_wanted) {
      return is_wanted ? NewInput({spk_datatype_f32, scaling.shape}, SPK_NO_TENSOR) : SPK_NO_TENSOR;
    };
    return {array(scaling.has_scales), array(scaling.has_zero_points)};
  }

  void AddConvert(const TensorType& tensor) {
    spk_datatype to =
        IsFloat(tensor.type) ? random_.Pick({spk_datatype_u8, spk_datatype_i8}) : spk_datatype_f32;
    size_t sides = IsFloat(tensor.type) ? 2 : 1;
    if (random_.OneIn(3)) {
      to = RandomType(random_);
      sides = random_.Below(4);
    }
    if (!IsScalable(tensor.type) || !IsScalable(to)) sides = 0;
    const spk_node_scaling input = (sides & 1) != 0 ? AnyScaling(tensor.shape) : kUnscaled;
    const spk_node_scaling output = (sides & 2) != 0 ? AnyScaling(tensor.shape) : kUnscaled;
    graph_.Convert(input_, to, input, output);
    if ((sides & 1) != 0 && reference::Infer(graph_).is_valid &&
        ElementCount(tensor.shape) * SizeOf(to) <= most_bytes_) {
      last_scaling_ = input;
    }
  }

  Random& random_;
  size_t most_bytes_;
  Graph graph_;
  std::vector<TensorType> tensors_;
  Shape favourites_;
  size_t claimed_ = 1;  // The inputs that are no longer spare.
  size_t newest_ = 0;
  size_t input_ = 0;  // Of the node that is being proposed.
  std::optional<spk_node_scaling> last_scaling_;
};

}  // namespace

Graph RandomGraph(Random& random, size_t bytes, size_t most_nodes) {
  Builder builder(random, bytes);
  const size_t nodes = random.Between(1, most_nodes);
  for (size_t tries = 3 * nodes; tries != 0 && builder.nodes() < nodes; --tries) builder.Grow();
  return builder.Finish();
}

Graph WithOtherShapes(Random& random, Graph graph) {
  const Shape first = graph.inputs[0].shape;
  if (first.empty()) return graph;
  const size_t old = first[random.Below(first.size())];
  const auto extent = random.Pick<size_t>({2 * old, 3 * old, old / 2, old + 1, old + 12, 1, 0});
  for (TensorType& input : graph.inputs)
    std::replace(input.shape.begin(), input.shape.end(), old, extent);
  return graph;
}

Tensors RandomInputs(const Graph& graph, uint64_t seed) {
  Random random(seed);
  Tensors inputs;
  for (const auto& [type, shape] : graph.inputs)
    inputs.push_back(RandomValues(type, ElementCount(shape), random));
  const auto redraw = [&](size_t input, Bytes (*draw)(size_t, Random&)) {
    if (input != SPK_NO_TENSOR) inputs[input] = draw(inputs[input].size() / sizeof(float), random);
  };
  for (const Node& node : graph.nodes) {
    for (const spk_node_scaling& scaling : {node.input_scaling, node.output_scaling}) {
      redraw(scaling.scales, RandomScales);
      redraw(scaling.zero_points, RandomZeroPoints);
    }
  }
  return inputs;
}

}  // namespace spk::test

#include "test/support/wild_cases.h"

#include <algorithm>
#include <cstring>

#include "test/support/normalizer_checks.h"
#include "test/support/numbers.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

// Numbers near the old one, near zero, and near the powers of two where arithmetic overflows.
uint64_t Wild(Random& random, uint64_t old) {
  const auto nudge = static_cast<uint64_t>(random.Signed(-2, 2));
  switch (random.Below(8)) {
    case 0:
      return old + nudge;
    case 1:
      return nudge;
    case 2:
      return 0;
    case 3:
      return 0 - old;
    case 4:
      return (uint64_t{1} << random.Pick({31, 32, 62, 63})) + nudge;
    case 5:
      return (static_cast<uint64_t>(PTRDIFF_MAX) / random.Between(1, 64)) + nudge;
    case 6:
      return old + (random.Pick({uint64_t{1}, UINT64_MAX}) << random.Below(64));
    default:
      return random.Bits();
  }
}

// Collects the numbers of a call, and then changes a few.
class Numbers {
 public:
  void Add(size_t& size) { sizes_.push_back(&size); }
  void Add(int64_t& number) { numbers_.push_back(&number); }
  template <typename T>
  void Add(std::vector<T>& values) {
    for (T& value : values) Add(value);
  }
  template <typename T>
  void Add(std::optional<T>& value) {
    if (value) Add(*value);
  }
  void Add(Scaling& scaling) { Add(scaling.shape); }
  void Add(spk_view& view) {
    for (size_t axis = 0; axis < view.rank; ++axis) {
      Add(view.shape[axis]);
      Add(view.strides[axis]);
    }
    Add(view.offset);
    Add(view.capacity);
  }
  template <typename... T>
  void AddAll(T&... values) {
    (Add(values), ...);
  }

  void Distort(Random& random) const {
    const size_t total = sizes_.size() + numbers_.size();
    for (size_t changes = total == 0 ? 0 : random.Between(1, 3); changes > 0; --changes) {
      const size_t i = random.Below(total);
      if (i < sizes_.size()) {
        *sizes_[i] = static_cast<size_t>(Wild(random, *sizes_[i]));
      } else {
        int64_t& number = *numbers_[i - sizes_.size()];
        number = static_cast<int64_t>(Wild(random, static_cast<uint64_t>(number)));
      }
    }
  }

 private:
  std::vector<size_t*> sizes_;
  std::vector<int64_t*> numbers_;
};

template <typename... T>
void Distort(Random& random, T&... values) {
  Numbers numbers;
  numbers.AddAll(values...);
  numbers.Distort(random);
}

void DistortMasks(Random& random, Masks& masks) {
  if (!random.OneIn(3)) return;
  uint32_t& mask = masks.*random.Pick({&Masks::ellipsis, &Masks::new_axis, &Masks::shrink});
  mask ^= static_cast<uint32_t>(random.Bits());
}

}  // namespace

void DistortCreate(Random& random, Case& c) {
  if (random.OneIn(4)) c.flags ^= uint32_t{1} << random.Below(32);
  // That flag makes another operator of a pad, which api/borders_only_test.cc tries.
  if (c.kind == Kind::kPad) c.flags &= ~uint32_t{SPK_FLAG_BORDERS_ONLY};
  if (c.kind == Kind::kSplit || c.kind == Kind::kConcat)
    return Distort(random, c.element_size, c.pieces);
  if ((TakesIndices(c.kind) || c.kind == Kind::kArgReduce) && random.OneIn(2)) {
    c.index_type = random.Pick(kAllTypes);
  }
  if (!IsTyped(c.kind)) return Distort(random, c.element_size);
  c.reduction = static_cast<spk_reduction>(random.Between(0, spk_reduce_l2));
  if (c.kind != Kind::kReduce) return;
  for (auto* quantization : {&c.input_quantization, &c.output_quantization}) {
    if (random.OneIn(2)) continue;
    spk_quantization& q = quantization->emplace();
    q.zero_point = static_cast<int32_t>(Wild(random, 128));
    const auto bits = static_cast<uint32_t>(random.Bits());
    std::memcpy(&q.scale, &bits, sizeof(bits));
  }
}

void DistortReshape(Random& random, Case& c) {
  Numbers numbers;
  numbers.AddAll(c.shapes, c.target_shape, c.input_view, c.output_view, c.offsets, c.sizes, c.begin,
                 c.end, c.strides, c.axes, c.before, c.after, c.perm, c.repeats, c.input_scaling,
                 c.output_scaling, c.indices_shape);
  if (TakesIndices(c.kind)) numbers.AddAll(c.axis, c.batch_dims);
  if (c.kind == Kind::kSplit || c.kind == Kind::kConcat || c.kind == Kind::kArgReduce)
    numbers.Add(c.axis);
  if (c.kind == Kind::kDepthToSpace || c.kind == Kind::kSpaceToDepth) numbers.Add(c.block_size);
  if (c.shapes.empty() && !c.input_view && !c.output_view) numbers.Add(c.shape);
  numbers.Distort(random);
  DistortMasks(random, c.masks);
  if (!c.shapes.empty()) c.shape = c.shapes.front();
  if (c.output_view) c.shape = ShapeOf(*c.output_view);
  if (c.input_view) c.shape = ShapeOf(*c.input_view);
}

void DistortGraph(Random& random, Graph& graph) {
  Numbers numbers;
  if (graph.nodes.empty() || random.OneIn(3)) {
    for (TensorType& input : graph.inputs) numbers.Add(input.shape);
    return numbers.Distort(random);
  }
  Node& node = graph.nodes[random.Below(graph.nodes.size())];
  Case& c = node.arguments;
  numbers.AddAll(node.list, c.begin, c.end, c.strides, c.axes, c.perm, c.repeats, c.sizes, c.before,
                 c.after);
  if (node.type == spk_node_split || node.type == spk_node_concat) numbers.Add(c.axis);
  if (node.type == spk_node_depth_to_space || node.type == spk_node_space_to_depth)
    numbers.Add(c.block_size);
  if (node.type == spk_node_convert) {
    numbers.AddAll(node.input_scaling.scales, node.input_scaling.zero_points,
                   node.output_scaling.scales, node.output_scaling.zero_points);
  }
  if (random.OneIn(4)) numbers.AddAll(node.inputs, graph.outputs);
  // Other wiring may give a pad wider elements.
  for (Node& other : graph.nodes) {
    if (!other.arguments.value.empty()) other.arguments.value.resize(sizeof(int64_t));
  }
  numbers.Distort(random);
}

void DistortIndices(Random& random, const Case& c, Bytes& indices) {
  const size_t size = SizeOf(c.index_type);
  const Shape extents = reference::IndexedExtents(c);
  for (size_t changes = indices.empty() ? 0 : random.Between(1, 3); changes > 0; --changes) {
    const size_t i = random.Below(indices.size() / size);
    const auto old = static_cast<uint64_t>(LoadInteger(c.index_type, indices.data(), i));
    const uint64_t extent = extents[i % extents.size()];
    const uint64_t wild = Wild(random, random.Pick({old, extent, 0 - extent}));
    std::copy_n(EncodeIntegers(c.index_type, {static_cast<int64_t>(wild)}).begin(), size,
                &indices[i * size]);
  }
}

bool IsRunnable(const Case& c) {
  if (!reference::OutputShapes(c)) return false;
  const auto small = [&](const std::vector<size_t>& counts) {
    size_t room = (size_t{1} << 20) / c.element_size;
    return std::all_of(counts.begin(), counts.end(), [&](size_t count) {
      const bool fits = count <= room;
      room -= count;
      return fits;
    });
  };
  return small({ElementCount(c.shape)}) && small(reference::InputCapacities(c)) &&
         small(reference::OutputCapacities(c));
}

std::string CheckWildViewChain(Random& random) {
  const size_t rank = RandomRank(random);
  spk_view view = RandomInputView(random, RandomShape(random, rank, 500));
  for (size_t steps = random.Between(1, 4); steps > 0; --steps) {
    // The generators need extents that they can do arithmetic on.
    spk_view tame = view;
    for (size_t& extent : tame.shape) extent = std::min<size_t>(extent, 500);
    if (!reference::IsValid(ShapeOf(tame), 64)) break;
    ViewStep step = RandomViewStep(random, tame);
    if (random.OneIn(2)) DistortReshape(random, step.arguments);
    if (random.OneIn(4)) Distort(random, view);
    if (std::string fault = CheckViewStep(view, step); !fault.empty()) return fault;
  }
  const Case copy = Copy(view, std::nullopt);
  return IsRunnable(copy) ? Check(copy) : "";
}

std::string CheckWildNormalizers(Random& random) {
  SliceProblem slice = RandomSliceProblem(random);
  Distort(random, slice.shape, slice.offsets, slice.sizes);
  TransposeProblem transpose = RandomTransposeProblem(random);
  Distort(random, transpose.element_size, transpose.shape, transpose.perm, transpose.input_strides,
          transpose.output_strides);
  ReductionProblem reduction = RandomReductionProblem(random);
  Distort(random, reduction.shape, reduction.axes);
  return CheckNormalizer(slice) + CheckNormalizer(transpose) + CheckNormalizer(reduction);
}

}  // namespace spk::test

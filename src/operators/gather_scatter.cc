#include "src/base/datatype.h"
#include "src/operators/operator.h"
#include "src/planners/indexing/index_plan.h"
#include "src/shapes/views.h"
#include "stridepack/indexing.h"

namespace spk {
namespace {

struct IndexOperator : spk_operator {
  spk_indexing indexing;
  bool scatters;
  void* three_pointers[3];

  size_t indices_rank;
  size_t indices_shape[SPK_MAX_RANK];
  size_t first_axis;  // that the indices name
  bool moves;         // there may be indices to check even if not
  IndexPlan plan;

  const char* source_name() const { return scatters ? "updates" : "input"; }
};

const IndexOperator& AsIndexing(const spk_operator& op) {
  return static_cast<const IndexOperator&>(op);
}

__attribute__((cold)) spk_status RefuseIndex(const IndexOperator& op, const uint8_t* indices,
                                             size_t position) {
  const IndexList& list = op.plan.list();
  char place[96];
  Text text(place, sizeof(place));
  size_t inner = list.count;
  for (size_t i = 0; i < op.indices_rank; ++i) {
    inner /= op.indices_shape[i];
    text.Append("%s%zu", i == 0 ? "" : ", ", position / inner % op.indices_shape[i]);
  }
  const size_t component = position % list.period;
  return SPK_INVALID("indices[%s] is %" PRId64
                     ", but axis %zu has an extent of %zu; its flat position is %zu",
                     place, list.At(indices, position), op.first_axis + component,
                     list.extents[component], position);
}

constexpr Engine kIndexEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      if (!AsIndexing(op).moves) return;
      AsIndexing(op).plan.Run(buffers.input(0), buffers.input(1), buffers.output(), threads);
    },
    [](const spk_operator& op, Text& text) {
      AsIndexing(op).moves ? AsIndexing(op).plan.Describe(text) : text.Append("empty");
    },
    nullptr,
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      const IndexList& list = AsIndexing(op).plan.list();
      const size_t bad = list.FindBad(buffers.input(1), threads);
      return bad == list.count ? spk_status_success
                               : RefuseIndex(AsIndexing(op), buffers.input(1), bad);
    }};

spk_status CheckIndexBuffers(const spk_operator& base, Buffers& buffers) {
  const IndexOperator& op = AsIndexing(base);
  const IndexList& list = op.plan.list();
  const Region read = {buffers.input(0), op.input_span};
  const Region indices = {buffers.input(1), {0, Signed(list.count * list.index_size)}};
  const Region written = {buffers.output(), op.output_span};
  if (op.has_input) SPK_TRY(CheckBuffer(op.source_name(), read.base, 1));
  if (list.count != 0) SPK_TRY(CheckBuffer("indices", indices.base, list.index_size));
  if (!written.span.empty()) SPK_TRY(CheckBuffer("output", written.base, 1));
  if (written.Meets(read)) return RefuseOverlap({"output"}, written, {op.source_name()}, read);
  if (written.Meets(indices)) return RefuseOverlap({"output"}, written, {"indices"}, indices);
  return spk_status_success;
}

constexpr Kind kGather = {"gather", 0, CheckIndexBuffers};
constexpr Kind kScatter = {"scatter", 0, CheckIndexBuffers};

spk_status CreateIndexing(const Kind& kind, size_t element_size, const spk_indexing& indexing,
                          const spk_datatype& index_type, uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckEnum("indexing", indexing, spk_indexing_nd));
  SPK_TRY(CheckIndexType(index_type));
  return Create<IndexOperator>(kind, element_size, flags, out, [&](IndexOperator& op) {
    op.indexing = indexing;
    op.scatters = &kind == &kScatter;
    op.num_inputs = 2;
    op.pointers = op.three_pointers;
    op.plan.list().kernels = &IndexKernelsFor(op.cpu->isa);
    op.plan.list().index_size = SizeOf(index_type);
  });
}

// The axes of the tensor that the indices name, and the axes of the indices that count tuples.
struct IndexedAxes {
  size_t first;
  size_t count;
  size_t tuple_rank;
};

spk_status CheckElements(const spk_view& tensor, const spk_view& indices, size_t axis,
                         size_t batch_dims) {
  if (batch_dims != 0) {
    return SPK_INVALID("batch_dims is %zu, but must be 0 for spk_indexing_elements", batch_dims);
  }
  if (indices.rank != tensor.rank) {
    return SPK_INVALID("indices_rank is %zu, but must equal the rank, %zu", indices.rank,
                       tensor.rank);
  }
  for (size_t i = 0; i < tensor.rank; ++i) {
    if (i != axis && indices.shape[i] > tensor.shape[i]) {
      return SPK_INVALID("indices_shape[%zu] is %zu, but must be at most the tensor's %zu", i,
                         indices.shape[i], tensor.shape[i]);
    }
  }
  return spk_status_success;
}

spk_status FindIndexedAxes(spk_indexing indexing, const spk_view& tensor, const spk_view& indices,
                           int64_t axis, size_t batch_dims, IndexedAxes* axes) {
  *axes = {batch_dims, 1, indices.rank};
  if (indexing == spk_indexing_nd) {
    if (axis != 0)
      return SPK_INVALID("axis is %" PRId64 ", but must be 0 for spk_indexing_nd", axis);
    if (batch_dims >= indices.rank || batch_dims >= tensor.rank) {
      return SPK_INVALID("batch_dims is %zu, but must be below rank and indices_rank, %zu and %zu",
                         batch_dims, tensor.rank, indices.rank);
    }
    axes->count = indices.shape[--axes->tuple_rank];
    if (axes->count == 0 || axes->count > tensor.rank - batch_dims) {
      return SPK_INVALID("indices_shape[%zu] is %zu, but must lie in [1, %zu]", axes->tuple_rank,
                         axes->count, tensor.rank - batch_dims);
    }
  } else {
    SPK_TRY(ResolveOneAxis(axis, tensor.rank, &axes->first));
    if (indexing == spk_indexing_elements)
      return CheckElements(tensor, indices, axes->first, batch_dims);
    if (batch_dims > axes->first || batch_dims > indices.rank) {
      return SPK_INVALID(
          "batch_dims is %zu, but must be at most axis and indices_rank, %zu and %zu", batch_dims,
          axes->first, indices.rank);
    }
  }
  for (size_t i = 0; i < batch_dims; ++i) {
    if (indices.shape[i] != tensor.shape[i]) {
      return SPK_INVALID("indices_shape[%zu] is %zu, but a batch axis must have the tensor's %zu",
                         i, indices.shape[i], tensor.shape[i]);
    }
  }
  return spk_status_success;
}

// What is gathered, as a view of the tensor and one of the indices, whose shapes are equal.
struct Gathered {
  size_t rank = 0;
  size_t shape[2 * SPK_MAX_RANK];
  int64_t tensor_strides[2 * SPK_MAX_RANK];
  int64_t index_strides[2 * SPK_MAX_RANK];
  size_t unit_rank = 0;  // the last axes, which move together

  Gathered(spk_indexing indexing, const spk_view& tensor, const spk_view& indices,
           const IndexedAxes& axes, size_t batch_dims) {
    const bool by_elements = indexing == spk_indexing_elements;
    for (size_t i = 0; i < axes.first && !by_elements; ++i) {
      Add(tensor.shape[i], tensor.strides[i], i < batch_dims ? indices.strides[i] : 0);
    }
    for (size_t i = batch_dims; i < axes.tuple_rank; ++i) {
      Add(indices.shape[i], by_elements && i != axes.first ? tensor.strides[i] : 0,
          indices.strides[i]);
    }
    for (size_t i = axes.first + axes.count; i < tensor.rank && !by_elements; ++i, ++unit_rank) {
      Add(tensor.shape[i], tensor.strides[i], 0);
    }
  }

  void Add(size_t extent, int64_t tensor_stride, int64_t index_stride) {
    shape[rank] = extent;
    tensor_strides[rank] = tensor_stride;
    index_strides[rank++] = index_stride;
  }
};

spk_status PlanIndexing(IndexOperator& op, size_t rank, const size_t* shape, size_t indices_rank,
                        const size_t* indices_shape, int64_t axis, size_t batch_dims) {
  IndexList& list = op.plan.list();
  spk_view tensor;
  spk_view indices;
  size_t bytes = 0;
  SPK_TRY(InitView(rank, shape, op.element_size, &tensor));
  SPK_TRY(CheckRank("indices_rank", indices_rank));
  SPK_TRY(MeasureShape("indices_shape", indices_rank, indices_shape, list.index_size, &bytes));
  SPK_TRY(InitView(indices_rank, indices_shape, list.index_size, &indices));
  IndexedAxes axes;
  SPK_TRY(FindIndexedAxes(op.indexing, tensor, indices, axis, batch_dims, &axes));
  const Gathered gathered(op.indexing, tensor, indices, axes, batch_dims);
  SPK_TRY(CheckRank(op.scatters ? "the updates' rank" : "the output's rank", gathered.rank));
  SPK_TRY(MeasureShape(op.scatters ? "the updates' shape" : "the output's shape", gathered.rank,
                       gathered.shape, op.element_size, &bytes));

  const size_t tensor_bytes = tensor.capacity * op.element_size;
  if (op.scatters) {
    op.SetOutput(rank, shape, tensor_bytes);
  } else {
    op.SetOutput(gathered.rank, gathered.shape, bytes);
  }
  op.input_span = {0, Signed(op.scatters ? bytes : tensor_bytes)};
  op.has_input = !op.input_span.empty();
  op.engine = &kIndexEngine;
  op.indices_rank = indices_rank;
  std::copy_n(indices.shape, indices_rank, op.indices_shape);
  op.first_axis = axes.first;
  list.count = indices.capacity;
  list.period = axes.count;
  std::copy_n(tensor.shape + axes.first, axes.count, list.extents);
  // If only the tensor is empty, no index is in range.
  op.moves = bytes != 0 && tensor_bytes != 0;
  if (!op.moves) return spk_status_success;

  const size_t loops = gathered.rank - gathered.unit_rank;
  const size_t last = axes.first + axes.count - 1;
  size_t stride = op.indexing == spk_indexing_elements ? tensor.strides[last] : 1;
  for (size_t i = axes.count; i-- != 0; stride *= list.extents[i]) list.strides[i] = stride;
  TwinNest nest;
  size_t dense = op.element_size * (gathered.unit_rank != 0 ? tensor.strides[last] : 1);
  nest.Reset(dense);
  for (size_t i = loops; i-- != 0; dense *= gathered.shape[i]) {
    nest.Wrap(
        {gathered.shape[i], Signed(gathered.tensor_strides[i] * op.element_size), Signed(dense)},
        Signed(gathered.index_strides[i] * list.index_size), 0);
  }
  op.plan.Plan(*op.cpu, nest, tensor_bytes, bytes, op.scatters);
  return spk_status_success;
}

spk_status SetUpIndexing(spk_operator_t op, const Kind& kind, const void* source,
                         const void* indices, void* output) {
  const void* const inputs[] = {source, indices};
  return SetUp(op, kind, inputs, &output);
}

}  // namespace
}  // namespace spk

spk_status spk_create_gather(size_t element_size, spk_indexing indexing, spk_datatype index_type,
                             uint32_t flags, spk_operator_t* out) {
  return spk::Report(
      __func__, spk::CreateIndexing(spk::kGather, element_size, indexing, index_type, flags, out));
}

spk_status spk_reshape_gather(spk_operator_t op, size_t rank, const size_t* shape,
                              size_t indices_rank, const size_t* indices_shape, int64_t axis,
                              size_t batch_dims) {
  return spk::Report(__func__, spk::Reshape(op, spk::kGather, spk::PlanIndexing, rank, shape,
                                            indices_rank, indices_shape, axis, batch_dims));
}

spk_status spk_setup_gather(spk_operator_t op, const void* input, const void* indices,
                            void* output) {
  return spk::Report(__func__, spk::SetUpIndexing(op, spk::kGather, input, indices, output));
}

spk_status spk_create_scatter(size_t element_size, spk_indexing indexing, spk_datatype index_type,
                              uint32_t flags, spk_operator_t* out) {
  return spk::Report(
      __func__, spk::CreateIndexing(spk::kScatter, element_size, indexing, index_type, flags, out));
}

spk_status spk_reshape_scatter(spk_operator_t op, size_t rank, const size_t* shape,
                               size_t indices_rank, const size_t* indices_shape, int64_t axis,
                               size_t batch_dims) {
  return spk::Report(__func__, spk::Reshape(op, spk::kScatter, spk::PlanIndexing, rank, shape,
                                            indices_rank, indices_shape, axis, batch_dims));
}

spk_status spk_setup_scatter(spk_operator_t op, const void* updates, const void* indices,
                             void* output) {
  return spk::Report(__func__, spk::SetUpIndexing(op, spk::kScatter, updates, indices, output));
}

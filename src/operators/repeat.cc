// Tile and broadcast: copies with a source stride of 0.
#include <algorithm>

#include "src/operators/copy_operator.h"

namespace spk {
namespace {

constexpr Kind kTile = {"tile", 0};
constexpr Kind kBroadcast = {"broadcast", 0};

spk_status PlanTile(CopyOperator& op, size_t rank, const size_t* shape, const int64_t* repeats) {
  return op.PlanRepeats(rank, shape, repeats, false);
}

spk_status PlanBroadcast(CopyOperator& op, size_t rank, const size_t* shape, size_t target_rank,
                         const size_t* target_shape) {
  spk_view input;
  SPK_TRY(op.SetDenseInput(rank, shape, &input));
  SPK_TRY(CheckRank("target_rank", target_rank));
  SPK_TRY(CheckArray("target_shape", target_shape, target_rank));
  const size_t joint_rank = std::max(rank, target_rank);
  size_t joint[SPK_MAX_RANK];
  for (size_t back = 1; back <= joint_rank; ++back) {
    const size_t own = back <= rank ? shape[rank - back] : 1;
    const size_t wanted = back <= target_rank ? target_shape[target_rank - back] : 1;
    if (own != 1 && wanted != 1 && own != wanted) {
      return SPK_INVALID("target_shape[%zu] is %zu, but must be 1 or the input's extent, %zu",
                         target_rank - back, wanted, own);
    }
    if (wanted > kMaxSize) {
      return SPK_INVALID("target_shape[%zu] is %zu, but an extent is at most PTRDIFF_MAX",
                         target_rank - back, wanted);
    }
    joint[joint_rank - back] = own == 1 ? wanted : own;
  }
  size_t bytes = 0;
  SPK_TRY(MeasureShape("the output's shape", joint_rank, joint, op.element_size, &bytes));
  spk_view repeated;
  SPK_TRY(BroadcastView(input, joint_rank, joint, &repeated));
  op.PlanCopy(repeated);
  return spk_status_success;
}

}  // namespace

spk_status CopyOperator::PlanRepeats(size_t rank, const size_t* shape, const int64_t* repeats,
                                     bool of_steps) {
  spk_view input;
  SPK_TRY(SetDenseInput(rank, shape, &input));
  SPK_TRY(CheckArray("repeats", repeats, rank));
  size_t tiled[SPK_MAX_RANK];
  for (size_t i = 0; i < rank; ++i) {
    if (repeats[i] < 0 || !CheckedMultiply(shape[i], repeats[i], &tiled[i])) {
      return SPK_INVALID("repeats[%zu] is %" PRId64
                         ", but must be 0 or more and keep an axis of %zu within PTRDIFF_MAX",
                         i, repeats[i], shape[i]);
    }
  }
  size_t bytes = 0;
  SPK_TRY(SetDenseOutput(*this, rank, tiled, &bytes));
  if (bytes == 0) return spk_status_success;

  // Twice the rank is more than a view holds, so this builds the nest itself.
  Nest& nest = copy.nest();
  nest.Reset(element_size);
  size_t dense = element_size;
  for (size_t i = rank; i-- != 0; dense *= tiled[i]) {
    const auto times = static_cast<size_t>(repeats[i]);
    if (of_steps) nest.Wrap({times, 0, Signed(dense)});
    nest.Wrap(
        {shape[i], StrideBytes(input, i, element_size), Signed(dense * (of_steps ? times : 1))});
    if (!of_steps) nest.Wrap({times, 0, Signed(dense * shape[i])});
  }
  PlanNest(bytes);
  return spk_status_success;
}

}  // namespace spk

spk_status spk_create_tile(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateCopyOperator(spk::kTile, element_size, flags, out));
}

spk_status spk_reshape_tile(spk_operator_t op, size_t rank, const size_t* shape,
                            const int64_t* repeats) {
  return spk::Report(__func__, spk::Reshape(op, spk::kTile, spk::PlanTile, rank, shape, repeats));
}

spk_status spk_create_broadcast(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateCopyOperator(spk::kBroadcast, element_size, flags, out));
}

spk_status spk_reshape_broadcast(spk_operator_t op, size_t rank, const size_t* shape,
                                 size_t target_rank, const size_t* target_shape) {
  return spk::Report(__func__, spk::Reshape(op, spk::kBroadcast, spk::PlanBroadcast, rank, shape,
                                            target_rank, target_shape));
}

// Slice and strided slice.
#include "src/operators/copy_operator.h"

namespace spk {
namespace {

constexpr Kind kSlice = {"slice", 0};
constexpr Kind kStridedSlice = {"strided slice", SPK_FLAG_CLAMP_BACKWARD_BEGIN};

spk_status PlanSlice(CopyOperator& op, size_t rank, const size_t* shape, const int64_t* offsets,
                     const int64_t* sizes) {
  spk_view input;
  spk_view sliced;
  SPK_TRY(op.SetDenseInput(rank, shape, &input));
  SPK_TRY(SliceView(input, offsets, sizes, &sliced));
  op.PlanCopy(sliced);
  return spk_status_success;
}

spk_status PlanStridedSlice(CopyOperator& op, size_t rank, const size_t* shape,
                            const spk_strided_slice_spec* spec) {
  spk_view input;
  spk_view sliced;
  SPK_TRY(op.SetDenseInput(rank, shape, &input));
  SPK_TRY(StridedSliceView(input, spec, op.flags, &sliced));
  op.PlanCopy(sliced);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_slice(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateCopyOperator(spk::kSlice, element_size, flags, out));
}

spk_status spk_reshape_slice(spk_operator_t op, size_t rank, const size_t* shape,
                             const int64_t* offsets, const int64_t* sizes) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kSlice, spk::PlanSlice, rank, shape, offsets, sizes));
}

spk_status spk_create_strided_slice(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__,
                     spk::CreateCopyOperator(spk::kStridedSlice, element_size, flags, out));
}

spk_status spk_reshape_strided_slice(spk_operator_t op, size_t rank, const size_t* shape,
                                     const spk_strided_slice_spec* spec) {
  return spk::Report(
      __func__, spk::Reshape(op, spk::kStridedSlice, spk::PlanStridedSlice, rank, shape, spec));
}

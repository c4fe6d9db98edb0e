#include "src/operators/copy_operator.h"

namespace spk {
namespace {

constexpr Kind kTranspose = {"transpose", 0};

spk_status PlanTranspose(CopyOperator& op, size_t rank, const size_t* shape, const int64_t* perm) {
  spk_view input;
  spk_view permuted;
  SPK_TRY(op.SetDenseInput(rank, shape, &input));
  SPK_TRY(TransposeView(input, perm, &permuted));
  op.PlanCopy(permuted);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_transpose(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateCopyOperator(spk::kTranspose, element_size, flags, out));
}

spk_status spk_reshape_transpose(spk_operator_t op, size_t rank, const size_t* shape,
                                 const int64_t* perm) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kTranspose, spk::PlanTranspose, rank, shape, perm));
}

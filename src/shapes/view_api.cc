// The public view functions: the operators' own view arithmetic, on a checked view.
#include "src/base/error.h"
#include "src/shapes/views.h"
#include "stridepack/view.h"

namespace spk {
namespace {

// Works on a copy, so that a failure leaves the view as it was.
template <class Change, class... Arguments>
spk_status Update(spk_view* view, Change change, Arguments... arguments) {
  SPK_TRY(CheckView("view", view, 1));
  spk_view result = {};
  SPK_TRY(change(*view, arguments..., &result));
  if (IsEmpty(result)) result.offset = 0;  // so that callers can add it to a pointer
  *view = result;
  return spk_status_success;
}

spk_status Init(spk_view* view, size_t rank, const size_t* shape) {
  SPK_TRY(CheckPointer("view", view));
  spk_view result = {};
  SPK_TRY(InitView(rank, shape, 1, &result));
  *view = result;
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_view_init(spk_view* view, size_t rank, const size_t* shape) {
  return spk::Report(__func__, spk::Init(view, rank, shape));
}

spk_status spk_view_slice(spk_view* view, const int64_t* offsets, const int64_t* sizes) {
  return spk::Report(__func__, spk::Update(view, spk::SliceView, offsets, sizes));
}

spk_status spk_view_strided_slice(spk_view* view, const spk_strided_slice_spec* spec) {
  return spk::Report(__func__, spk::Update(view, spk::StridedSliceView, spec, 0));
}

spk_status spk_view_transpose(spk_view* view, const int64_t* perm) {
  return spk::Report(__func__, spk::Update(view, spk::TransposeView, perm));
}

spk_status spk_view_reshape(spk_view* view, size_t rank, const size_t* shape) {
  return spk::Report(__func__, spk::Update(view, spk::ReshapeView, rank, shape));
}

spk_status spk_view_broadcast(spk_view* view, size_t rank, const size_t* shape) {
  return spk::Report(__func__, spk::Update(view, spk::BroadcastView, rank, shape));
}

bool spk_view_is_contiguous(const spk_view* view) {
  if (spk::Report(__func__, spk::CheckView("view", view, 1)) != spk_status_success) return false;
  if (spk::IsEmpty(*view)) return true;
  spk::Nest nest;
  spk::NestFromView(*view, 1, 0, &nest);
  nest.MergeUnit();
  return nest.depth == 0;
}

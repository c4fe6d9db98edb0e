// The views that the keys of a case describe.
#ifndef STRIDEPACK_BENCH_SUPPORT_VIEWS_H_
#define STRIDEPACK_BENCH_SUPPORT_VIEWS_H_

#include <string>

#include "bench/support/case.h"
#include "stridepack/view.h"

namespace spk::bench {

inline Shape ShapeOf(const spk_view& view) { return {view.shape, view.shape + view.rank}; }

spk_view DenseView(const Shape& shape);

// A view with the strides under `key`, if any, in the smallest buffer that holds it.
spk_view StridedView(const Shape& shape, const Case& spec, const char* key);

// A NumPy subscript of ranges and an ellipsis, such as "..., 1::2".
class Subscript {
 public:
  explicit Subscript(const std::string& text);

  spk_strided_slice_spec Spec() const {
    spk_strided_slice_spec spec = masks_;
    spec.count = begin_.size();
    spec.begin = begin_.data();
    spec.end = end_.data();
    spec.strides = strides_.data();
    return spec;
  }

  void ApplyTo(spk_view& view) const;

 private:
  Int64s begin_, end_, strides_;
  spk_strided_slice_spec masks_ = {};
};

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_VIEWS_H_

// What the headers promise, written naively. Shares no code with the library.
#ifndef STRIDEPACK_TEST_SUPPORT_REFERENCE_H_
#define STRIDEPACK_TEST_SUPPORT_REFERENCE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "test/support/case.h"

namespace spk::test::reference {

// ---- Views (reference_views.cc). An absent result is a refusal. ----

// Whether the rank, each extent and the byte size are within the limits.
bool IsValid(const Shape& shape, size_t element_size = 1);
bool IsValid(const spk_view& view);
// Whether a valid view may be the output of a copy.
bool IsWritable(const spk_view& view);
bool IsContiguous(const spk_view& view);

std::optional<size_t> ResolveAxis(int64_t axis, size_t rank);

spk_view DenseView(const Shape& shape);
// The first and last elements in memory of a view that is not empty.
struct Span {
  int64_t first;
  int64_t last;
};
std::optional<Span> SpanOf(const spk_view& view);

std::optional<spk_view> Apply(const spk_view& view, const ViewStep& step);
// Whether two valid views have the same shape and name the same elements of the same buffer.
bool AreEquivalent(const spk_view& a, const spk_view& b);

// Two loop nests visit the same addresses in the same order exactly if they coalesce to the same.
struct Loop {
  size_t count;
  uint64_t source_stride;
  uint64_t target_stride;
  bool operator==(const Loop& other) const {
    return count == other.count && source_stride == other.source_stride &&
           target_stride == other.target_stride;
  }
};
std::vector<Loop> Coalesce(const std::vector<Loop>& loops);
std::vector<Loop> Coalesce(const spk_view& view);

// ---- Validity and shapes (reference_shapes.cc) ----

bool CanCreate(const Case& c);
// Absent if reshape must refuse the case. Everything below needs a case that it accepts.
std::optional<std::vector<Shape>> OutputShapes(const Case& c);

// The length of each buffer, in elements.
std::vector<size_t> InputCapacities(const Case& c);
std::vector<size_t> OutputCapacities(const Case& c);

struct Element {
  size_t size;
  size_t alignment;
};
Element InputElement(const Case& c, size_t input);
Element OutputElement(const Case& c);

// The case's input view, or that of its dense input.
spk_view InputView(const Case& c);
// The same for the output of a copy or a convert.
spk_view OutputView(const Case& c);
// The elements that a slice, a strided slice or a transpose selects.
std::optional<spk_view> SelectedView(const Case& c);
// The same pad, with an entry of `before` and `after` for each axis in order.
std::optional<Case> WithPadsOnEveryAxis(const Case& c);
std::vector<bool> ReducedAxes(const Case& c);

// ---- Data movement (reference_moves.cc) ----

// Element (i, j, ...) lies at base + offset(0, i) + offset(1, j) + ..., unless a term is kPadding.
struct Addressing {
  int64_t base;
  std::function<int64_t(size_t axis, size_t index)> offset;
};
constexpr int64_t kPadding = INT64_MIN;

inline int64_t Advance(int64_t position, int64_t offset) {
  return position == kPadding || offset == kPadding ? kPadding : position + offset;
}

Addressing AddressingOf(const spk_view& view);

// Elements that go from one input to one output.
struct Transfer {
  size_t input;
  size_t output;
  Shape shape;
  Addressing source;
  Addressing target;
};

void ForEachTransfer(const Case& c, const std::function<void(const Transfer&)>& visit);

// Elements along the last axis: the i-th goes from Advance(source, sources[i]) to target +
// targets[i].
struct Row {
  int64_t source;
  int64_t target;
  Ints sources;
  Ints targets;
};
void ForEachRow(const Transfer& transfer, const std::function<void(const Row&)>& visit);

// Calls visit(source, target) for each element. Rows spare it an indirect call for each.
template <typename Visit>
void ForEachElement(const Transfer& transfer, Visit visit) {
  ForEachRow(transfer, [&](const Row& row) {
    for (size_t i = 0; i < row.sources.size(); ++i) {
      visit(Advance(row.source, row.sources[i]), static_cast<size_t>(row.target + row.targets[i]));
    }
  });
}

// The whole output buffers of an operator that only moves. Bytes not to be written are
// `background`.
Tensors Move(const Case& c, const Tensors& inputs, uint8_t background);

// ---- Reductions (reference_reduce.cc) ----

// Describes the first output element that the reduction may not give, or returns "".
std::string FindWrongResult(const Case& c, const Bytes& input, const Bytes& output);

// ---- Convert (reference_convert.cc) ----

// The view of a scaling's arrays that has an element for each of the tensor's.
spk_view ScalingView(const Case& c, const std::optional<Scaling>& scaling);

// Describes the first wrong element, or the first byte between elements that is not `background`.
std::string FindWrongConversion(const Case& c, const Tensors& inputs, const Bytes& output,
                                uint8_t background);

// A dense tensor, and for each element how far the library may differ from it.
struct Expected {
  enum Slack : uint8_t { kExact, kAnyNan, kAnything };
  Bytes bytes;
  Bytes slack;
};
// The output of a convert, in row-major order.
Expected Converted(const Case& c, const Tensors& inputs);

// Bochs does not. There a tie may give either neighbour.
bool CpuRoundsHalfTiesToEven();

// ---- Gather, scatter and arg reduce (reference_indexing.cc) ----

// The shape of a gather's output or a scatter's updates, which may be past the limits. Absent if
// the arguments break a rule of the indexing.
std::optional<Shape> GatheredShape(const Case& c);
// The extents that the indices select from, in turn: k for N-d indices, and otherwise one.
Shape IndexedExtents(const Case& c);

struct BadIndex {
  size_t position;
  int64_t value;
  size_t extent;
};
std::optional<BadIndex> FindBadIndex(const Case& c, const Bytes& indices);

// Where each gathered element lies in the tensor. It keeps references to the case and the indices.
class Selection {
 public:
  Selection(const Case& c, const Bytes& indices);

  size_t count() const { return count_; }
  // This many elements in a row share their index, and are neighbours in the tensor too.
  size_t row() const { return row_; }
  size_t Position(size_t ordinal) const;

 private:
  size_t Index(size_t position, size_t extent) const;

  const Case& case_;
  const Bytes& indices_;
  Shape extents_;
  size_t axis_;
  size_t count_;
  size_t row_ = 1;
  size_t lists_per_batch_ = 1;
  size_t list_length_ = 1;
};

// The output of a gather or a scatter. With a bad index it is all `background`.
Bytes MoveByIndex(const Case& c, const Tensors& inputs, uint8_t background);
Bytes FindExtremes(const Case& c, const Bytes& input);

}  // namespace spk::test::reference

#endif  // STRIDEPACK_TEST_SUPPORT_REFERENCE_H_

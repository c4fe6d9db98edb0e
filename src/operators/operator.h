// What all operators share: the life cycle, and the parts of a plan that it needs.
#ifndef SRC_OPERATORS_OPERATOR_H_
#define SRC_OPERATORS_OPERATOR_H_

#include <new>
#include <type_traits>

#include "src/base/arithmetic.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/text.h"
#include "src/microkernels/dispatch.h"
#include "src/planners/table_arena.h"
#include "src/shapes/nest.h"
#include "src/shapes/shape.h"
#include "stridepack.h"

namespace spk {

// One constant for each create function. Kinds are compared by address.
struct Kind {
  const char* name;
  uint32_t flags;
  bool has_pieces = false;  // and so a setup function of its own
};

enum class Overlap { kRefused, kHarmless, kAlreadyInPlace };

// How a planned operator runs. All but `describe` may be NULL.
struct Engine {
  void (*run)(spk_operator& op, size_t begin, size_t end);
  void (*describe)(const spk_operator& op, Text& text);
  void (*finish)(spk_operator& op) = nullptr;  // on the calling thread, after all items
  // Judges an input and output whose spans overlap, from the distance between their pointers.
  Overlap (*judge_overlap)(const spk_operator& op, ptrdiff_t distance) = nullptr;
};

enum class State { kCreated, kReshaped, kReady };

}  // namespace spk

struct spk_operator {
  // From create.
  const spk::Kind* kind;
  const spk::Cpu* cpu;
  spk_allocator allocator;
  size_t element_size;
  size_t alignment;
  uint32_t flags;
  size_t num_outputs;
  // Turns output_shape into that of one output, where they differ.
  void (*narrow_shape)(const spk_operator& op, size_t index, size_t* shape);

  spk::State state;

  // From reshape.
  size_t output_rank;
  size_t output_shape[SPK_MAX_RANK];
  spk::Span input_span;
  spk::Span output_span;
  const spk::Engine* engine;
  spk::Work work;

  // From setup.
  const uint8_t* input;
  uint8_t* output;
  bool is_in_place;

  spk::TableArena arena;

  // The shape has been checked. Until there is work, the operator does nothing.
  void SetOutput(size_t rank, const size_t* shape, size_t bytes);

  void SetWork(const spk::Engine& new_engine, size_t items, size_t bytes) {
    engine = &new_engine;
    work = {new_engine.run, items, bytes};
  }
};

namespace spk {

// For an output without elements.
extern const Engine kIdleEngine;

spk_status CheckCreate(const Kind& kind, size_t element_size, uint32_t flags, spk_operator_t* out);
spk_status Allocate(size_t bytes, void** memory);
void Initialize(const Kind& kind, size_t element_size, uint32_t flags, spk_operator& op);

// Makes an Op with `extra` bytes behind it, and lets prepare(op) fill in its own fields. Nothing is
// cleared: plans are large, and mostly unused.
template <class Op, class Prepare>
spk_status Create(const Kind& kind, size_t element_size, uint32_t flags, spk_operator_t* out,
                  Prepare prepare, size_t extra = 0) {
  static_assert(std::is_trivially_destructible_v<Op>);
  SPK_TRY(CheckCreate(kind, element_size, flags, out));
  void* memory = nullptr;
  SPK_TRY(Allocate(sizeof(Op) + extra, &memory));
  Op* op = new (memory) Op;
  Initialize(kind, element_size, flags, *op);
  prepare(*op);
  *out = op;
  return spk_status_success;
}

inline spk_status CheckKind(spk_operator_t op, const Kind& kind) {
  SPK_TRY(CheckPointer("op", op));
  if (op->kind == &kind) return spk_status_success;
  return SPK_INVALID("op is a %s operator, but must be a %s operator", op->kind->name, kind.name);
}

// Runs plan(Op&, arguments...) as the reshape step.
template <class Op, class... Parameters, class... Arguments>
spk_status Reshape(spk_operator_t op, const Kind& kind, spk_status (*plan)(Op&, Parameters...),
                   Arguments... arguments) {
  SPK_TRY(CheckKind(op, kind));
  op->state = State::kCreated;
  op->arena.ReleaseAll();
  SPK_TRY(plan(static_cast<Op&>(*op), arguments...));
  op->state = State::kReshaped;
  return spk_status_success;
}

// Starts the setup step, which ends by making the operator ready.
spk_status BeginSetup(spk_operator& op);

// Whether two runs of bytes have one in common.
inline bool Intersect(uintptr_t a, size_t a_bytes, uintptr_t b, size_t b_bytes) {
  return (b - a < a_bytes || a - b < b_bytes) && a_bytes != 0 && b_bytes != 0;
}

// Checks and notes the shape of a dense output, and gives its size.
inline spk_status SetDenseOutput(spk_operator& op, size_t rank, const size_t* shape,
                                 size_t* bytes) {
  SPK_TRY(MeasureShape("the output's shape", rank, shape, op.element_size, bytes));
  op.SetOutput(rank, shape, *bytes);
  return spk_status_success;
}

}  // namespace spk

inline void spk_operator::SetOutput(size_t rank, const size_t* shape, size_t bytes) {
  output_rank = rank;
  for (size_t i = 0; i < rank; ++i) output_shape[i] = shape[i];
  output_span = {0, spk::Signed(bytes)};
  SetWork(spk::kIdleEngine, 0, 0);
}

#endif  // SRC_OPERATORS_OPERATOR_H_

// What all operators share: the life cycle, and the parts of a plan that it needs.
#ifndef SRC_OPERATORS_OPERATOR_H_
#define SRC_OPERATORS_OPERATOR_H_

#include <new>
#include <type_traits>

#include "src/base/arithmetic.h"
#include "src/base/datatype.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/text.h"
#include "src/microkernels/dispatch.h"
#include "src/operators/buffers.h"
#include "src/planners/memory.h"
#include "src/shapes/nest.h"
#include "src/shapes/shape.h"
#include "stridepack.h"

namespace spk {

// One constant for each create function. Kinds are compared by address.
struct Kind {
  const char* name;
  uint32_t flags;
  // For a kind with other buffers than an input and an output, which has a setup function of its
  // own. Checks the pointers, and changes nothing but buffers.overlap.
  spk_status (*check_buffers)(const spk_operator& op, Buffers& buffers) = nullptr;
  // Frees what the operator owns beside its own memory.
  void (*release)(spk_operator& op) = nullptr;
};

// How a planned operator runs. Nothing here changes the operator.
struct Engine {
  void (*run)(const spk_operator& op, const Buffers& buffers, const Threads& threads);
  void (*describe)(const spk_operator& op, Text& text);
  // Judges an input and output whose spans overlap, from the distance between their pointers.
  // Without it they are refused.
  Overlap (*judge_overlap)(const spk_operator& op, ptrdiff_t distance) = nullptr;
  // Checks what the inputs hold, before each run.
  spk_status (*check_data)(const spk_operator& op, const Buffers& buffers,
                           const Threads& threads) = nullptr;
};

enum class State { kCreated, kReshaped, kReady };

// For an output without elements.
extern const Engine kIdleEngine;

}  // namespace spk

struct spk_operator {
  // From create.
  const spk::Kind* kind;
  const spk::Cpu* cpu;
  spk_allocator allocator;
  size_t element_size;
  size_t input_alignment;
  size_t output_alignment;
  uint32_t flags;
  size_t num_inputs;
  size_t num_outputs;
  void** pointers;  // room for setup's inputs, and then its outputs
  // Gives the shape of one output, where that is not output_shape.
  void (*find_shape)(const spk_operator& op, size_t index, size_t* rank, size_t* shape);

  spk::State state;

  // From reshape.
  size_t output_rank;
  size_t output_shape[SPK_MAX_RANK];
  bool has_input;        // its tensor is not empty, though the plan may read none of it
  spk::Span input_span;  // what the plan reads
  spk::Span output_span;
  const spk::Engine* engine;
  spk::TableArena arena;

  // From setup.
  void* two_pointers[2];
  spk::Overlap overlap;

  // The shape has been checked. Until there is an engine, the operator does nothing.
  void SetOutput(size_t rank, const size_t* shape, size_t bytes) {
    output_rank = rank;
    for (size_t i = 0; i < rank; ++i) output_shape[i] = shape[i];
    output_span = {0, spk::Signed(bytes)};
    input_span = {0, 0};
    engine = &spk::kIdleEngine;
  }
};

namespace spk {

spk_status CheckCreate(const Kind& kind, size_t element_size, uint32_t flags, spk_operator_t* out);
spk_status Allocate(size_t bytes, void** memory);
void Initialize(const Kind& kind, size_t element_size, uint32_t flags, spk_operator& op);

// Makes an Op with `extra` bytes behind it, and lets prepare(op) fill in its own fields. Nothing is
// cleared: plans are large, and mostly unused.
template <class Op, class Prepare>
spk_status Create(const Kind& kind, size_t element_size, uint32_t flags, spk_operator_t* out,
                  Prepare prepare, size_t extra = 0) {
  static_assert(std::is_trivially_destructible_v<Op> && sizeof(Op) <= SPK_MAX_OPERATOR_BYTES);
  SPK_TRY(CheckCreate(kind, element_size, flags, out));
  void* memory = nullptr;
  SPK_TRY(Allocate(sizeof(Op) + extra, &memory));
  Op* op = new (memory) Op;
  Initialize(kind, element_size, flags, *op);
  prepare(*op);
  *out = op;
  return spk_status_success;
}

spk_status CheckState(const spk_operator* op, State needed);

inline spk_status CheckKind(const spk_operator* op, const Kind& kind) {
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

// The setup step of a kind that checks its own buffers.
spk_status SetUp(spk_operator_t op, const Kind& kind, const void* const* inputs,
                 void* const* outputs);

inline spk_status CheckIndexType(const spk_datatype& index_type) {
  SPK_TRY(CheckEnum("index_type", index_type, spk_datatype_bool));
  if (index_type == spk_datatype_i32 || index_type == spk_datatype_i64) return spk_status_success;
  return SPK_UNSUPPORTED("index_type is %s, but only i32 and i64 are supported",
                         NameOf(index_type));
}

// Checks and notes the shape of a dense output, and gives its size.
inline spk_status SetDenseOutput(spk_operator& op, size_t rank, const size_t* shape,
                                 size_t* bytes) {
  SPK_TRY(MeasureShape("the output's shape", rank, shape, op.element_size, bytes));
  op.SetOutput(rank, shape, *bytes);
  return spk_status_success;
}

}  // namespace spk

#endif  // SRC_OPERATORS_OPERATOR_H_

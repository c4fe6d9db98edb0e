#include "src/operators/operator.h"

#include <algorithm>
#include <cstdlib>

namespace spk {
namespace {

constexpr spk_allocator kLibcAllocator = {[](void*, size_t size) { return std::malloc(size); },
                                          [](void*, void* pointer) { std::free(pointer); },
                                          nullptr};
spk_allocator current_allocator = kLibcAllocator;

spk_status SetAllocator(const spk_allocator* allocator) {
  if (allocator == nullptr) allocator = &kLibcAllocator;
  if (allocator->allocate == nullptr || allocator->deallocate == nullptr) {
    return SPK_INVALID("allocator->%s is NULL, but is needed",
                       allocator->allocate == nullptr ? "allocate" : "deallocate");
  }
  current_allocator = *allocator;
  return spk_status_success;
}

// Of a kind with one input and one output.
spk_status CheckPair(const spk_operator& op, const void* input, const void* output,
                     Overlap* overlap) {
  if ((op.flags & SPK_FLAG_BORDERS_ONLY) != 0 && input != nullptr) {
    return SPK_INVALID("input is %p, but must be NULL with SPK_FLAG_BORDERS_ONLY", input);
  }
  if (op.has_input) SPK_TRY(CheckBuffer("input", input, op.input_alignment));
  if (!op.output_span.empty()) SPK_TRY(CheckBuffer("output", output, op.output_alignment));
  *overlap = Overlap::kNone;
  if (!Region{output, op.output_span}.Meets({input, op.input_span})) return spk_status_success;
  const Region read = {input, op.input_span};
  const Region written = {output, op.output_span};
  const auto judge = op.engine->judge_overlap;
  *overlap = judge != nullptr ? judge(op, Signed(AddressOf(output) - AddressOf(input)))
                              : Overlap::kRefused;
  return *overlap != Overlap::kRefused ? spk_status_success
                                       : RefuseOverlap({"output"}, written, {"input"}, read);
}

spk_status SetUpPair(spk_operator_t op, const void* input, void* output) {
  SPK_TRY(CheckPointer("op", op));
  if (op->kind->check_buffers != nullptr) {
    return SPK_INVALID("op is a %s operator, which needs spk_setup_%s", op->kind->name,
                       op->kind->name);
  }
  SPK_TRY(CheckState(op, State::kReshaped));
  op->state = State::kReshaped;
  SPK_TRY(CheckPair(*op, input, output, &op->overlap));
  op->pointers[0] = const_cast<void*>(input);
  op->pointers[1] = output;
  op->state = State::kReady;
  return spk_status_success;
}

spk_status CheckExecutor(const spk_executor* executor) {
  if (executor == nullptr || executor->parallel_for != nullptr) return spk_status_success;
  return SPK_INVALID("executor->parallel_for is NULL, but is needed");
}

spk_status RunEngine(const spk_operator& op, const Buffers& buffers, const Threads& threads) {
  if (const auto check = op.engine->check_data) SPK_TRY(check(op, buffers, threads));
  op.engine->run(op, buffers, threads);
  return spk_status_success;
}

spk_status Run(const spk_operator* op, const spk_executor* executor, pthreadpool* pool) {
  SPK_TRY(CheckExecutor(executor));
  SPK_TRY(CheckState(op, State::kReady));
  return RunEngine(*op, {op->pointers, op->pointers + op->num_inputs, op->overlap},
                   {executor, pool});
}

spk_status Apply(const spk_operator* op, const void* const* inputs, void* const* outputs,
                 const spk_executor* executor) {
  SPK_TRY(CheckExecutor(executor));
  SPK_TRY(CheckState(op, State::kReshaped));
  const void* no_input = nullptr;
  if (inputs == nullptr && (op->flags & SPK_FLAG_BORDERS_ONLY) != 0) inputs = &no_input;
  SPK_TRY(CheckArray("inputs", inputs, op->num_inputs));
  SPK_TRY(CheckArray("outputs", outputs, op->num_outputs));
  Buffers buffers = {inputs, outputs, Overlap::kNone};
  if (const auto check = op->kind->check_buffers) {
    SPK_TRY(check(*op, buffers));
  } else {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each array has one pointer
    SPK_TRY(CheckPair(*op, inputs[0], outputs[0], &buffers.overlap));
  }
  return RunEngine(*op, buffers, {executor, nullptr});
}

spk_status GetOutputShape(const spk_operator* op, size_t index, size_t* rank, size_t* shape) {
  SPK_TRY(CheckState(op, State::kReshaped));
  if (index >= op->num_outputs) {
    return SPK_INVALID("index is %zu, but must be below the number of outputs, %zu", index,
                       op->num_outputs);
  }
  SPK_TRY(CheckPointer("rank", rank));
  size_t own_rank = 0;
  size_t own[SPK_MAX_RANK];
  if (op->find_shape != nullptr) {
    op->find_shape(*op, index, &own_rank, own);
  } else {
    own_rank = op->output_rank;
  }
  SPK_TRY(CheckArray("shape", shape, own_rank));
  *rank = own_rank;
  std::copy_n(op->find_shape != nullptr ? own : op->output_shape, own_rank, shape);
  return spk_status_success;
}

spk_status Describe(const spk_operator* op, char* buffer, size_t capacity) {
  SPK_TRY(CheckState(op, State::kReshaped));
  SPK_TRY(CheckPointer("text", buffer));
  if (capacity == 0) return SPK_INVALID("capacity is 0, but must leave room for the terminator");
  Text text(buffer, capacity);
  text.Append("%s: ", op->kind->name);
  op->engine->describe(*op, text);
  return spk_status_success;
}

}  // namespace

constexpr Engine kIdleEngine = {[](const spk_operator&, const Buffers&, const Threads&) {},
                                [](const spk_operator&, Text& text) { text.Append("empty"); }};

spk_status CheckState(const spk_operator* op, State needed) {
  SPK_TRY(CheckPointer("op", op));
  if (op->state >= needed) return spk_status_success;
  return SPK_FAIL(spk_status_invalid_state, "op needs a successful %s first",
                  op->state == State::kCreated ? "reshape" : "setup");
}

spk_status CheckCreate(const Kind& kind, size_t element_size, uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckPointer("out", out));
  if ((flags & ~kind.flags) != 0) {
    return SPK_INVALID("flags is 0x%" PRIx32 ", but a %s operator takes only 0x%" PRIx32, flags,
                       kind.name, kind.flags);
  }
  if (element_size == 0) return SPK_INVALID("element_size is 0, but must be at least 1");
  if (element_size > SPK_MAX_ELEMENT_SIZE) {
    return SPK_UNSUPPORTED("element_size is %zu, but at most %d bytes are supported", element_size,
                           SPK_MAX_ELEMENT_SIZE);
  }
  return spk_status_success;
}

spk_status Allocate(size_t bytes, void** memory) {
  *memory = current_allocator.allocate(current_allocator.context, bytes);
  if (*memory != nullptr) return spk_status_success;
  return SPK_FAIL(spk_status_out_of_memory, "the allocator could not provide %zu bytes", bytes);
}

void Initialize(const Kind& kind, size_t element_size, uint32_t flags, spk_operator& op) {
  op.kind = &kind;
  op.cpu = &ThisCpu();
  op.allocator = current_allocator;
  op.element_size = element_size;
  op.input_alignment = op.output_alignment = 1;
  op.flags = flags;
  op.num_inputs = op.num_outputs = 1;
  op.pointers = op.two_pointers;
  op.find_shape = nullptr;
  op.state = State::kCreated;
}

spk_status SetUp(spk_operator_t op, const Kind& kind, const void* const* inputs,
                 void* const* outputs) {
  SPK_TRY(CheckKind(op, kind));
  SPK_TRY(CheckState(op, State::kReshaped));
  op->state = State::kReshaped;
  SPK_TRY(CheckArray("inputs", inputs, op->num_inputs));
  SPK_TRY(CheckArray("outputs", outputs, op->num_outputs));
  Buffers buffers = {inputs, outputs, Overlap::kNone};
  SPK_TRY(kind.check_buffers(*op, buffers));
  for (size_t i = 0; i < op->num_inputs; ++i) op->pointers[i] = const_cast<void*>(inputs[i]);
  for (size_t i = 0; i < op->num_outputs; ++i) op->pointers[op->num_inputs + i] = outputs[i];
  op->overlap = buffers.overlap;
  op->state = State::kReady;
  return spk_status_success;
}

}  // namespace spk

uint32_t spk_get_version() { return SPK_VERSION; }

spk_status spk_set_allocator(const spk_allocator* allocator) {
  return spk::Report(__func__, spk::SetAllocator(allocator));
}

spk_status spk_get_output_shape(const spk_operator* op, size_t index, size_t* rank, size_t* shape) {
  return spk::Report(__func__, spk::GetOutputShape(op, index, rank, shape));
}

spk_status spk_describe_operator(const spk_operator* op, char* text, size_t capacity) {
  return spk::Report(__func__, spk::Describe(op, text, capacity));
}

spk_status spk_setup_operator(spk_operator_t op, const void* input, void* output) {
  return spk::Report(__func__, spk::SetUpPair(op, input, output));
}

spk_status spk_run_operator(spk_operator_t op, pthreadpool* threadpool) {
  return spk::Report(__func__, spk::Run(op, nullptr, threadpool));
}

spk_status spk_run_operator_on(spk_operator_t op, const spk_executor* executor) {
  return spk::Report(__func__, spk::Run(op, executor, nullptr));
}

spk_status spk_apply_operator(const spk_operator* op, const void* const* inputs,
                              void* const* outputs, const spk_executor* executor) {
  return spk::Report(__func__, spk::Apply(op, inputs, outputs, executor));
}

spk_status spk_delete_operator(spk_operator_t op) {
  if (op == nullptr) return spk_status_success;
  if (op->kind->release != nullptr) op->kind->release(*op);
  op->allocator.deallocate(op->allocator.context, op);
  return spk_status_success;
}

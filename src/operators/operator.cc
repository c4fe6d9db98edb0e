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

spk_status CheckState(spk_operator_t op, State needed) {
  SPK_TRY(CheckPointer("op", op));
  if (op->state >= needed) return spk_status_success;
  return SPK_FAIL(spk_status_invalid_state, "op needs a successful %s first",
                  op->state == State::kCreated ? "reshape" : "setup");
}

spk_status CheckBuffer(const char* name, const void* data, const Span& span, size_t alignment) {
  if (span.empty()) return spk_status_success;
  if (data == nullptr) return SPK_INVALID("%s is NULL, but its tensor is not empty", name);
  if ((AddressOf(data) & (alignment - 1)) == 0) return spk_status_success;
  return SPK_INVALID("%s is %p, but must be aligned to its type's %zu bytes", name, data,
                     alignment);
}

spk_status Setup(spk_operator_t op, const void* input, void* output) {
  SPK_TRY(CheckPointer("op", op));
  if (op->kind->has_pieces) {
    return SPK_INVALID("op is a %s operator, which needs spk_setup_%s", op->kind->name,
                       op->kind->name);
  }
  SPK_TRY(BeginSetup(*op));
  if (input == nullptr || output == nullptr ||
      ((AddressOf(input) | AddressOf(output)) & (op->alignment - 1)) != 0) {
    SPK_TRY(CheckBuffer("input", input, op->input_span, op->alignment));
    SPK_TRY(CheckBuffer("output", output, op->output_span, op->alignment));
  }
  if (Intersect(AddressOf(input) + op->input_span.begin, op->input_span.size(),
                AddressOf(output) + op->output_span.begin, op->output_span.size())) {
    const auto judge = op->engine->judge_overlap;
    const ptrdiff_t distance = Signed(AddressOf(output) - AddressOf(input));
    const Overlap overlap = judge != nullptr ? judge(*op, distance) : Overlap::kRefused;
    if (overlap == Overlap::kRefused) {
      return SPK_INVALID("output is %p, but must not overlap the input at %p", output, input);
    }
    op->is_in_place = overlap == Overlap::kAlreadyInPlace;
  }
  op->input = static_cast<const uint8_t*>(input);
  op->output = static_cast<uint8_t*>(output);
  op->state = State::kReady;
  return spk_status_success;
}

// make_executor is called only for work that is worth sharing.
template <class MakeExecutor>
spk_status Run(spk_operator_t op, bool has_threads, MakeExecutor make_executor) {
  SPK_TRY(CheckState(op, State::kReady));
  if (op->work.items == 0 || op->is_in_place) return spk_status_success;
  if (has_threads && IsWorthSharing(op->work)) {
    RunShared(op->work, *op, make_executor());
  } else {
    op->work.run(*op, 0, op->work.items);
  }
  if (op->engine->finish != nullptr) op->engine->finish(*op);
  return spk_status_success;
}

spk_status RunOn(spk_operator_t op, const spk_executor* executor) {
  if (executor != nullptr && executor->parallel_for == nullptr) {
    return SPK_INVALID("executor->parallel_for is NULL, but is needed");
  }
  return Run(op, executor != nullptr, [&] { return *executor; });
}

spk_status GetOutputShape(spk_operator_t op, size_t index, size_t* rank, size_t* shape) {
  SPK_TRY(CheckState(op, State::kReshaped));
  if (index >= op->num_outputs) {
    return SPK_INVALID("index is %zu, but must be below the number of outputs, %zu", index,
                       op->num_outputs);
  }
  SPK_TRY(CheckPointer("rank", rank));
  SPK_TRY(CheckArray("shape", shape, op->output_rank));
  *rank = op->output_rank;
  std::copy_n(op->output_shape, op->output_rank, shape);
  if (op->narrow_shape != nullptr) op->narrow_shape(*op, index, shape);
  return spk_status_success;
}

spk_status Describe(spk_operator_t op, char* buffer, size_t capacity) {
  SPK_TRY(CheckState(op, State::kReshaped));
  SPK_TRY(CheckPointer("text", buffer));
  if (capacity == 0) return SPK_INVALID("capacity is 0, but must leave room for the terminator");
  Text text(buffer, capacity);
  text.Append("%s: ", op->kind->name);
  op->engine->describe(*op, text);
  text.Append("; %zu tiles", op->work.items);
  return spk_status_success;
}

}  // namespace

constexpr Engine kIdleEngine = {nullptr,
                                [](const spk_operator&, Text& text) { text.Append("empty"); }};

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
  op.alignment = 1;
  op.flags = flags;
  op.num_outputs = 1;
  op.narrow_shape = nullptr;
  op.state = State::kCreated;
}

spk_status BeginSetup(spk_operator& op) {
  SPK_TRY(CheckState(&op, State::kReshaped));
  op.state = State::kReshaped;
  op.is_in_place = false;
  return spk_status_success;
}

}  // namespace spk

uint32_t spk_get_version() { return SPK_VERSION; }

spk_status spk_set_allocator(const spk_allocator* allocator) {
  return spk::Report(__func__, spk::SetAllocator(allocator));
}

spk_status spk_get_output_shape(spk_operator_t op, size_t index, size_t* rank, size_t* shape) {
  return spk::Report(__func__, spk::GetOutputShape(op, index, rank, shape));
}

spk_status spk_describe_operator(spk_operator_t op, char* text, size_t capacity) {
  return spk::Report(__func__, spk::Describe(op, text, capacity));
}

spk_status spk_setup_operator(spk_operator_t op, const void* input, void* output) {
  return spk::Report(__func__, spk::Setup(op, input, output));
}

spk_status spk_run_operator(spk_operator_t op, pthreadpool* threadpool) {
  return spk::Report(
      __func__, spk::Run(op, threadpool != nullptr, [&] { return spk::ExecutorOf(threadpool); }));
}

spk_status spk_run_operator_on(spk_operator_t op, const spk_executor* executor) {
  return spk::Report(__func__, spk::RunOn(op, executor));
}

spk_status spk_delete_operator(spk_operator_t op) {
  if (op != nullptr) op->allocator.deallocate(op->allocator.context, op);
  return spk_status_success;
}

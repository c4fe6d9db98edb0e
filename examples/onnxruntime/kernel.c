#include "kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "graph.h"
#include "key.h"

/* Reshaped operators, and the inputs that they are right for. */
struct Plan {
  struct Key* key;
  spk_operator_t op[kMaxOperators];
};

struct Kernel {
  const struct Signature* signature;
  struct Node node;
  /* Runs share the lock while they apply `kept`, and take it alone only to replace it. */
  pthread_rwlock_t lock;
  struct Plan kept;
};

static void ReleasePlan(struct Plan plan) {
  free(plan.key);
  for (size_t i = 0; i < kMaxOperators; ++i) {
    spk_delete_operator(plan.op[i]);
  }
}

static OrtStatus* GetInputs(const struct Kernel* kernel, const struct Call* call) {
  for (size_t i = 0; i < call->num_tensors; ++i) {
    struct Tensor* tensor = &call->tensors[i];
    ORT_TRY(GetInput(call->context, i, tensor));
    call->inputs[i] = tensor->data;
    if (i > 0 && kernel->signature->operands == kAreParameters) {
      const int is_int64 = IsInt64(kernel->signature->inputs[i]);
      tensor->parameter_bytes =
          tensor->count * (is_int64 ? sizeof(int64_t) : kernel->node.element_size);
    }
  }
  return NULL;
}

static OrtStatus* Apply(const struct Kernel* kernel, const struct Plan* plan,
                        const struct Call* call) {
  return kernel->signature->run(&kernel->node, plan->op, call);
}

/* The caller releases `plan`, also after a failure. After a success it may be the replaced one. */
static OrtStatus* PlanAndApply(struct Kernel* kernel, const struct Call* call, struct Plan* plan) {
  /* The key comes first, because a planner may change the tensors. */
  plan->key = CreateKey(call->num_tensors, call->tensors);
  if (plan->key == NULL) {
    return OutOfMemory();
  }
  ORT_TRY(kernel->signature->plan(&kernel->node, call->tensors, plan->op));
  ORT_TRY(Apply(kernel, plan, call));
  /* If another run is using the kept plan, it stays: no run waits for another's work. */
  if (pthread_rwlock_trywrlock(&kernel->lock) == 0) {
    const struct Plan replaced = kernel->kept;
    kernel->kept = *plan;
    pthread_rwlock_unlock(&kernel->lock);
    *plan = replaced;
  }
  return NULL;
}

static OrtStatus* Run(struct Kernel* kernel, const struct Call* call) {
  ORT_TRY(GetInputs(kernel, call));
  if (pthread_rwlock_tryrdlock(&kernel->lock) == 0) {
    const int matches = KeyMatches(kernel->kept.key, call->tensors);
    OrtStatus* status = matches ? Apply(kernel, &kernel->kept, call) : NULL;
    pthread_rwlock_unlock(&kernel->lock);
    if (matches) {
      return status;
    }
  }
  struct Plan plan = {.key = NULL};
  OrtStatus* status = PlanAndApply(kernel, call, &plan);
  ReleasePlan(plan);
  return status;
}

OrtStatus* Compute(void* op_kernel, OrtKernelContext* context) {
  struct Kernel* kernel = op_kernel;
  const char* letters = kernel->signature->inputs;
  const size_t count = IsVariadic(letters[0]) ? kernel->node.num_inputs : strlen(letters);
  struct Tensor* tensors =
      malloc(count * sizeof(struct Tensor) + (count + kernel->node.num_outputs) * sizeof(void*));
  if (tensors == NULL) {
    return OutOfMemory();
  }
  void** pointers = (void**)(tensors + count);
  const struct Call call = {context, count, tensors, (const void**)pointers, pointers + count};
  OrtStatus* status = Run(kernel, &call);
  free(tensors);
  return status;
}

OrtStatus* CreateKernel(const struct Signature* signature, const struct Node* node, void** out) {
  struct Kernel* kernel = malloc(sizeof(*kernel));
  if (kernel == NULL) {
    return OutOfMemory();
  }
  *kernel = (struct Kernel){.signature = signature, .node = *node};
  if (pthread_rwlock_init(&kernel->lock, NULL) != 0) {
    free(kernel);
    return OutOfMemory();
  }
  *out = kernel;
  return NULL;
}

void DestroyKernel(void* op_kernel) {
  struct Kernel* kernel = op_kernel;
  ReleasePlan(kernel->kept);
  ReleaseGraph(kernel->node.graph);
  pthread_rwlock_destroy(&kernel->lock);
  free(kernel);
}

/* The library's entry point: tells ONNX Runtime each operator's inputs, outputs and types. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attributes.h"
#include "bridge.h"
#include "graph.h"
#include "kernel.h"

/* One signature with one choice of types. ONNX Runtime's callbacks get a pointer to `base`. */
struct Overload {
  OrtCustomOp base;
  const struct Signature* signature;
  const struct ElementType* type;
  const struct ElementType* second_type;
  char name[32];
  struct Overload* next;
};

static const struct Overload* AsOverload(const OrtCustomOp* op) {
  return (const struct Overload*)op;
}

static const char* GetName(const OrtCustomOp* op) { return AsOverload(op)->name; }

static const char* GetProvider(const OrtCustomOp* op) {
  (void)op;
  return "CPUExecutionProvider";
}

static size_t GetInputCount(const OrtCustomOp* op) {
  return strlen(AsOverload(op)->signature->inputs);
}

static size_t GetOutputCount(const OrtCustomOp* op) {
  (void)op;
  return 1;
}

static ONNXTensorElementDataType TypeOf(const struct Overload* overload, char letter) {
  if (letter == 'A') {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  }
  if (IsInt64(letter)) {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }
  return strchr("Uu", letter) ? overload->second_type->onnx : overload->type->onnx;
}

static ONNXTensorElementDataType GetInputType(const OrtCustomOp* op, size_t index) {
  return TypeOf(AsOverload(op), AsOverload(op)->signature->inputs[index]);
}

static ONNXTensorElementDataType GetOutputType(const OrtCustomOp* op, size_t index) {
  (void)index;
  return TypeOf(AsOverload(op), AsOverload(op)->signature->output);
}

static OrtCustomOpInputOutputCharacteristic Characteristic(char letter) {
  if (IsVariadic(letter)) {
    return INPUT_OUTPUT_VARIADIC;
  }
  return strchr("tui", letter) ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
}

static OrtCustomOpInputOutputCharacteristic GetInputKind(const OrtCustomOp* op, size_t index) {
  return Characteristic(AsOverload(op)->signature->inputs[index]);
}

static OrtCustomOpInputOutputCharacteristic GetOutputKind(const OrtCustomOp* op, size_t index) {
  (void)index;
  return Characteristic(AsOverload(op)->signature->output);
}

static OrtMemType GetInputMemoryType(const OrtCustomOp* op, size_t index) {
  (void)op;
  (void)index;
  return OrtMemTypeDefault;
}

/* Variadic inputs and outputs are at least one tensor. */
static int ReturnOne(const OrtCustomOp* op) {
  (void)op;
  return 1;
}

static int HasOneType(const OrtCustomOp* op) { return AsOverload(op)->signature->output != 'A'; }

static OrtStatus* CreateKernelForNode(const OrtCustomOp* op, const OrtApi* api,
                                      const OrtKernelInfo* info, void** out) {
  (void)api;
  const struct Overload* overload = AsOverload(op);
  struct Node node = {
      .element_size = overload->type->size,
      .datatype = overload->type->datatype,
      .second_datatype = overload->second_type->datatype,
      .axis = overload->signature->default_axis,
  };
  ORT_TRY(ReadAttributes(info, &node));
  OrtStatus* status = NULL;
  if (overload->signature->plan == PlanGraph) {
    status = ReadGraph(info, node.num_inputs, node.num_outputs, &node.graph);
  }
  if (status == NULL) {
    status = CreateKernel(overload->signature, &node, out);
  }
  if (status != NULL) {
    ReleaseGraph(node.graph);
  }
  return status;
}

static const OrtCustomOp kCallbacks = {
    .version = ORT_API_VERSION,
    .GetName = GetName,
    .GetExecutionProviderType = GetProvider,
    .GetInputTypeCount = GetInputCount,
    .GetInputType = GetInputType,
    .GetInputCharacteristic = GetInputKind,
    .GetInputMemoryType = GetInputMemoryType,
    .GetOutputTypeCount = GetOutputCount,
    .GetOutputType = GetOutputType,
    .GetOutputCharacteristic = GetOutputKind,
    .GetVariadicInputMinArity = ReturnOne,
    .GetVariadicInputHomogeneity = HasOneType,
    .GetVariadicOutputMinArity = ReturnOne,
    .GetVariadicOutputHomogeneity = HasOneType,
    .CreateKernelV2 = CreateKernelForNode,
    .KernelComputeV2 = Compute,
    .KernelDestroy = DestroyKernel,
};

/* All sessions share one domain, which must outlive them: it lasts until the library unloads. */
static pthread_mutex_t domain_mutex = PTHREAD_MUTEX_INITIALIZER;
static OrtCustomOpDomain* domain;
static struct Overload* overloads;

__attribute__((destructor)) static void ReleaseDomain(void) {
  if (domain != NULL) {
    ort->ReleaseCustomOpDomain(domain);
    domain = NULL;
  }
  while (overloads != NULL) {
    struct Overload* next = overloads->next;
    free(overloads);
    overloads = next;
  }
}

static OrtStatus* AddOverload(const struct Signature* signature, const struct ElementType* type,
                              const struct ElementType* second_type) {
  struct Overload* overload = malloc(sizeof(*overload));
  if (overload == NULL) {
    return OutOfMemory();
  }
  *overload = (struct Overload){kCallbacks, signature, type, second_type, "", overloads};
  overloads = overload;
  /* ONNX Runtime picks an overload by its inputs alone, so the name must tell an output of U. */
  if (signature->output == 'U') {
    snprintf(overload->name, sizeof(overload->name), "%s_%s", signature->name, second_type->name);
  } else {
    snprintf(overload->name, sizeof(overload->name), "%s", signature->name);
  }
  return ort->CustomOpDomain_Add(domain, &overload->base);
}

static OrtStatus* CreateDomain(void) {
  ORT_TRY(ort->CreateCustomOpDomain("stridepack", &domain));
  for (const struct Signature* s = kSignatures; s->name != NULL; ++s) {
    for (const struct ElementType* t = kElementTypes; t->name != NULL; ++t) {
      for (const struct ElementType* u = kElementTypes; u->name != NULL; ++u) {
        if ((s->types >> t->onnx & 1) && (s->second_types >> u->onnx & 1)) {
          ORT_TRY(AddOverload(s, t, u));
        }
      }
    }
  }
  return NULL;
}

__attribute__((visibility("default"))) OrtStatus* ORT_API_CALL
RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == NULL) {
    return base->GetApi(1)->CreateStatus(
        ORT_FAIL, "this ONNX Runtime is older than the one that the library was built for");
  }
  OrtStatus* status = NULL;
  pthread_mutex_lock(&domain_mutex);
  if (domain == NULL) {
    ort = api;
    status = CreateDomain();
    if (status != NULL) {
      ReleaseDomain();
    }
  }
  pthread_mutex_unlock(&domain_mutex);
  return status != NULL ? status : api->AddCustomOpDomain(options, domain);
}

/* The library's entry point: tells ONNX Runtime each operator's inputs, outputs and types. */
#include <pthread.h>
#include <string.h>

#include "attributes.h"
#include "bridge.h"
#include "kernel.h"

static const struct Signature kSignatures[] = {
    {"Slice", PlanSlice, "TIIii", 'T', 0},     {"Pad", PlanPad, "TIti", 'T', 0},
    {"Split", PlanSplit, "Ti", 'V', 0},        {"Concat", PlanConcat, "V", 'T', 0},
    {"Transpose", PlanTranspose, "T", 'T', 0}, {"ReduceMean", PlanReduceMean, "Ti", 'T', 1},
};

struct ElementType {
  ONNXTensorElementDataType onnx;
  size_t size;
  int reducible;
  enum spk_datatype datatype;
};

static const struct ElementType kElementTypes[] = {
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, 4, 1, spk_datatype_f32},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, 2, 1, spk_datatype_f16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, 2, 1, spk_datatype_bf16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, 8, 1, spk_datatype_f64},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, 4, 1, spk_datatype_i32},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, 8, 1, spk_datatype_i64},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, .size = 1},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, .size = 1},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, .size = 1},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16, .size = 2},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16, .size = 2},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32, .size = 4},
    {.onnx = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64, .size = 8},
};

enum {
  kNumSignatures = sizeof(kSignatures) / sizeof(kSignatures[0]),
  kNumElementTypes = sizeof(kElementTypes) / sizeof(kElementTypes[0]),
};

/* One signature with one element type. ONNX Runtime's callbacks get a pointer to `base`. */
struct Overload {
  OrtCustomOp base;
  const struct Signature* signature;
  const struct ElementType* type;
};

static const struct Overload* AsOverload(const OrtCustomOp* op) {
  return (const struct Overload*)op;
}

static const char* GetName(const OrtCustomOp* op) { return AsOverload(op)->signature->name; }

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

static ONNXTensorElementDataType GetInputType(const OrtCustomOp* op, size_t index) {
  const char letter = AsOverload(op)->signature->inputs[index];
  return IsInt64(letter) ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 : AsOverload(op)->type->onnx;
}

static ONNXTensorElementDataType GetOutputType(const OrtCustomOp* op, size_t index) {
  (void)index;
  return AsOverload(op)->type->onnx;
}

static OrtCustomOpInputOutputCharacteristic Characteristic(char letter) {
  if (letter == 'V') {
    return INPUT_OUTPUT_VARIADIC;
  }
  return strchr("ti", letter) ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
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

/* Variadic inputs and outputs are at least one tensor, and all of one type. */
static int ReturnOne(const OrtCustomOp* op) {
  (void)op;
  return 1;
}

static OrtStatus* CreateKernelForNode(const OrtCustomOp* op, const OrtApi* api,
                                      const OrtKernelInfo* info, void** out) {
  (void)api;
  const struct Overload* overload = AsOverload(op);
  struct Node node = {.element_size = overload->type->size, .datatype = overload->type->datatype};
  ORT_TRY(ReadAttributes(info, &node));
  return CreateKernel(overload->signature, &node, out);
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
    .GetVariadicInputHomogeneity = ReturnOne,
    .GetVariadicOutputMinArity = ReturnOne,
    .GetVariadicOutputHomogeneity = ReturnOne,
    .CreateKernelV2 = CreateKernelForNode,
    .KernelComputeV2 = Compute,
    .KernelDestroy = DestroyKernel,
};

/* All sessions share one domain, which must outlive them: it lasts until the library unloads. */
static pthread_mutex_t domain_mutex = PTHREAD_MUTEX_INITIALIZER;
static OrtCustomOpDomain* domain;

__attribute__((destructor)) static void ReleaseDomain(void) {
  if (domain != NULL) {
    ort->ReleaseCustomOpDomain(domain);
    domain = NULL;
  }
}

static OrtStatus* CreateDomain(void) {
  static struct Overload overloads[kNumSignatures][kNumElementTypes];
  ORT_TRY(ort->CreateCustomOpDomain("stridepack", &domain));
  for (size_t s = 0; s < kNumSignatures; ++s) {
    for (size_t t = 0; t < kNumElementTypes; ++t) {
      if (!kSignatures[s].reduces || kElementTypes[t].reducible) {
        overloads[s][t] = (struct Overload){kCallbacks, &kSignatures[s], &kElementTypes[t]};
        ORT_TRY(ort->CustomOpDomain_Add(domain, &overloads[s][t].base));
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

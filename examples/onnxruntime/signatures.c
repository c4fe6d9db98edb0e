#include "signatures.h"

#define TYPE(name, bytes, spk) \
  { #name, (bytes), ONNX_TENSOR_ELEMENT_DATA_TYPE_##name, (spk) }
#define BIT(name) (1 << ONNX_TENSOR_ELEMENT_DATA_TYPE_##name)

const struct ElementType kElementTypes[] = {
    TYPE(FLOAT, 4, spk_datatype_f32),     TYPE(FLOAT16, 2, spk_datatype_f16),
    TYPE(BFLOAT16, 2, spk_datatype_bf16), TYPE(DOUBLE, 8, spk_datatype_f64),
    TYPE(BOOL, 1, spk_datatype_bool),     TYPE(INT8, 1, spk_datatype_i8),
    TYPE(UINT8, 1, spk_datatype_u8),      TYPE(INT16, 2, spk_datatype_i16),
    TYPE(UINT16, 2, spk_datatype_u16),    TYPE(INT32, 4, spk_datatype_i32),
    TYPE(INT64, 8, spk_datatype_i64),     TYPE(UINT32, 4, spk_datatype_i32),
    TYPE(UINT64, 8, spk_datatype_i64),    {.name = NULL},
};

enum {
  kF32 = BIT(FLOAT),
  kI64 = BIT(INT64),
  kIndices = BIT(INT32) | kI64,
  kQuantized = BIT(INT8) | BIT(UINT8) | BIT(INT16) | BIT(UINT16),
  kReducible = kF32 | BIT(FLOAT16) | BIT(BFLOAT16) | BIT(DOUBLE) | kIndices,
  kNumbers = kReducible | kQuantized,
  kCastable = kNumbers | BIT(BOOL),
  kMovable = kCastable | BIT(UINT32) | BIT(UINT64),
};

/* A signature without a U has int64 in its place, so that each T is registered once. */
const struct Signature kSignatures[] = {
    {"Slice", PlanSlice, RunOneOperator, "TIIii", 'T', kAreParameters, kMovable, kI64, 0},
    {"Pad", PlanPad, RunOneOperator, "TIti", 'T', kAreParameters, kMovable, kI64, 0},
    {"Split", PlanSplit, RunOneOperator, "Ti", 'V', kAreParameters, kMovable, kI64, 0},
    {"Concat", PlanConcat, RunOneOperator, "V", 'T', kAreData, kMovable, kI64, 0},
    {"Transpose", PlanTranspose, RunOneOperator, "T", 'T', kAreData, kMovable, kI64, 0},
    {"ReduceMean", PlanReduceMean, RunOneOperator, "Ti", 'T', kAreParameters, kReducible, kI64, 0},
    {"Gather", PlanGather, RunOneOperator, "TU", 'T', kAreData, kMovable, kIndices, 0},
    {"GatherElements", PlanGatherElements, RunOneOperator, "TU", 'T', kAreData, kMovable, kIndices,
     0},
    {"GatherND", PlanGatherNd, RunOneOperator, "TU", 'T', kAreData, kMovable, kI64, 0},
    {"ScatterElements", PlanScatterElements, RunScatter, "TUT", 'T', kAreData, kMovable, kIndices,
     0},
    {"ScatterND", PlanScatterNd, RunScatter, "TUT", 'T', kAreData, kMovable, kI64, 0},
    {"ArgMax", PlanArgMax, RunOneOperator, "T", 'I', kAreData, kNumbers, kI64, 0},
    {"ArgMin", PlanArgMin, RunOneOperator, "T", 'I', kAreData, kNumbers, kI64, 0},
    {"Cast", PlanCast, RunCast, "T", 'U', kAreData, kCastable, kCastable, 0},
    /* ONNX divides in the scale's type, and stridepack in f32. */
    {"QuantizeLinear", PlanQuantize, RunQuantize, "TTu", 'U', kAreData, kF32, kQuantized, 1},
    {"DequantizeLinear", PlanDequantize, RunDequantize, "TUt", 'U', kAreData,
     kQuantized | BIT(INT32), kF32 | BIT(FLOAT16), 1},
    /* It has no T either. */
    {"Graph", PlanGraph, RunOneOperator, "A", 'A', kAreData, kI64, kI64, 0},
    {.name = NULL},
};

int IsInt64(char letter) { return letter == 'I' || letter == 'i'; }

int IsVariadic(char letter) { return letter == 'V' || letter == 'A'; }

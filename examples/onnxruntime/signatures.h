/* The operators that the library offers, and their types. signatures.py has the same table. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_SIGNATURES_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_SIGNATURES_H_

#include "operators.h"

struct ElementType {
  const char* name;
  size_t size;
  ONNXTensorElementDataType onnx;
  enum spk_datatype datatype; /* signed for uint32 and uint64, which are only moved */
};

/* What a node's inputs after the first are. */
enum Operands {
  kAreData,       /* read by each run */
  kAreParameters, /* a change of value needs another plan */
};

struct Signature {
  const char* name;
  Planner* plan;
  Runner* run;
  /* A letter for each input: T and U are the node's two types, and I is int64. Lower case is
   * optional, V is any number of T, and A is any number of any types. */
  const char* inputs;
  char output;
  enum Operands operands;
  /* What T and U may be, as a bit for each of ONNX's type codes. */
  uint32_t types;
  uint32_t second_types;
  int64_t default_axis;
};

/* Each ends with an entry whose name is NULL. */
extern const struct ElementType kElementTypes[];
extern const struct Signature kSignatures[];

int IsInt64(char letter);
int IsVariadic(char letter);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_SIGNATURES_H_ */

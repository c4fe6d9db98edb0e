#include "attributes.h"

#include <string.h>

/* ONNX Runtime reports a missing attribute as an error. */
static int Found(OrtStatus* status) {
  const int found = status == NULL;
  ort->ReleaseStatus(status);
  return found;
}

static int64_t IntegerOr(const OrtKernelInfo* info, const char* name, int64_t fallback) {
  int64_t value = 0;
  return Found(ort->KernelInfoGetAttribute_int64(info, name, &value)) ? value : fallback;
}

static OrtStatus* ReadPadMode(const OrtKernelInfo* info, enum spk_pad_mode* mode) {
  static const struct {
    const char* name;
    enum spk_pad_mode mode;
  } kModes[] = {{"constant", spk_pad_constant},
                {"reflect", spk_pad_reflect},
                {"edge", spk_pad_edge},
                {"wrap", spk_pad_wrap}};
  char name[16] = "constant";
  size_t size = 0;
  if (Found(ort->KernelInfoGetAttribute_string(info, "mode", NULL, &size))) {
    size = sizeof(name);
    ORT_TRY(ort->KernelInfoGetAttribute_string(info, "mode", name, &size));
  }
  for (size_t i = 0; i < sizeof(kModes) / sizeof(kModes[0]); ++i) {
    if (strcmp(name, kModes[i].name) == 0) {
      *mode = kModes[i].mode;
      return NULL;
    }
  }
  return ort->CreateStatus(ORT_INVALID_ARGUMENT, "mode must be constant, reflect, edge or wrap");
}

static OrtStatus* ReadPerm(const OrtKernelInfo* info, struct Node* node) {
  if (!Found(ort->KernelInfoGetAttributeArray_int64(info, "perm", NULL, &node->perm_size))) {
    node->perm_size = 0;
    return NULL;
  }
  ORT_TRY(Require(node->perm_size <= SPK_MAX_RANK, "perm is longer than SPK_MAX_RANK"));
  return ort->KernelInfoGetAttributeArray_int64(info, "perm", node->perm, &node->perm_size);
}

OrtStatus* ReadAttributes(const OrtKernelInfo* info, struct Node* node) {
  ORT_TRY(ort->KernelInfo_GetInputCount(info, &node->num_inputs));
  ORT_TRY(ort->KernelInfo_GetOutputCount(info, &node->num_outputs));
  node->axis = IntegerOr(info, "axis", node->axis);
  node->batch_dims = IntegerOr(info, "batch_dims", 0);
  node->block_size = IntegerOr(info, "block_size", 0);
  node->split_flags = IntegerOr(info, "num_outputs", 0) ? SPK_FLAG_UNEVEN_SPLIT : 0;
  const uint32_t keep_dims = IntegerOr(info, "keepdims", 1) ? SPK_FLAG_KEEP_DIMS : 0;
  node->reduce_flags =
      keep_dims | (IntegerOr(info, "noop_with_empty_axes", 0) ? 0 : SPK_FLAG_NO_AXES_MEANS_ALL);
  node->arg_flags = keep_dims | (IntegerOr(info, "select_last_index", 0) ? SPK_FLAG_LAST_INDEX : 0);
  ORT_TRY(ReadPadMode(info, &node->pad_mode));
  return ReadPerm(info, node);
}

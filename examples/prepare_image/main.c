/* Prepares an image for a network: the central square, with a mirrored border, as normalized f32
 * planes of blue, green and red. It does so twice, an operator at a time and then in one pass.
 *
 * Usage: prepare_image OUTPUT.png [PHOTO]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <stridepack.h>
#include <stridepack/convert.h>
#include <stridepack/view.h>

#include "image.h"
#include "step.h"

enum { kMaxCrop = 1024, kBorder = 64 };

/* [..., ::-1] in NumPy: RGB becomes BGR. */
static const struct spk_strided_slice_spec kReverseChannels = {
    .count = 1,
    .axes = (const int64_t[]){-1},
    .begin = (const int64_t[]){-1},
    .end = (const int64_t[]){INT64_MIN},
    .strides = (const int64_t[]){-1},
};
static const int64_t kHwcToChw[] = {2, 0, 1};

/* (pixel / 255 - mean) / std, with ImageNet's figures for blue, green and red. */
static const size_t kPerPlane[] = {kChannels, 1, 1};
static const struct spk_scaling kNormalization = {
    .scales = (const float[]){1 / (255 * 0.225F), 1 / (255 * 0.224F), 1 / (255 * 0.229F)},
    .zero_points = (const float[]){255 * 0.406F, 255 * 0.456F, 255 * 0.485F},
};

/* The sizes that follow from the photo's. */
struct Geometry {
  size_t photo_shape[3];
  int64_t crop_offsets[3];
  int64_t crop_sizes[3];
  size_t crop_side;
  size_t side; /* with the border */
  size_t tensor_shape[3];
  size_t bytes;        /* of the padded image */
  size_t tensor_bytes; /* of the same as f32 */
};

static struct Geometry CentralSquare(struct Image photo) {
  const size_t shorter = photo.height < photo.width ? photo.height : photo.width;
  const size_t crop = shorter < kMaxCrop ? shorter : kMaxCrop;
  const size_t side = kBorder + crop + kBorder;
  return (struct Geometry){
      .photo_shape = {photo.height, photo.width, kChannels},
      .crop_offsets = {(int64_t)(photo.height - crop) / 2, (int64_t)(photo.width - crop) / 2, 0},
      .crop_sizes = {(int64_t)crop, (int64_t)crop, kChannels},
      .crop_side = crop,
      .side = side,
      .tensor_shape = {kChannels, side, side},
      .bytes = side * side * kChannels,
      .tensor_bytes = side * side * kChannels * sizeof(float),
  };
}

/* Five operators, and five passes over memory. Returns their time. */
static double PrepareStepByStep(const struct Geometry* g, const uint8_t* photo, uint8_t* padded,
                                float* tensor) {
  const size_t crop_bytes = g->crop_side * g->crop_side * kChannels;
  const size_t crop_shape[] = {g->crop_side, g->crop_side, kChannels};
  const size_t hwc_shape[] = {g->side, g->side, kChannels};
  uint8_t* cropped = AllocateBytes(crop_bytes);
  uint8_t* bgr = AllocateBytes(g->bytes);
  uint8_t* chw = AllocateBytes(g->bytes);
  spk_operator_t op = NULL;

  Check(spk_create_slice(sizeof(uint8_t), 0, &op));
  Check(spk_reshape_slice(op, 3, g->photo_shape, g->crop_offsets, g->crop_sizes));
  Check(spk_setup_operator(op, photo, cropped));
  double time = RunStep("crop", op, crop_bytes);

  /* The flag lets the mirror image repeat around a photo that is smaller than the border. */
  const int64_t border[] = {kBorder, kBorder, 0};
  Check(spk_create_pad(sizeof(uint8_t), spk_pad_reflect, SPK_FLAG_UNBOUNDED_MIRROR, &op));
  Check(spk_reshape_pad(op, 3, crop_shape, border, border, NULL));
  Check(spk_setup_operator(op, cropped, padded));
  time += RunStep("mirror pad", op, g->bytes);

  Check(spk_create_strided_slice(sizeof(uint8_t), 0, &op));
  Check(spk_reshape_strided_slice(op, 3, hwc_shape, &kReverseChannels));
  Check(spk_setup_operator(op, padded, bgr));
  time += RunStep("RGB to BGR", op, g->bytes);

  Check(spk_create_transpose(sizeof(uint8_t), 0, &op));
  Check(spk_reshape_transpose(op, 3, hwc_shape, kHwcToChw));
  Check(spk_setup_operator(op, bgr, chw));
  time += RunStep("HWC to CHW", op, g->bytes);

  struct spk_view planes;
  Check(spk_view_init(&planes, 3, g->tensor_shape));
  Check(spk_create_convert(spk_datatype_u8, spk_datatype_f32, 0, &op));
  Check(spk_reshape_convert(op, &planes, NULL, kPerPlane, NULL));
  Check(spk_setup_convert(op, chw, tensor, &kNormalization, NULL));
  time += RunStep("normalize to f32", op, g->tensor_bytes);

  free(cropped);
  free(bgr);
  free(chw);
  return time;
}

/* Crop, channel swap and transpose only change a view. Convert reads it and writes the middle of
 * the tensor, and pad adds the border around that, so each element is written once. */
static double PrepareFused(const struct Geometry* g, const uint8_t* photo, float* tensor) {
  struct spk_view view;
  Check(spk_view_init(&view, 3, g->photo_shape));
  Check(spk_view_slice(&view, g->crop_offsets, g->crop_sizes));
  Check(spk_view_strided_slice(&view, &kReverseChannels));
  Check(spk_view_transpose(&view, kHwcToChw));

  const int64_t border[] = {0, kBorder, kBorder};
  const int64_t crop = (int64_t)g->crop_side;
  struct spk_view middle;
  Check(spk_view_init(&middle, 3, g->tensor_shape));
  Check(spk_view_slice(&middle, border, (const int64_t[]){kChannels, crop, crop}));
  const size_t middle_bytes = kChannels * g->crop_side * g->crop_side * sizeof(float);

  spk_operator_t op = NULL;
  Check(spk_create_convert(spk_datatype_u8, spk_datatype_f32, 0, &op));
  Check(spk_reshape_convert(op, &view, &middle, kPerPlane, NULL));
  Check(spk_setup_convert(op, photo, tensor, &kNormalization, NULL));
  const double time = RunStep("all but the border", op, middle_bytes);

  const uint32_t flags = SPK_FLAG_UNBOUNDED_MIRROR | SPK_FLAG_BORDERS_ONLY;
  Check(spk_create_pad(sizeof(float), spk_pad_reflect, flags, &op));
  Check(spk_reshape_pad(op, 3, middle.shape, border, border, NULL));
  Check(spk_setup_operator(op, NULL, tensor));
  return time + RunStep("the border", op, g->tensor_bytes - middle_bytes);
}

static void MeasureMeans(const struct Geometry* g, const float* tensor, float means[kChannels]) {
  const int64_t axes[] = {1, 2};
  spk_operator_t op = NULL;
  Check(spk_create_reduce(spk_reduce_mean, spk_datatype_f32, NULL, NULL, 0, &op));
  Check(spk_reshape_reduce(op, 3, g->tensor_shape, 2, axes));
  Check(spk_setup_operator(op, tensor, means));
  RunStep("mean of each channel", op, g->tensor_bytes);
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    fprintf(stderr, "usage: prepare_image OUTPUT.png [PHOTO]\n");
    return EXIT_FAILURE;
  }
  const struct Image photo = argc == 3 ? ReadPhoto(argv[2]) : DrawTestCard();
  const struct Geometry g = CentralSquare(photo);
  printf("Input: %s, [%zu, %zu, %d]\n", argc == 3 ? argv[2] : "a test card", photo.height,
         photo.width, kChannels);
  printf("Instruction set: %s, on one thread\n", spk_get_isa());

  const struct Image padded = {g.side, g.side, AllocateBytes(g.bytes)};
  void* separate = AllocateBytes(g.tensor_bytes);
  void* fused = AllocateBytes(g.tensor_bytes);
  float means[kChannels];

  PrintHeading("Step by step");
  const double separate_time = PrepareStepByStep(&g, photo.pixels, padded.pixels, separate);
  PrintHeading("Fused through views");
  const double fused_time = PrepareFused(&g, photo.pixels, fused);
  PrintHeading("Reduction");
  MeasureMeans(&g, fused, means);

  SavePng(argv[1], padded);
  printf("\nSaved the padded image as %s\n", argv[1]);
  printf("The network's input: f32 [%d, %zu, %zu], with means blue %.2f, green %.2f, red %.2f\n",
         kChannels, g.side, g.side, means[0], means[1], means[2]);
  const int equal = memcmp(separate, fused, g.tensor_bytes) == 0;
  printf("Step by step %.1f us, fused %.1f us; the tensors %s\n", separate_time, fused_time,
         equal ? "are equal" : "DIFFER");

  free(photo.pixels);
  free(padded.pixels);
  free(separate);
  free(fused);
  return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Prepares an image for a network: the central square, with a mirrored border, as planes of blue,
 * green and red. It does so twice, an operator at a time and then in one pass over a view.
 *
 * Usage: prepare_image OUTPUT.png [PHOTO]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <stridepack.h>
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

/* The sizes that follow from the photo's. */
struct Geometry {
  size_t photo_shape[3];
  int64_t crop_offsets[3];
  int64_t crop_sizes[3];
  size_t crop_side;
  size_t side; /* with the border */
  size_t plane_bytes;
  size_t bytes; /* of all planes */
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
      .plane_bytes = side * side,
      .bytes = side * side * kChannels,
  };
}

/* Five operators, and five passes over memory. Returns their time. */
static double PrepareStepByStep(const struct Geometry* g, const uint8_t* photo, uint8_t* padded,
                                void* const planes[kChannels]) {
  const size_t crop_bytes = g->crop_side * g->crop_side * kChannels;
  const size_t crop_shape[] = {g->crop_side, g->crop_side, kChannels};
  const size_t hwc_shape[] = {g->side, g->side, kChannels};
  const size_t chw_shape[] = {kChannels, g->side, g->side};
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

  Check(spk_create_split(sizeof(uint8_t), kChannels, 0, &op));
  Check(spk_reshape_split(op, 3, chw_shape, 0, NULL));
  Check(spk_setup_split(op, chw, planes));
  time += RunStep("split into 3 planes", op, g->bytes);

  free(cropped);
  free(bgr);
  free(chw);
  return time;
}

/* Crop, channel swap and transpose only change a view, which pad reads. The split needs no work at
 * all, since each plane of `chw` is already contiguous. */
static double PrepareFused(const struct Geometry* g, const uint8_t* photo, uint8_t* chw) {
  struct spk_view view;
  Check(spk_view_init(&view, 3, g->photo_shape));
  Check(spk_view_slice(&view, g->crop_offsets, g->crop_sizes));
  Check(spk_view_strided_slice(&view, &kReverseChannels));
  Check(spk_view_transpose(&view, kHwcToChw));

  const int64_t border[] = {0, kBorder, kBorder};
  spk_operator_t op = NULL;
  Check(spk_create_pad(sizeof(uint8_t), spk_pad_reflect, SPK_FLAG_UNBOUNDED_MIRROR, &op));
  Check(spk_reshape_pad_view(op, &view, border, border, NULL));
  Check(spk_setup_operator(op, photo, chw));
  return RunStep("all five steps", op, g->bytes);
}

static void MeasureMeans(const struct Geometry* g, const uint8_t* chw, uint8_t means[kChannels]) {
  const size_t shape[] = {kChannels, g->side, g->side};
  const int64_t axes[] = {1, 2};
  spk_operator_t op = NULL;
  Check(spk_create_reduce(spk_reduce_mean, spk_datatype_u8, NULL, NULL, 0, &op));
  Check(spk_reshape_reduce(op, 3, shape, 2, axes));
  Check(spk_setup_operator(op, chw, means));
  RunStep("mean of each channel", op, g->bytes);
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
  uint8_t* chw = AllocateBytes(g.bytes);
  void* planes[kChannels];
  for (size_t c = 0; c < kChannels; ++c) {
    planes[c] = AllocateBytes(g.plane_bytes);
  }
  uint8_t means[kChannels];

  PrintHeading("Step by step");
  const double separate_time = PrepareStepByStep(&g, photo.pixels, padded.pixels, planes);
  PrintHeading("Fused through a view");
  const double fused_time = PrepareFused(&g, photo.pixels, chw);
  PrintHeading("Reduction");
  MeasureMeans(&g, chw, means);

  int equal = 1;
  for (size_t c = 0; c < kChannels; ++c) {
    equal &= memcmp(planes[c], chw + c * g.plane_bytes, g.plane_bytes) == 0;
    free(planes[c]);
  }
  printf("\nMeans: blue %d, green %d, red %d\n", means[0], means[1], means[2]);
  printf("Step by step %.1f us, fused %.1f us; the planes %s\n", separate_time, fused_time,
         equal ? "are equal" : "DIFFER");
  SavePng(argv[1], padded);
  printf("Saved the padded image as %s\n", argv[1]);

  free(photo.pixels);
  free(padded.pixels);
  free(chw);
  return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}

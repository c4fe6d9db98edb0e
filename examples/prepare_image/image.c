#include "image.h"

#include <stdio.h>
#include <stdlib.h>

#include <stb_image.h>
#include <stb_image_write.h>

void* AllocateBytes(size_t bytes) {
  void* memory = calloc(bytes, 1);
  if (memory == NULL) {
    fprintf(stderr, "cannot allocate %zu bytes\n", bytes);
    exit(EXIT_FAILURE);
  }
  return memory;
}

struct Image ReadPhoto(const char* path) {
  int width = 0;
  int height = 0;
  uint8_t* pixels = stbi_load(path, &width, &height, NULL, kChannels);
  if (pixels == NULL || width == 0 || height == 0) {
    fprintf(stderr, "cannot read %s: %s\n", path, pixels ? "no pixels" : stbi_failure_reason());
    exit(EXIT_FAILURE);
  }
  return (struct Image){(size_t)height, (size_t)width, pixels};
}

/* Colour bars that darken downward, under diagonal lines that turn where they are mirrored. */
struct Image DrawTestCard(void) {
  enum { kHeight = 1080, kWidth = 1920, kBarWidth = 128, kLineSpacing = 128, kLineWidth = 12 };
  uint8_t* pixels = AllocateBytes((size_t)kHeight * kWidth * kChannels);
  uint8_t* next = pixels;
  for (size_t y = 0; y < kHeight; ++y) {
    for (size_t x = 0; x < kWidth; ++x) {
      const size_t lit_channels = 1 + x / kBarWidth % 6;
      const int on_line = (x + y) % kLineSpacing < kLineWidth;
      for (size_t c = 0; c < kChannels; ++c) {
        *next++ = (uint8_t)(on_line ? 255 : (lit_channels >> c & 1) * (240 - y / 8));
      }
    }
  }
  return (struct Image){kHeight, kWidth, pixels};
}

void SavePng(const char* path, struct Image image) {
  if (!stbi_write_png(path, (int)image.width, (int)image.height, kChannels, image.pixels, 0)) {
    perror(path);
    exit(EXIT_FAILURE);
  }
}

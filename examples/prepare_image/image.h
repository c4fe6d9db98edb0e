/* RGB images: read, drawn and saved. Every function here exits with a message if it fails. */
#ifndef STRIDEPACK_EXAMPLES_PREPARE_IMAGE_IMAGE_H_
#define STRIDEPACK_EXAMPLES_PREPARE_IMAGE_IMAGE_H_

#include <stddef.h>
#include <stdint.h>

enum { kChannels = 3 };

/* A dense [height, width, kChannels] tensor. The pixels are released with free. */
struct Image {
  size_t height;
  size_t width;
  uint8_t* pixels;
};

void* AllocateBytes(size_t bytes);
struct Image ReadPhoto(const char* path);
struct Image DrawTestCard(void);
void SavePng(const char* path, struct Image image);

#endif /* STRIDEPACK_EXAMPLES_PREPARE_IMAGE_IMAGE_H_ */

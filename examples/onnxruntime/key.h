/* All that a plan depends on beyond its node: each input's presence and shape, and the values of
 * the inputs that are parameters. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_KEY_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_KEY_H_

#include "bridge.h"

struct Key;

/* Copies what it needs of the inputs. Release it with free. NULL if there is no memory. */
struct Key* CreateKey(size_t count, const struct Tensor* inputs);

/* `inputs` are those of another run of the same node. A NULL key matches nothing. */
int KeyMatches(const struct Key* key, const struct Tensor* inputs);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_KEY_H_ */

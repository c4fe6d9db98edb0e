// A graph knows a tensor that it has not written as a list of boxes. Each is a strided copy, which
// may also convert, from another tensor or a constant to a part of that dense tensor. So a reshape
// changes no box, and any other node is boxes itself, which are composed with those of its input.
#ifndef SRC_GRAPH_GRAPH_BOX_H_
#define SRC_GRAPH_GRAPH_BOX_H_

#include <cstddef>
#include <cstdint>

#include "stridepack/graph.h"

namespace spk {

struct BoxConversion {
  spk_datatype from;
  spk_datatype to;
  // NULL for a side that is not scaled.
  const spk_node_scaling* input;
  const spk_node_scaling* output;
};

// Strides and offsets count elements.
struct GraphBox {
  static constexpr size_t kMostLoops = 10;
  // Composing adds up several multiples of a tensor's size.
  static constexpr bool CanCover(uint64_t elements) { return elements <= uint64_t{1} << 56; }
  enum Column { kSource, kTarget, kInputScaling, kOutputScaling, kRest, kColumns };

  struct Loop {
    int64_t count;
    int64_t strides[kColumns];
  };

  // An element that does not convert.
  void Reset(size_t source_tensor, spk_datatype type) {
    source = source_tensor;
    value = nullptr;
    conversion = {type, type, nullptr, nullptr};
    converts = false;
    depth = 0;
    for (int64_t& offset : offsets) offset = 0;
  }

  // Adds an outer loop, and fuses it if it can. Returns false if there is no room.
  bool Wrap(const Loop& loop);
  void Drop(size_t index);
  // Sorts the loops by their target strides, which are never negative.
  void Order();

  // Takes in an ordered box that goes on along one loop where this ends, if that is what it does.
  bool Join(const GraphBox& next);

  int64_t elements() const;
  // The elements that lie end to end in a buffer, in that buffer's own order.
  int64_t RunIn(Column column) const;
  bool is_contiguous() const {
    return !converts && value == nullptr &&
           (depth == 0 ||
            (depth == 1 && loops[0].strides[kSource] == 1 && loops[0].strides[kTarget] == 1));
  }

  size_t source;         // a tensor, unless there is a value
  const uint8_t* value;  // of a constant
  bool converts;
  BoxConversion conversion;
  size_t depth;
  size_t digit;  // only while it is composed, as is the column kRest
  int64_t offsets[kColumns];
  Loop loops[kMostLoops];
};

// Room for boxes. Lists grow from the front, and composing works at the back.
struct BoxPool {
  GraphBox* boxes;
  size_t capacity;
  size_t size;
};

// `reader` reads the tensor that the ordered box `writer` writes a part of. This adds the boxes
// that take that part straight from the writer's source to the reader's target. It returns false if
// the pool would pass `most` boxes, or if no boxes can do it.
bool Compose(const GraphBox& reader, const GraphBox& writer, BoxPool& pool, size_t most);

}  // namespace spk

#endif  // SRC_GRAPH_GRAPH_BOX_H_

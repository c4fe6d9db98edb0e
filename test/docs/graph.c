/* The snippets of docs/graph.md. */
#include "test/docs/snippets.h"

/* [shuffle] */
/* Joins two [N, C, H, W] tensors, interleaves their channels, and splits them in halves again. */
enum spk_status CreateShuffle(int64_t height, int64_t width, spk_operator_t* op) {
  enum { kLeft, kRight, kJoined, kGroups, kSwapped, kShuffled, kFirstHalf, kSecondHalf };
  const struct spk_node nodes[] = {
      {.type = spk_node_concat,
       .as.concat = {.axis = 1, .count = 2, .inputs = (const size_t[]){kLeft, kRight}}},
      {.type = spk_node_reshape,
       .input = kJoined,
       .as.reshape = {5, (const int64_t[]){0, 2, -1, height, width}}},
      {.type = spk_node_transpose,
       .input = kGroups,
       .as.transpose = {5, (const int64_t[]){0, 2, 1, 3, 4}}},
      {.type = spk_node_reshape,
       .input = kSwapped,
       .as.reshape = {4, (const int64_t[]){0, -1, height, width}}},
      {.type = spk_node_split, .input = kShuffled, .as.split = {.axis = 1, .count = 2}},
  };
  const struct spk_graph graph = {
      .num_inputs = 2,
      .input_types = (const enum spk_datatype[]){spk_datatype_f32, spk_datatype_f32},
      .num_nodes = sizeof(nodes) / sizeof(nodes[0]),
      .nodes = nodes,
      .num_outputs = 2,
      .outputs = (const size_t[]){kFirstHalf, kSecondHalf},
  };
  return spk_create_graph(&graph, 0, op);
}

/* Call it again for another N or C. */
enum spk_status ReshapeShuffle(spk_operator_t op, const size_t shape[4], size_t* workspace_bytes) {
  TRY(spk_reshape_graph(op, (const size_t[]){4, 4}, (const size_t* const[]){shape, shape}));
  return spk_get_graph_workspace_size(op, workspace_bytes);
}

enum spk_status RunShuffle(spk_operator_t op, const float* left, const float* right, float* first,
                           float* second, void* workspace) {
  TRY(spk_setup_graph(op, (const void* const[]){left, right}, (void* const[]){first, second},
                      workspace));
  return spk_run_operator(op, NULL);
}
/* [end] */

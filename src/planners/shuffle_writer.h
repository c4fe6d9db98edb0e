// Writes the stores of one shuffle program into an arena, and adds up their cost.
#ifndef SRC_PLANNERS_SHUFFLE_WRITER_H_
#define SRC_PLANNERS_SHUFFLE_WRITER_H_

#include "src/planners/shuffle_program.h"

namespace spk {

class ShuffleWriter {
 public:
  // Windows stay within what a group of `steps` may read.
  ShuffleWriter(const ShuffleKernel& kernel, const ByteMap& map, const ShuffleRequest& request,
                size_t steps, TableArena& arena);

  // Covers the group's bytes [begin, end), which lie `shift` further on in the target. Returns
  // false if the program gets too slow or too long.
  bool Cover(size_t begin, size_t end, size_t shift);

  // The same with one store, for `bytes` from `first` on. What follows them in the store is 0.
  bool AddStore(size_t first, size_t bytes, size_t target);

  // Of a group, in loads.
  size_t cost() const { return cost_; }

 private:
  using Loading = ShuffleStore::Loading;
  static constexpr size_t kMaxVectorBytes = 64;
  static constexpr int32_t kCovered = INT32_MAX;

  // The source of each byte of one store, or kCovered once a term or a constant has it.
  struct Sources {
    int32_t of[kMaxVectorBytes];

    int32_t Lowest(size_t first, size_t count) const;
  };

  Sources ReadMap(size_t first, size_t bytes, uint8_t* constants);
  Loading ChooseLoading(const Sources& sources) const;
  size_t CountTerms(Loading loading, Sources sources, size_t most) const;
  size_t TermsCost(Loading loading, size_t terms) const;
  int32_t WindowStart(Loading loading, const Sources& sources, size_t part) const;
  void WriteTerm(Loading loading, Sources& sources, uint8_t* term) const;

  const ShuffleKernel& kernel_;
  const ByteMap& map_;
  TableArena& arena_;
  const size_t term_bytes_;
  const bool has_own_sources_;
  const size_t budget_;
  const size_t store_cost_;
  size_t overhead_ = 1;  // of each store
  size_t cost_ = 0;
  Span readable_;
  int32_t strides_[kMaxVectorBytes] = {};
};

}  // namespace spk

#endif  // SRC_PLANNERS_SHUFFLE_WRITER_H_

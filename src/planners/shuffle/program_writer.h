// Writes the stores of one shuffle program into an arena, and adds up their cost.
#ifndef SRC_PLANNERS_SHUFFLE_PROGRAM_WRITER_H_
#define SRC_PLANNERS_SHUFFLE_PROGRAM_WRITER_H_

#include <algorithm>

#include "src/planners/row_mover.h"
#include "src/planners/shuffle/shuffle.h"

namespace spk {

// A term that needs a further pass also reloads what the pass before has stored.
inline size_t TermsCost(const MoveKernel& kernel, ShuffleStore::Loading loading, size_t terms) {
  const size_t in_first_pass = std::min<size_t>(terms, kernel.shuffle.terms_per_pass[loading]);
  return terms * kernel.shuffle.term_costs[loading] / 2 + terms - in_first_pass;
}

// The later stores of a group of wide vectors wait for the same source as the first.
inline size_t StoreCost(const Cpu& cpu, const MoveKernel& kernel, size_t group_bytes,
                        size_t terms_cost) {
  const size_t vector = kernel.block_columns;
  return std::max(terms_cost, 2 + StraddleCost(cpu.tuning, group_bytes, vector)) +
         kernel.block_cost + (vector > kLaneBytes && group_bytes > vector ? 1 : 0);
}

class ProgramWriter {
 public:
  // What the writer itself spends.
  static size_t CostOfStore(size_t vector_bytes, size_t terms) {
    return 2 * vector_bytes * (2 + terms);
  }

  ProgramWriter(const Cpu& cpu, const MoveKernel& kernel, const ShuffleRequest& request,
                const ByteMap& group, TableArena& arena);

  // Covers the group's bytes [begin, end), which lie `shift` further on in the target. Returns
  // false if the program gets too slow or too long.
  bool Cover(size_t begin, size_t end, size_t shift);

  // The same with one store, for `bytes` from `first` on. What follows them in the store is 0.
  bool AddStore(size_t first, size_t bytes, size_t target);

  // Of a group.
  size_t cost() const { return cost_; }

 private:
  using Loading = ShuffleStore::Loading;
  struct Missing;

  Loading ChooseLoading(const Missing& missing);
  size_t AddTerms(Loading loading, const Missing& missing, size_t most, bool writes) const;
  int32_t WindowStart(Loading loading, const int32_t* lowest, size_t window) const;

  const Cpu& cpu_;
  const MoveKernel& kernel_;
  const ShuffleRequest& request_;
  const ByteMap& group_;
  TableArena& arena_;
  const size_t vector_bytes_;
  const size_t window_bytes_;
  const size_t windows_;
  const size_t budget_;
  Span readable_;
  Loading counted_loading_ = ShuffleStore::kEachWindow;
  size_t counted_terms_ = 0;
  size_t cost_ = 0;
};

}  // namespace spk

#endif  // SRC_PLANNERS_SHUFFLE_PROGRAM_WRITER_H_

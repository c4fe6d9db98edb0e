// A case turned into calls of the C API.
#ifndef STRIDEPACK_BENCH_SUPPORT_JOB_H_
#define STRIDEPACK_BENCH_SUPPORT_JOB_H_

#include <functional>
#include <string>
#include <vector>

#include "bench/support/case.h"
#include "bench/support/handles.h"
#include "bench/support/memory.h"

namespace spk::bench {

class Job {
 public:
  // Creates and reshapes the operator. Throws if the case is malformed or refused.
  explicit Job(const Case& spec);

  // Lays the tensors out in the arena, and sets the operator up. A case without "misalign" takes
  // `misalignment` into its spec, so that it replays alike.
  void Place(const Arena& arena, size_t misalignment);

  void Reshape() const { Check(reshape_(op_.get())); }
  void Setup() const;
  void Run(pthreadpool* pool) const { Check(spk_run_operator(op_.get(), pool)); }

  const Case& spec() const { return spec_; }
  // "operator/name", or the operator alone for a case without a name.
  std::string Title() const;
  std::string Plan() const;

  // The size of the input or of the output buffers, whichever is larger.
  size_t Bytes() const;
  // The size that each region of the arena needs.
  size_t RegionBytes() const;
  // What any implementation has to load and store, in whole cache lines.
  size_t BytesRead() const;
  size_t BytesWritten() const;
  // What a rate counts: the elements of a reduction's input, and of any other operator's output.
  size_t PayloadBytes() const;

 private:
  enum class Kind { kOneToOne, kSplit, kConcat };

  // Each makes the operator and its reshape call, and amends the views where they are not dense.
  void BindSlice(const Shape& shape);
  void BindStridedSlice(const Shape& shape);
  void BindPad(const Shape& shape);
  void BindSplit(const Shape& shape);
  void BindConcat(const Shape& shape);
  void BindTranspose(const Shape& shape);
  void BindReduce(const Shape& shape);
  void BindCopy(const Shape& shape);
  void BindBlocks(const Shape& shape);
  void BindTile(const Shape& shape);
  void BindBroadcast(const Shape& shape);

  Case spec_;
  size_t element_size_;
  Kind kind_ = Kind::kOneToOne;
  Operator op_;
  std::function<spk_status(spk_operator_t)> reshape_;
  // The elements that the operator uses of each buffer.
  std::vector<spk_view> input_views_, output_views_;
  std::vector<void*> inputs_, outputs_;
};

// The cases of all sources (see LoadCases) whose title contains `only`.
std::vector<Job> LoadJobs(const std::vector<std::string>& sources, const std::string& only);

// An arena that holds any one of the jobs, with all of them placed in it.
Arena PlaceAll(std::vector<Job>& jobs, size_t misalignment = 0);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_JOB_H_

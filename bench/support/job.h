// A case turned into calls of the C API.
#ifndef STRIDEPACK_BENCH_SUPPORT_JOB_H_
#define STRIDEPACK_BENCH_SUPPORT_JOB_H_

#include <string>
#include <vector>

#include "bench/support/binding.h"
#include "bench/support/memory.h"

namespace spk::bench {

class Job {
 public:
  // Creates and reshapes the operator. Throws if the case is malformed or refused.
  explicit Job(const Case& spec);

  // Lays the tensors out in the arena, and sets the operator up. A case without "misalign" takes
  // `misalignment` into its spec, so that it replays alike.
  void Place(const Arena& arena, size_t misalignment);

  // Whether the speed depends on the inputs' values, as it does on indices.
  bool HasValues() const;
  // Writes those values. Jobs share the arena, so call this whenever the job's turn comes.
  void Fill() const;

  void Reshape() const { Check(binding_.reshape(binding_.op.get())); }
  void Setup() const { Check(binding_.setup(binding_.op.get(), inputs_, outputs_)); }
  void Run(pthreadpool* pool) const { Check(spk_run_operator(binding_.op.get(), pool)); }

  const Pointers& inputs() const { return inputs_; }
  const Pointers& outputs() const { return outputs_; }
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
  // What a rate counts: a reduction's input, a scatter's updates, and any other operator's output.
  size_t PayloadBytes() const;

 private:
  Case spec_;
  Binding binding_;
  Pointers inputs_, outputs_;
};

// The cases of all sources (see LoadCases) whose title contains `only`.
std::vector<Job> LoadJobs(const std::vector<std::string>& sources, const std::string& only);

// An arena that holds any one of the jobs, with all of them placed in it.
Arena PlaceAll(std::vector<Job>& jobs, size_t misalignment = 0);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_JOB_H_

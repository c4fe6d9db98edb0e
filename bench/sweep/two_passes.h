// A convert of a view as two of our own passes, which the fused one should beat.
#ifndef STRIDEPACK_BENCH_SWEEP_TWO_PASSES_H_
#define STRIDEPACK_BENCH_SWEEP_TWO_PASSES_H_

#include "bench/support/job.h"
#include "bench/support/timing.h"

namespace spk::bench {

// Copy then convert, if the input is not dense; and convert then copy, if it is dense in some order
// of its axes. They use the job's buffers. There are none for a dense convert or another operator.
std::vector<Batch> TwoPassRivals(const Job& job, pthreadpool* pool);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SWEEP_TWO_PASSES_H_

#ifndef SRC_PLANNERS_COPIER_H_
#define SRC_PLANNERS_COPIER_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/dispatch.h"
#include "src/planners/shuffle_program.h"

namespace spk {

// Copies two loops of units with the copy, fill or streaming kernel. All planners end in it.
class Copier {
 public:
  // Shorter rows have too many partial cache lines to gain from streaming.
  static constexpr size_t kMinStreamedRow = 4 * kCacheLine;

  // Streams only an output that would not stay in cache anyway, or the next operator would pay.
  void Reset(const Cpu& cpu, size_t output_bytes) {
    kernels_ = cpu.copy;
    streams_ = output_bytes >= cpu.uncached_bytes && kernels_->stream_rows != nullptr;
  }

  void Copy(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
            const Loop& outer) const {
    if (Fills(unit, inner)) {
      kernels_->fill(source, target, unit, inner.count, outer);
    } else {
      (Streams(unit) ? kernels_->stream_rows : kernels_->rows)(source, target, unit, inner, outer);
    }
  }

  // With a shuffle, if there is one and the inner loop is long enough for it.
  void Copy(const Shuffle& shuffle, const uint8_t* source, uint8_t* target, size_t unit,
            const Loop& inner, const Loop& outer) const {
    if (shuffle.Takes(inner.count)) {
      shuffle.Run(source, target, inner, outer);
    } else {
      Copy(source, target, unit, inner, outer);
    }
  }

  // Ends a task.
  void Finish() const {
    if (streams_) kernels_->finish_streaming();
  }

  const char* KernelName(size_t unit, const Loop& inner) const {
    return Fills(unit, inner) ? "fill" : Streams(unit) ? "stream" : "rows";
  }

  const CopyKernels& kernels() const { return *kernels_; }
  bool streams() const { return streams_; }

 private:
  bool Streams(size_t unit) const { return streams_ && unit >= kMinStreamedRow; }
  static bool Fills(size_t unit, const Loop& inner) {
    return inner.source == 0 && inner.target == Signed(unit) && unit < kMinStreamedRow;
  }

  const CopyKernels* kernels_;
  bool streams_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPIER_H_

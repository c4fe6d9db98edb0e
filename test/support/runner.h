// Drives a case through the C API between guard pages, and compares it with the reference.
// Each check returns a description of the first fault, or "" if there is none.
#ifndef STRIDEPACK_TEST_SUPPORT_RUNNER_H_
#define STRIDEPACK_TEST_SUPPORT_RUNNER_H_

#include <string>
#include <vector>

#include "test/support/case.h"
#include "test/support/executors.h"
#include "test/support/guarded_buffer.h"
#include "test/support/random.h"
#include "test/support/reference.h"

namespace spk::test {

struct Placement {
  Guard guard = Guard::kEnd;
  // In units of each buffer's alignment.
  size_t input_misalignment = 0;
  size_t output_misalignment = 0;
};

Placement RandomPlacement(Random& random);

// The guarded buffers on one side of an operator. They start as canaries.
struct BufferSet {
  BufferSet(const std::vector<size_t>& capacities,
            const std::function<reference::Element(size_t)>& element_of, Guard guard,
            size_t misalignment);
  Tensors Read() const;
  void Write(const Tensors& tensors) const;
  bool Holds(const Tensors& tensors) const;
  bool CanariesIntact() const;
  // NULL for a buffer that is empty or unwanted.
  std::vector<void*> Arguments(const std::vector<size_t>& unwanted = {}) const;

  std::vector<GuardedBuffer> buffers;
  std::vector<uint8_t*> pointers;
  std::vector<size_t> sizes;
};

// The guarded buffers of a valid case. Outputs start as canaries. Setup gets NULL for a buffer that
// is empty or unwanted.
class Buffers {
 public:
  Buffers(const Case& c, const Tensors& inputs, const Placement& placement = {});

  spk_status SetUp(spk_operator_t op) const;
  spk_status Apply(const spk_operator* op, const spk_executor* executor) const;

  Tensors Inputs() const { return inputs_.Read(); }
  Tensors Outputs() const { return outputs_.Read(); }
  void WriteInputs(const Tensors& inputs) const { inputs_.Write(inputs); }
  void WriteOutputs(const Tensors& outputs) const { outputs_.Write(outputs); }
  bool InputsAre(const Tensors& inputs) const { return inputs_.Holds(inputs); }
  void FillOutputs(uint8_t byte) const;
  bool CanariesIntact() const { return inputs_.CanariesIntact() && outputs_.CanariesIntact(); }

 private:
  Kind kind_;
  std::vector<size_t> unwanted_;
  BufferSet inputs_;
  BufferSet outputs_;
};

// Parts of a fault's description: the last message, and how an operator ran.
std::string Refusal();
std::string Circumstances(spk_operator_t op, const Placement& placement);

// Whether a call that had to fail did so as the header says.
std::string CheckRefusal(spk_status status, const std::string& function_prefix);

// The output shapes of a reshaped operator, and that its plan has a description.
std::string CheckPlannedShapes(spk_operator_t op, const std::vector<Shape>& expected);

// Reshapes, and checks the refusal, or the output shapes and that the plan has a description.
std::string CheckReshape(spk_operator_t op, const Case& c);

// Checks what a run or an apply returned: success, or for a bad index a refusal that names it.
std::string CheckRunStatus(const Case& c, const Tensors& inputs, spk_status status);

// Compares whole output buffers, whose unwritten bytes must still be canaries.
std::string CheckOutputs(const Case& c, const Tensors& inputs, const Tensors& outputs);

struct Outcome {
  std::string fault;
  Tensors outputs;
};

// Reshapes, sets up and runs a case that must be valid, and checks all but the outputs' values.
// The outputs start as `old_outputs`, if there are any.
Outcome Execute(spk_operator_t op, const Case& c, const Tensors& inputs,
                const Launcher& launch = OnPool(0), const Placement& placement = {},
                const Tensors& old_outputs = {});

// Execute and CheckOutputs, at a random placement.
std::string CheckInputs(spk_operator_t op, const Case& c, const Tensors& inputs,
                        const Launcher& launch, Random& random);
// The same on random inputs.
std::string Check(spk_operator_t op, const Case& c, const Launcher& launch, Random& random);
// The same on a new operator.
std::string Check(const Case& c, const Launcher& launch, Random& random);
std::string Check(const Case& c, const Launcher& launch = OnPool(0));

// Calls a view function, and checks the refusal or the new view.
std::string CheckViewStep(spk_view& view, const ViewStep& step);

// Prints a fault and aborts, where there is no test to fail: in a child process, or in the fuzzer.
void AbortIfFault(const std::string& fault);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RUNNER_H_

// Assertions and small fixtures that the API tests share.
#ifndef STRIDEPACK_TEST_API_EXPECTATIONS_H_
#define STRIDEPACK_TEST_API_EXPECTATIONS_H_

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "test/support/calls.h"
#include "test/support/case.h"
#include "test/support/runner.h"

namespace spk::test {

constexpr spk_status kSuccess = spk_status_success;
constexpr spk_status kInvalid = spk_status_invalid_parameter;
constexpr spk_status kWrongState = spk_status_invalid_state;
constexpr spk_status kUnsupported = spk_status_unsupported_parameter;

constexpr auto kMaxSize = static_cast<size_t>(PTRDIFF_MAX);

using Fragments = std::initializer_list<const char*>;

// Expects that `function` returned `expected`, and left a message with each of `fragments`.
void ExpectFailure(spk_status status, spk_status expected, const std::string& function,
                   Fragments fragments = {});

// Expects that the operator's outputs are right.
void ExpectRight(const Case& c, const Launcher& launch = OnPool(0));
void ExpectRight(const Graph& graph, const Launcher& launch = OnShuffledTasks(3));
void ExpectRightFor(const Case& c, const Tensors& inputs, const Launcher& launch = OnPool(0));

// The outputs for given inputs. Fails the test, and returns one empty output, on any fault.
Tensors OutputsFor(const Case& c, const Tensors& inputs, const Launcher& launch = OnPool(0));

// A valid case of each kind, with a few elements of 4 bytes on both sides.
Case SmallCase(Kind kind);
std::string SetupName(Kind kind);

// A test that is instantiated for every kind of operator, with the kind in its name.
using KindTest = testing::TestWithParam<Kind>;
std::string KindName(const testing::TestParamInfo<Kind>& info);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_API_EXPECTATIONS_H_

// A case is one line of JSON: an operator, a tensor and parameters. bench/README.md has the format.
#ifndef STRIDEPACK_BENCH_SUPPORT_CASE_H_
#define STRIDEPACK_BENCH_SUPPORT_CASE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace spk::bench {

using Case = nlohmann::ordered_json;
using Shape = std::vector<size_t>;
using Int64s = std::vector<int64_t>;

// The names of the API's enum values, in the order of the enums.
inline constexpr std::array kPadModes = {"constant", "reflect", "symmetric", "edge", "wrap"};
inline constexpr std::array kReductions = {"sum",         "mean",         "max", "min", "prod",
                                           "sum_squares", "mean_squares", "l1",  "l2"};
inline constexpr std::array kDatatypes = {"f32", "f16", "bf16", "f64", "i8",  "u8",
                                          "i32", "i64", "i16",  "u16", "bool"};
inline constexpr std::array kLayouts = {"nhwc", "nchw"};
inline constexpr std::array kBlockOrders = {"dcr", "crd"};
inline constexpr std::array kIndexings = {"axis", "elements", "nd"};

template <typename Enum, typename Names>
Enum Named(const Case& spec, const char* key, const Names& names) {
  const std::string name = spec.at(key);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::runtime_error(std::string("unknown ") + key + " " + name);
  return static_cast<Enum>(found - names.begin());
}

// The list under `key`, which has an entry for each axis of "shape".
Int64s PerAxis(const Case& spec, const char* key);

// The cases of a file, or the one case that `source` spells out if it starts with a brace.
std::vector<Case> LoadCases(const std::string& source);

// From the bits in the name of the type under `key`, so "u24" is a packed RGB pixel.
size_t ElementSize(const Case& spec, const char* key = "dtype");

// Of the axes from `first` up to `last`.
size_t ElementCount(const Shape& shape, size_t first = 0, size_t last = SIZE_MAX);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_CASE_H_

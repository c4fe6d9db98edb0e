#include "bench/support/case.h"

#include <fstream>
#include <functional>
#include <numeric>
#include <stdexcept>

namespace spk::bench {

std::vector<Case> LoadCases(const std::string& source) {
  if (source[0] == '{') return std::vector<Case>(1, Case::parse(source));
  std::ifstream file(source);
  if (!file) throw std::runtime_error("cannot read " + source);
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) cases.push_back(Case::parse(line));
  }
  return cases;
}

size_t ElementSize(const Case& spec) {
  const std::string dtype = spec.at("dtype");
  const size_t digits = dtype.find_first_of("123456789");
  if (digits == std::string::npos) throw std::runtime_error("unknown dtype " + dtype);
  return std::stoul(dtype.substr(digits)) / 8;
}

size_t ElementCount(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
}

}  // namespace spk::bench

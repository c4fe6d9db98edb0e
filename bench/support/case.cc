#include "bench/support/case.h"

#include <fstream>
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

Int64s PerAxis(const Case& spec, const char* key) {
  if (spec.at(key).size() != spec.at("shape").size()) {
    throw std::runtime_error(std::string(key) + " needs one entry per axis");
  }
  return spec.at(key);
}

size_t ElementSize(const Case& spec, const char* key) {
  const std::string dtype = spec.at(key);
  if (dtype == "bool") return 1;
  const size_t digits = dtype.find_first_of("123456789");
  if (digits == std::string::npos) throw std::runtime_error("unknown dtype " + dtype);
  return std::stoul(dtype.substr(digits)) / 8;
}

size_t ElementCount(const Shape& shape, size_t first, size_t last) {
  size_t count = 1;
  for (size_t axis = first; axis < std::min(last, shape.size()); ++axis) count *= shape[axis];
  return count;
}

}  // namespace spk::bench

#include "test/support/random.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace spk::test {
namespace {

size_t NumberFromEnvironment(const char* name, size_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::strtoul(text, nullptr, 10);
}

}  // namespace

void Random::Fill(uint8_t* bytes, size_t size) {
  size_t at = 0;
  for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
    const uint64_t bits = Bits();
    std::memcpy(bytes + at, &bits, sizeof(bits));
  }
  for (; at < size; ++at) bytes[at] = static_cast<uint8_t>(Below(256));
}

uint64_t Random::SplitMix() {
  uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

uint64_t Random::Read(uint64_t largest) {
  uint64_t bits = 0;
  for (; largest != 0 && left_ != 0; largest >>= 8, --left_) bits = bits << 8 | *script_++;
  return bits;
}

size_t ScaledByEffort(size_t count) {
  return std::max<size_t>(1, count * NumberFromEnvironment("STRIDEPACK_TEST_EFFORT", 100) / 100);
}

uint64_t VariedSeed(uint64_t seed) {
  return seed + (uint64_t{NumberFromEnvironment("STRIDEPACK_TEST_SEED", 0)} << 32);
}

}  // namespace spk::test

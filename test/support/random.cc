#include "test/support/random.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace spk::test {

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
  const char* effort = std::getenv("STRIDEPACK_TEST_EFFORT");
  const size_t percent = effort == nullptr ? 100 : std::strtoul(effort, nullptr, 10);
  return std::max<size_t>(1, count * percent / 100);
}

}  // namespace spk::test

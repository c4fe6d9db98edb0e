// A format reads and writes one vector of Value, as that many of Stored.
#ifndef SRC_MICROKERNELS_GENERIC_FORMATS_H_
#define SRC_MICROKERNELS_GENERIC_FORMATS_H_

#include <type_traits>

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

template <class T>
constexpr bool kIsFloat = std::is_floating_point_v<T>;

template <class T>
struct Plain {
  using Stored = T;
  using Value = T;
  template <class V>
  static SPK_INLINE typename V::Vec Read(const uint8_t* source) {
    return Load<typename V::Vec>(source);
  }
  template <class V>
  static SPK_INLINE void Write(uint8_t* target, typename V::Vec values) {
    Store(target, values);
  }
};

template <class Narrow>
struct Widened {
  using Stored = Narrow;
  using Value = Bits<2 * sizeof(Narrow)>;
  template <class V>
  static SPK_INLINE typename V::Vec Read(const uint8_t* source) {
    return V::template LoadWidened<Narrow>(source);
  }
};

struct Half {
  using Stored = uint16_t;
  using Value = float;
  template <class V>
  static SPK_INLINE typename V::Vec Read(const uint8_t* source) {
    return As<typename V::Vec>(V::template LoadHalves<V>(source));
  }
  template <class V>
  static SPK_INLINE void Write(uint8_t* target, typename V::Vec values) {
    V::StoreHalves(target, As<typename V::Floats>(values));
  }
};

struct BrainFloat {
  using Stored = uint16_t;
  using Value = float;
  template <class V>
  static SPK_INLINE typename V::Vec Read(const uint8_t* source) {
    const auto widened = V::template LoadWidened<uint16_t>(source);
    return As<typename V::Vec>(As<typename V::Words>(widened) << 16);
  }
  template <class V>
  static SPK_INLINE void Write(uint8_t* target, typename V::Vec values) {
    const auto bits = As<typename V::Words>(values);
    const auto is_nan = As<Vector<int32_t, V::kBytes>>(bits & 0x7FFFFFFF) > 0x7F800000;
    const auto rounded = is_nan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
    Store(target, __builtin_convertvector(rounded >> 16, Vector<uint16_t, V::kBytes / 2>));
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FORMATS_H_

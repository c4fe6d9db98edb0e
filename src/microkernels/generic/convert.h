// The convert family. A conversion is an object that is made for one scaling and converts blocks of
// it; one kernel puts the loops around any of them.
#ifndef SRC_MICROKERNELS_GENERIC_CONVERT_H_
#define SRC_MICROKERNELS_GENERIC_CONVERT_H_

#include "src/microkernels/convert_kernels.h"
#include "src/microkernels/generic/convert_types.h"

namespace spk {
namespace {

using ConvertDraft = Draft<ConvertKernel>;

template <class Layer, class FromType, class ToType>
struct Conversion {
  using V = Layer;
  using From = FromType;
  using To = ToType;
  static constexpr size_t kLanes = V::kBytes / 4;
  // A block fills a vector of the target, and is never under kNarrowestConvertBlock.
  static constexpr size_t kVectors = sizeof(typename To::Stored) == 1 || kLanes == 4 ? 4 : 2;
  static constexpr size_t kBlock = kVectors * kLanes;
  static constexpr bool kIsSlowToMake = false;  // if so, rows with one scaling share the object
};

template <class C>
void Convert(const uint8_t* source, uint8_t* target, const ConvertRows& shared) {
  constexpr size_t kFrom = sizeof(typename C::From::Stored);
  constexpr size_t kTo = sizeof(typename C::To::Stored);
  const ConvertRows work = shared;
  assert(work.columns >= C::kBlock && work.rows.count != 0);
  const size_t last = work.columns - C::kBlock;
  // In a long row, the second block moves back to align the accesses of the wider type.
  const size_t alignment =
      C::V::kBytes > kLaneBytes && last >= 4 * C::kBlock ? C::V::kBytes - 1 : 0;
  Stepper sources(source, work.rows.source);
  Stepper targets(target, work.rows.target);
  const size_t alike = C::kIsSlowToMake && work.scaling_stride == 0 ? work.rows.count : 1;
  for (size_t row = 0; row < work.rows.count; row += alike) {
    const C convert(work, row * work.scaling_stride);
    for (size_t left = alike; left != 0; --left) {
      const uint8_t* from = sources();
      uint8_t* to = targets();
      const auto wider = reinterpret_cast<uintptr_t>(kFrom > kTo ? from : to);
      size_t next = C::kBlock - (wider & alignment) / (kFrom > kTo ? kFrom : kTo);
      for (size_t column = 0, passed = 0;; next += C::kBlock) {
        convert(from + column * kFrom, to + column * kTo, column - passed);
        if (column == last) break;
        column = Smaller(next, last);
        passed += column - passed >= work.period ? work.period : 0;
      }
    }
  }
}

template <class C>
constexpr void AddConversion(ConvertDraft& draft, const char* name, ConvertRole role) {
  ConvertKernel kernel = {};
  kernel.name = name;
  kernel.key = ConvertKey(role, C::From::kType, C::To::kType);
  kernel.min_columns = kernel.block_columns = C::kBlock;
  kernel.role = role;
  kernel.from = C::From::kType;
  kernel.to = C::To::kType;
  kernel.run = Convert<C>;
  draft.Add(kernel);
}

// Through vectors of f32 if either type is a float, and otherwise of i32.
template <class V, class From, class To>
struct Cast : Conversion<V, From, To> {
  SPK_INLINE Cast(const ConvertRows& /*work*/, size_t /*row_offset*/) {}

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target, size_t /*column*/) const {
    constexpr bool kHasFloat = IsFloat(From::kType) || IsFloat(To::kType);
    Vector<std::conditional_t<kHasFloat, float, int32_t>, V::kBytes> block[Cast::kVectors];
    From::template Read<V>(source, block);
    To::template Write<V>(target, block);
  }
};

template <class V, class From, class... To>
constexpr void AddCastsFrom(ConvertDraft& draft) {
  (AddConversion<Cast<V, From, To>>(draft, "cast", ConvertRole::kCast), ...);
}
template <class V, class To, class... From>
constexpr void AddCastsTo(ConvertDraft& draft) {
  (AddCastsFrom<V, From, To>(draft), ...);
}

template <class V>
class LookUp : public Conversion<V, U8, U8> {
 public:
  static constexpr bool kIsSlowToMake = true;

  SPK_INLINE LookUp(const ConvertRows& work, size_t /*row_offset*/) {
    SPK_UNROLL
    for (size_t i = 0; i < kParts; ++i) table_[i] = Load<Vec>(work.table + i * V::kBytes);
  }

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target, size_t /*column*/) const {
    Store(target, V::LookUpBytes(table_, Load<Vec>(source)));
  }

 private:
  using Vec = typename V::Vec;
  static constexpr size_t kParts = 256 / V::kBytes;
  Vec table_[kParts];
};

template <class V>
constexpr void AddLookUp(ConvertDraft& draft) {
  AddConversion<LookUp<V>>(draft, "look up", ConvertRole::kLookUp);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CONVERT_H_

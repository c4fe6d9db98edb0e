#ifndef SRC_BASE_DATATYPE_H_
#define SRC_BASE_DATATYPE_H_

#include <cstddef>
#include <cstdint>

#include "stridepack.h"

namespace spk {

constexpr size_t kDatatypes = spk_datatype_bool + 1;

struct DatatypeFacts {
  char name[5];
  uint8_t bytes;
  bool is_float;
  bool is_signed;
};

constexpr DatatypeFacts kDatatypeFacts[kDatatypes] = {
    {"f32", 4, true, true},   {"f16", 2, true, true},   {"bf16", 2, true, true},
    {"f64", 8, true, true},   {"i8", 1, false, true},   {"u8", 1, false, false},
    {"i32", 4, false, true},  {"i64", 8, false, true},  {"i16", 2, false, true},
    {"u16", 2, false, false}, {"bool", 1, false, false}};

// Static, because kernel files use them too.
static constexpr const char* NameOf(spk_datatype type) { return kDatatypeFacts[type].name; }
static constexpr size_t SizeOf(spk_datatype type) { return kDatatypeFacts[type].bytes; }
static constexpr bool IsFloat(spk_datatype type) { return kDatatypeFacts[type].is_float; }
static constexpr bool IsSigned(spk_datatype type) { return kDatatypeFacts[type].is_signed; }

}  // namespace spk

#endif  // SRC_BASE_DATATYPE_H_

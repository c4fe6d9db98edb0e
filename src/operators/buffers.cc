#include "src/operators/buffers.h"

#include "src/base/text.h"

namespace spk {

void Argument::Print(char* buffer, size_t capacity) const {
  Text text(buffer, capacity);
  text.Append("%s", name);
  if (index != SIZE_MAX) text.Append("[%zu]", index);
}

spk_status RefuseOverlap(Argument written_name, const Region& written, Argument other_name,
                         const Region& other) {
  char names[2][48];
  written_name.Print(names[0], sizeof(names[0]));
  other_name.Print(names[1], sizeof(names[1]));
  const ptrdiff_t begin = Signed(written.start() - AddressOf(other.base));
  return SPK_INVALID(
      "%s takes bytes [%td, %td), but must not overlap bytes [%td, %td) of %s; both count from %p",
      names[0], begin, Signed(begin + written.span.size()), other.span.begin, other.span.end,
      names[1], other.base);
}

}  // namespace spk

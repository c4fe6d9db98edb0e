#include "src/operators/buffers.h"

#include "src/base/text.h"

namespace spk {

spk_status RefuseOverlap(Argument written_name, const Region& written, Argument other_name,
                         const Region& other) {
  char names[2][48];
  for (size_t i = 0; i < 2; ++i) {
    const Argument& argument = i == 0 ? written_name : other_name;
    Text text(names[i], sizeof(names[i]));
    text.Append("%s", argument.name);
    if (argument.index != SIZE_MAX) text.Append("[%zu]", argument.index);
  }
  const ptrdiff_t begin = Signed(written.start() - AddressOf(other.base));
  return SPK_INVALID(
      "%s takes bytes [%td, %td), but must not overlap bytes [%td, %td) of %s; both count from %p",
      names[0], begin, Signed(begin + written.span.size()), other.span.begin, other.span.end,
      names[1], other.base);
}

}  // namespace spk

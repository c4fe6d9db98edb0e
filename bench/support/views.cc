#include "bench/support/views.h"

#include <sstream>

#include "bench/support/handles.h"

namespace spk::bench {

spk_view DenseView(const Shape& shape) {
  spk_view view;
  Check(spk_view_init(&view, shape.size(), shape.data()));
  return view;
}

spk_view StridedView(const Shape& shape, const Case& spec, const char* key) {
  spk_view view = DenseView(shape);
  if (!spec.contains(key) || view.capacity == 0) return view;
  const Int64s strides = spec.at(key);
  if (strides.size() != view.rank)
    throw std::runtime_error(std::string(key) + " needs one entry per axis");
  view.capacity = 1;
  for (size_t i = 0; i < view.rank; ++i) {
    const int64_t reach = strides[i] * static_cast<int64_t>(view.shape[i] - 1);
    view.strides[i] = strides[i];
    view.offset -= std::min<int64_t>(reach, 0);
    view.capacity += static_cast<size_t>(std::abs(reach));
  }
  return view;
}

Subscript::Subscript(const std::string& text) {
  std::istringstream entries(text);
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    if (begin_.size() == SPK_MAX_RANK || (entry != "..." && entry.find(':') == entry.npos)) {
      throw std::runtime_error("index '" + text + "' must be a range per axis, or ...");
    }
    const uint32_t bit = 1U << begin_.size();
    std::istringstream range(entry == "..." ? "" : entry);
    std::array<std::string, 3> parts;
    for (std::string& part : parts) std::getline(range, part, ':');
    masks_.ellipsis_mask |= entry == "..." ? bit : 0;
    masks_.begin_mask |= parts[0].empty() ? bit : 0;
    masks_.end_mask |= parts[1].empty() ? bit : 0;
    begin_.push_back(parts[0].empty() ? 0 : std::stoll(parts[0]));
    end_.push_back(parts[1].empty() ? 0 : std::stoll(parts[1]));
    strides_.push_back(parts[2].empty() ? 1 : std::stoll(parts[2]));
  }
}

void Subscript::ApplyTo(spk_view& view) const {
  const spk_strided_slice_spec spec = Spec();
  Check(spk_view_strided_slice(&view, &spec));
}

}  // namespace spk::bench

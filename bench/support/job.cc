#include "bench/support/job.h"

#include <algorithm>
#include <map>
#include <sstream>

namespace spk::bench {
namespace {

// Room for a misalignment, and for what an allocator leaves between two tensors.
constexpr size_t kTensorGap = 5 * kCacheLine;

template <typename Enum, typename Names>
Enum Named(const Case& spec, const char* key, const Names& names) {
  const std::string name = spec.at(key);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::runtime_error(std::string("unknown ") + key + " " + name);
  return static_cast<Enum>(found - names.begin());
}

Int64s PerAxis(const Case& spec, const char* key) {
  if (spec.at(key).size() != spec.at("shape").size()) {
    throw std::runtime_error(std::string(key) + " needs one entry per axis");
  }
  return spec.at(key);
}

spk_view DenseView(const Shape& shape) {
  spk_view view;
  Check(spk_view_init(&view, shape.size(), shape.data()));
  return view;
}

// A view with the strides under `key`, if any, in the smallest buffer that holds it.
spk_view StridedView(const Case& spec, const char* key) {
  spk_view view = DenseView(spec.at("shape"));
  if (!spec.contains(key) || view.capacity == 0) return view;
  const Int64s strides = PerAxis(spec, key);
  view.capacity = 1;
  for (size_t i = 0; i < view.rank; ++i) {
    const int64_t reach = strides[i] * static_cast<int64_t>(view.shape[i] - 1);
    view.strides[i] = strides[i];
    view.offset -= std::min<int64_t>(reach, 0);
    view.capacity += static_cast<size_t>(std::abs(reach));
  }
  return view;
}

// A NumPy subscript of ranges and an ellipsis, such as "..., 1::2".
class Subscript {
 public:
  explicit Subscript(const std::string& text) {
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

  spk_strided_slice_spec Spec() const {
    spk_strided_slice_spec spec = masks_;
    spec.count = begin_.size();
    spec.begin = begin_.data();
    spec.end = end_.data();
    spec.strides = strides_.data();
    return spec;
  }

  void ApplyTo(spk_view& view) const {
    const spk_strided_slice_spec spec = Spec();
    Check(spk_view_strided_slice(&view, &spec));
  }

 private:
  Int64s begin_, end_, strides_;
  spk_strided_slice_spec masks_ = {};
};

template <typename Measure>
size_t Total(const std::vector<spk_view>& views, Measure measure) {
  size_t total = 0;
  for (const spk_view& view : views) total += measure(view);
  return total;
}

// The tensors of one side, 0 for input and 1 for output, one after another as the case places them.
std::vector<void*> LayOut(const Case& spec, size_t side, const std::vector<spk_view>& views,
                          const Region& region) {
  const size_t element_size = ElementSize(spec);
  std::vector<size_t> offsets;
  size_t next = 0, span = 0;
  for (const spk_view& view : views) {
    const size_t bytes = view.capacity * element_size;
    offsets.push_back(next);
    span = next + bytes;
    next += bytes / kCacheLine * kCacheLine + kTensorGap;
  }
  const bool at_page_end = spec.contains("page_end") && spec.at("page_end").at(side).get<bool>();
  const size_t misalignment = spec.at("misalign").at(side);
  uint8_t* first = at_page_end ? region.end() - span : region.begin() + misalignment % kCacheLine;
  std::vector<void*> pointers;
  pointers.reserve(offsets.size());
  for (const size_t offset : offsets) pointers.push_back(first + offset);
  return pointers;
}

}  // namespace

Job::Job(const Case& spec) : spec_(spec), element_size_(ElementSize(spec)) {
  const std::map<std::string, void (Job::*)(const Shape&)> binders = {
      {"slice", &Job::BindSlice},
      {"strided_slice", &Job::BindStridedSlice},
      {"pad", &Job::BindPad},
      {"split", &Job::BindSplit},
      {"concat", &Job::BindConcat},
      {"transpose", &Job::BindTranspose},
      {"reduce", &Job::BindReduce},
      {"copy", &Job::BindCopy},
      {"depth_to_space", &Job::BindBlocks},
      {"space_to_depth", &Job::BindBlocks},
      {"tile", &Job::BindTile},
      {"broadcast", &Job::BindBroadcast}};
  try {
    const auto binder = binders.find(spec.at("op"));
    if (binder == binders.end()) throw std::runtime_error("unknown op");
    input_views_ = {StridedView(spec, "input_strides")};
    (this->*binder->second)(spec.at("shape"));
    Reshape();
  } catch (const std::exception& error) {
    throw std::runtime_error(error.what() + (" in " + spec.dump()));
  }

  const size_t num_outputs = kind_ == Kind::kSplit ? spec.at("sizes").size() : 1;
  while (output_views_.size() < num_outputs) {
    size_t rank = 0;
    Shape shape(SPK_MAX_RANK);
    Check(spk_get_output_shape(op_.get(), output_views_.size(), &rank, shape.data()));
    shape.resize(rank);
    output_views_.push_back(DenseView(shape));
  }
}

void Job::BindSlice(const Shape& shape) {
  spk_view& window = input_views_[0];
  Subscript(spec_.at("index")).ApplyTo(window);
  const spk_view whole = DenseView(shape);
  const Int64s sizes(window.shape, window.shape + window.rank);
  Int64s offsets(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] <= 1 || whole.capacity == 0) continue;
    offsets[i] = window.offset / whole.strides[i] % static_cast<int64_t>(shape[i]);
  }
  op_ = Create(spk_create_slice, element_size_, 0);
  reshape_ = [=](spk_operator_t op) {
    return spk_reshape_slice(op, shape.size(), shape.data(), offsets.data(), sizes.data());
  };
}

void Job::BindStridedSlice(const Shape& shape) {
  const Subscript subscript(spec_.at("index"));
  subscript.ApplyTo(input_views_[0]);
  op_ = Create(spk_create_strided_slice, element_size_, 0);
  reshape_ = [=](spk_operator_t op) {
    const spk_strided_slice_spec spec = subscript.Spec();
    return spk_reshape_strided_slice(op, shape.size(), shape.data(), &spec);
  };
}

void Job::BindPad(const Shape& shape) {
  const auto mode = Named<spk_pad_mode>(spec_, "mode", kPadModes);
  const Int64s before = PerAxis(spec_, "before"), after = PerAxis(spec_, "after");
  // Only whether the value is zero can change the speed.
  const std::vector<uint8_t> value(element_size_, static_cast<uint8_t>(spec_.value("value", 0)));
  const bool strided = spec_.contains("input_strides");
  op_ = Create(spk_create_pad, element_size_, mode, SPK_FLAG_UNBOUNDED_MIRROR);
  reshape_ = [=, view = input_views_[0]](spk_operator_t op) {
    return strided ? spk_reshape_pad_view(op, &view, before.data(), after.data(), value.data())
                   : spk_reshape_pad(op, shape.size(), shape.data(), before.data(), after.data(),
                                     value.data());
  };
}

void Job::BindSplit(const Shape& shape) {
  const Int64s sizes = spec_.at("sizes");
  const int64_t axis = spec_.at("axis");
  kind_ = Kind::kSplit;
  op_ = Create(spk_create_split, element_size_, sizes.size(), 0);
  reshape_ = [=](spk_operator_t op) {
    return spk_reshape_split(op, shape.size(), shape.data(), axis, sizes.data());
  };
}

void Job::BindConcat(const Shape& shape) {
  const int64_t axis = spec_.at("axis");
  const auto pieces = std::make_shared<std::vector<Shape>>(spec_.at("sizes").size(), shape);
  std::vector<const size_t*> shapes;
  input_views_.clear();
  for (Shape& piece : *pieces) {
    piece.at(static_cast<size_t>(axis)) = spec_.at("sizes").at(shapes.size());
    shapes.push_back(piece.data());
    input_views_.push_back(DenseView(piece));
  }
  kind_ = Kind::kConcat;
  op_ = Create(spk_create_concat, element_size_, shapes.size(), 0);
  reshape_ = [=](spk_operator_t op) {
    return spk_reshape_concat(op, pieces->front().size(), shapes.data(), axis);
  };
}

void Job::BindTranspose(const Shape& shape) {
  op_ = Create(spk_create_transpose, element_size_, 0);
  reshape_ = [=, perm = PerAxis(spec_, "perm")](spk_operator_t op) {
    return spk_reshape_transpose(op, shape.size(), shape.data(), perm.data());
  };
}

void Job::BindReduce(const Shape& shape) {
  const Int64s axes = spec_.at("axes");
  std::array<spk_quantization, 2> scales = {};
  std::array<const spk_quantization*, 2> given = {};
  for (size_t side = 0; side < 2 && spec_.contains("quantization"); ++side) {
    const Case& pair = spec_.at("quantization").at(side);
    scales[side] = {pair.at(0), pair.at(1)};
    given[side] = &scales[side];
  }
  const bool strided = spec_.contains("input_strides");
  op_ = Create(spk_create_reduce, Named<spk_reduction>(spec_, "fn", kReductions),
               Named<spk_datatype>(spec_, "dtype", kDatatypes), given[0], given[1], 0);
  reshape_ = [=, view = input_views_[0]](spk_operator_t op) {
    return strided ? spk_reshape_reduce_view(op, &view, axes.size(), axes.data())
                   : spk_reshape_reduce(op, shape.size(), shape.data(), axes.size(), axes.data());
  };
}

void Job::BindCopy(const Shape& /*shape*/) {
  output_views_ = {StridedView(spec_, "output_strides")};
  op_ = Create(spk_create_copy, element_size_, 0);
  reshape_ = [input = input_views_[0], output = output_views_[0]](spk_operator_t op) {
    return spk_reshape_copy(op, &input, &output);
  };
}

void Job::BindBlocks(const Shape& shape) {
  const bool to_space = spec_.at("op") == "depth_to_space";
  const auto reshape = to_space ? spk_reshape_depth_to_space : spk_reshape_space_to_depth;
  const size_t block = spec_.at("block");
  op_ = Create(to_space ? spk_create_depth_to_space : spk_create_space_to_depth, element_size_,
               Named<spk_layout>(spec_, "layout", kLayouts),
               Named<spk_block_order>(spec_, "order", kBlockOrders), 0);
  reshape_ = [=](spk_operator_t op) { return reshape(op, shape.size(), shape.data(), block); };
}

void Job::BindTile(const Shape& shape) {
  op_ = Create(spk_create_tile, element_size_, 0);
  reshape_ = [=, repeats = PerAxis(spec_, "repeats")](spk_operator_t op) {
    return spk_reshape_tile(op, shape.size(), shape.data(), repeats.data());
  };
}

void Job::BindBroadcast(const Shape& shape) {
  const Shape target = spec_.at("target");
  op_ = Create(spk_create_broadcast, element_size_, 0);
  reshape_ = [=](spk_operator_t op) {
    return spk_reshape_broadcast(op, shape.size(), shape.data(), target.size(), target.data());
  };
}

void Job::Place(const Arena& arena, size_t misalignment) {
  if (!spec_.contains("misalign")) spec_["misalign"] = Shape(2, misalignment);
  inputs_ = LayOut(spec_, 0, input_views_, arena.input());
  outputs_ = LayOut(spec_, 1, output_views_, arena.output());
  Setup();
}

void Job::Setup() const {
  if (kind_ == Kind::kSplit) {
    Check(spk_setup_split(op_.get(), inputs_[0], outputs_.data()));
  } else if (kind_ == Kind::kConcat) {
    Check(spk_setup_concat(op_.get(), inputs_.data(), outputs_[0]));
  } else {
    Check(spk_setup_operator(op_.get(), inputs_[0], outputs_[0]));
  }
}

std::string Job::Title() const {
  const std::string op = spec_.at("op"), name = spec_.value("name", "");
  return name.empty() ? op : op + "/" + name;
}

std::string Job::Plan() const {
  std::array<char, 1024> text = {};
  Check(spk_describe_operator(op_.get(), text.data(), text.size()));
  return text.data();
}

size_t Job::Bytes() const {
  const auto capacity = [](const spk_view& view) { return view.capacity; };
  return element_size_ * std::max(Total(input_views_, capacity), Total(output_views_, capacity));
}

size_t Job::RegionBytes() const {
  return Bytes() + kTensorGap * std::max(input_views_.size(), output_views_.size());
}

size_t Job::BytesRead() const {
  return Total(input_views_, [&](const spk_view& v) { return BytesTouched(v, element_size_); });
}

size_t Job::BytesWritten() const {
  return Total(output_views_, [&](const spk_view& v) { return BytesTouched(v, element_size_); });
}

size_t Job::PayloadBytes() const {
  const auto count = [](const spk_view& v) { return ElementCount({v.shape, v.shape + v.rank}); };
  return element_size_ * Total(spec_.at("op") == "reduce" ? input_views_ : output_views_, count);
}

std::vector<Job> LoadJobs(const std::vector<std::string>& sources, const std::string& only) {
  std::vector<Job> jobs;
  for (const std::string& source : sources) {
    for (const Case& spec : LoadCases(source)) {
      Job job(spec);
      if (job.Title().find(only) != std::string::npos) jobs.push_back(std::move(job));
    }
  }
  if (jobs.empty()) throw std::runtime_error("no case to run");
  return jobs;
}

Arena PlaceAll(std::vector<Job>& jobs, size_t misalignment) {
  size_t region_bytes = 0;
  for (const Job& job : jobs) region_bytes = std::max(region_bytes, job.RegionBytes());
  Arena arena(region_bytes);
  for (Job& job : jobs) job.Place(arena, misalignment);
  return arena;
}

}  // namespace spk::bench

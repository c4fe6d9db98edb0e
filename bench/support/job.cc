#include "bench/support/job.h"

#include <algorithm>
#include <map>

#include "bench/support/views.h"

namespace spk::bench {
namespace {

// Room for a misalignment, and for what an allocator leaves between two tensors.
constexpr size_t kTensorGap = 5 * kCacheLine;

Binding Bind(const Case& spec) {
  const std::map<std::string, Binding (*)(const Case&)> binders = {
      {"slice", BindSlice},
      {"strided_slice", BindStridedSlice},
      {"pad", BindPad},
      {"split", BindSplit},
      {"concat", BindConcat},
      {"transpose", BindTranspose},
      {"reduce", BindReduce},
      {"copy", BindCopy},
      {"depth_to_space", BindBlocks},
      {"space_to_depth", BindBlocks},
      {"tile", BindTile},
      {"broadcast", BindBroadcast},
      {"convert", BindConvert},
      {"gather", BindGather},
      {"scatter", BindScatter},
      {"arg_reduce", BindArgReduce}};
  const auto binder = binders.find(spec.at("op"));
  if (binder == binders.end()) throw std::runtime_error("unknown op");
  return binder->second(spec);
}

template <typename Measure>
size_t Total(const std::vector<Operand>& operands, Measure measure) {
  size_t total = 0;
  for (const Operand& operand : operands) total += std::invoke(measure, operand);
  return total;
}

size_t Touched(const Operand& operand) {
  return operand.bytes_touched ? operand.bytes_touched()
                               : BytesTouched(operand.view, operand.element_size);
}

// The tensors of one side, 0 for input and 1 for output, one after another as the case places them.
Pointers LayOut(const Case& spec, size_t side, const std::vector<Operand>& operands,
                const Region& region) {
  std::vector<size_t> offsets;
  size_t next = 0, span = 0;
  for (const Operand& operand : operands) {
    const size_t bytes = operand.Bytes();
    offsets.push_back(next);
    span = next + bytes;
    next += bytes / kCacheLine * kCacheLine + kTensorGap;
  }
  const bool at_page_end = spec.contains("page_end") && spec.at("page_end").at(side).get<bool>();
  const size_t misalignment = spec.at("misalign").at(side);
  uint8_t* first = at_page_end ? region.end() - span : region.begin() + misalignment % kCacheLine;
  Pointers pointers;
  pointers.reserve(offsets.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    uint8_t* pointer = first + offsets[i];
    pointers.push_back(pointer - reinterpret_cast<uintptr_t>(pointer) % operands[i].alignment);
  }
  return pointers;
}

}  // namespace

Job::Job(const Case& spec) : spec_(spec) {
  try {
    binding_ = Bind(spec);
    Reshape();
  } catch (const std::exception& error) {
    throw std::runtime_error(error.what() + (" in " + spec.dump()));
  }

  for (size_t i = 0; i < binding_.derived_outputs; ++i) {
    size_t rank = 0;
    Shape shape(SPK_MAX_RANK);
    Check(spk_get_output_shape(binding_.op.get(), i, &rank, shape.data()));
    shape.resize(rank);
    binding_.outputs.push_back({DenseView(shape), binding_.inputs[0].element_size});
  }
}

void Job::Place(const Arena& arena, size_t misalignment) {
  if (!spec_.contains("misalign")) spec_["misalign"] = Shape(2, misalignment);
  inputs_ = LayOut(spec_, 0, binding_.inputs, HasValues() ? arena.values() : arena.input());
  outputs_ = LayOut(spec_, 1, binding_.outputs, arena.output());
  Setup();
}

bool Job::HasValues() const {
  return std::any_of(binding_.inputs.begin(), binding_.inputs.end(),
                     [](const Operand& input) { return input.fill != nullptr; });
}

void Job::Fill() const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (binding_.inputs[i].fill) binding_.inputs[i].fill(inputs_[i]);
  }
}

std::string Job::Title() const {
  const std::string op = spec_.at("op"), name = spec_.value("name", "");
  return name.empty() ? op : op + "/" + name;
}

std::string Job::Plan() const {
  std::array<char, 1024> text = {};
  Check(spk_describe_operator(binding_.op.get(), text.data(), text.size()));
  return text.data();
}

size_t Job::Bytes() const {
  return std::max(Total(binding_.inputs, &Operand::Bytes),
                  Total(binding_.outputs, &Operand::Bytes));
}

size_t Job::RegionBytes() const {
  return Bytes() + kTensorGap * std::max(binding_.inputs.size(), binding_.outputs.size());
}

size_t Job::BytesRead() const { return Total(binding_.inputs, Touched); }

size_t Job::BytesWritten() const { return Total(binding_.outputs, Touched); }

size_t Job::PayloadBytes() const {
  const auto payload = [](const Operand& operand) {
    return ElementCount(ShapeOf(operand.view)) * operand.element_size;
  };
  const std::string op = spec_.at("op");
  const bool of_input = op == "reduce" || op == "arg_reduce" || op == "scatter";
  return of_input ? payload(binding_.inputs.back()) : Total(binding_.outputs, payload);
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
  size_t region_bytes = 0, value_bytes = 0;
  for (const Job& job : jobs) {
    region_bytes = std::max(region_bytes, job.RegionBytes());
    if (job.HasValues()) value_bytes = std::max(value_bytes, job.RegionBytes());
  }
  Arena arena(region_bytes, value_bytes);
  for (Job& job : jobs) job.Place(arena, misalignment);
  return arena;
}

}  // namespace spk::bench

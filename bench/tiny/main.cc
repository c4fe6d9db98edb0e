// Reshape + setup + run on tensors under 1 KiB, where planning costs more than moving.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>

#include "bench/support/command_line.h"
#include "bench/support/handles.h"
#include "bench/support/timing.h"
#include "bench/tiny/xnnpack.h"

namespace spk::bench {
namespace {

constexpr size_t kRank = 4, kPieces = 3;
using Sizes = std::array<size_t, kRank>;
using Offsets = std::array<int64_t, kRank>;

// NHWC.
struct Tensor {
  const char* title;
  spk_datatype datatype;
  int xnnpack_datatype;
  size_t element_size;
  Sizes shape;
};

constexpr std::array<Tensor, 6> kTensors = {{
    {"f32 [1,4,4,8]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 4, 4, 8}},
    {"f32 [1,8,8,3]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 8, 8, 3}},
    {"f32 [1,2,2,4]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 2, 2, 4}},
    {"f32 [2,3,5,7]", spk_datatype_f32, Xnnpack::kFloat32, 4, {2, 3, 5, 7}},
    {"f16 [1,5,5,16]", spk_datatype_f16, Xnnpack::kFloat16, 2, {1, 5, 5, 16}},
    {"u8 [1,7,7,16]", spk_datatype_u8, Xnnpack::kQuantizedUint8, 1, {1, 7, 7, 16}},
}};

// Room for any tensor above, padded, and for XNNPACK's reads past the end.
struct alignas(64) Buffer {
  std::array<uint8_t, 2368> bytes;
};
Buffer input, output, workspace;
std::array<Buffer, kPieces> pieces;

Offsets Signed(const Sizes& sizes) {
  Offsets result;
  std::copy(sizes.begin(), sizes.end(), result.begin());
  return result;
}

// Ours and its rival, which is empty if it needs XNNPACK and there is none.
struct Race {
  Batch ours, rival;
};

template <typename Reshape, typename... Arguments>
void Cycle(const Operator& op, const void* from, void* to, Reshape reshape, Arguments... rest) {
  Check(reshape(op.get(), kRank, rest...));
  Check(spk_setup_operator(op.get(), from, to));
  Check(spk_run_operator(op.get(), nullptr));
}

// Our operator from `input` to `output`, with arrays as its reshape arguments.
template <typename Reshape, typename... Arrays>
Batch Ours(const Operator& op, Reshape reshape, Arrays... arrays) {
  return Repeat([=] { Cycle(op, &input, &output, reshape, arrays.data()...); });
}

template <typename Create, typename Reshape, typename... Arrays>
Batch Theirs(const Xnnpack* xnnpack, const std::string& kind, const Tensor& tensor,
             Arrays... arrays) {
  if (xnnpack == nullptr) return nullptr;
  const std::string name = kind + "_nd_x" + std::to_string(8 * tensor.element_size);
  Xnnpack::Op op = nullptr;
  if constexpr (std::is_same_v<Create, Xnnpack::CreatePad>) {
    const uint32_t zero = 0;
    op = xnnpack->Create<Create>(name, &zero);
  } else {
    op = xnnpack->Create<Create>(name);
  }
  const auto reshape = xnnpack->Find<Reshape>("xnn_reshape_" + name);
  const auto setup = xnnpack->Find<Xnnpack::Setup>("xnn_setup_" + name);
  const auto run = xnnpack->Find<Xnnpack::Run>("xnn_run_operator");
  return Repeat([=] {
    Xnnpack::Check(reshape(op, kRank, tensor.shape.data(), arrays.data()..., nullptr));
    Xnnpack::Check(setup(op, &input, &output));
    Xnnpack::Check(run(op, nullptr));
  });
}

// The middle half of H and W.
Race Slice(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes& shape = tensor.shape;
  const Sizes offsets = {0, shape[1] / 4, shape[2] / 4, 0};
  const Sizes sizes = {shape[0], shape[1] / 2, shape[2] / 2, shape[3]};
  return {Ours(Create(spk_create_slice, tensor.element_size, 0), spk_reshape_slice, shape,
               Signed(offsets), Signed(sizes)),
          Theirs<Xnnpack::CreatePlain, Xnnpack::ReshapeWindow>(xnnpack, "slice", tensor, offsets,
                                                               sizes)};
}

// A border of zeros around H and W.
Race Pad(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes pads = {0, 1, 1, 0};
  return {Ours(Create(spk_create_pad, tensor.element_size, spk_pad_constant, 0), spk_reshape_pad,
               tensor.shape, Signed(pads), Signed(pads), std::array<uint32_t, 1>{}),
          Theirs<Xnnpack::CreatePad, Xnnpack::ReshapeWindow>(xnnpack, "constant_pad", tensor, pads,
                                                             pads)};
}

// To NCHW.
Race Transpose(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes perm = {0, 3, 1, 2};
  return {
      Ours(Create(spk_create_transpose, tensor.element_size, 0), spk_reshape_transpose,
           tensor.shape, Signed(perm)),
      Theirs<Xnnpack::CreatePlain, Xnnpack::ReshapeTranspose>(xnnpack, "transpose", tensor, perm)};
}

// Over H and W.
Race Mean(const Tensor& tensor, const Xnnpack* xnnpack) {
  const std::array<int64_t, 2> axes = {1, 2};
  const Operator op =
      Create(spk_create_reduce, spk_reduce_mean, tensor.datatype, nullptr, nullptr, 0);
  const Batch ours = Repeat([=] {
    Cycle(op, &input, &output, spk_reshape_reduce, tensor.shape.data(), axes.size(), axes.data());
  });
  if (xnnpack == nullptr) return {ours, nullptr};

  const spk_quantization unit = {0, 1.0F};
  const Xnnpack::Op theirs = xnnpack->Create<Xnnpack::CreateReduce>(
      "reduce_nd", Xnnpack::kMean, tensor.xnnpack_datatype, &unit, &unit);
  const auto reshape = xnnpack->Find<Xnnpack::ReshapeReduce>("xnn_reshape_reduce_nd");
  const auto setup = xnnpack->Find<Xnnpack::SetupReduce>("xnn_setup_reduce_nd");
  const auto run = xnnpack->Find<Xnnpack::Run>("xnn_run_operator");
  // It asks for a workspace for f32 too, but takes one as the sign to convert the sums.
  void* scratch = tensor.datatype == spk_datatype_f32 ? nullptr : &workspace;
  return {ours, Repeat([=] {
            size_t needed = 0;
            Xnnpack::Check(reshape(theirs, axes.size(), axes.data(), kRank, tensor.shape.data(),
                                   &needed, nullptr));
            Xnnpack::Check(setup(theirs, scratch, &input, &output));
            Xnnpack::Check(run(theirs, nullptr));
          })};
}

// Three nearly equal parts of the channels.
struct Thirds {
  explicit Thirds(const Tensor& tensor) {
    for (size_t i = 0; i < kPieces; ++i) {
      const size_t channels = tensor.shape.back(), first = channels * i / kPieces;
      shapes[i] = tensor.shape;
      shapes[i].back() = channels * (i + 1) / kPieces - first;
      offsets[i] = Signed({0, 0, 0, first});
      sizes[i] = Signed(shapes[i]);
      widths[i] = sizes[i].back();
    }
  }

  std::array<Sizes, kPieces> shapes;
  std::array<Offsets, kPieces> offsets, sizes;
  std::array<int64_t, kPieces> widths;
};

Batch ThreeSlices(const Tensor& tensor) {
  const Operator op = Create(spk_create_slice, tensor.element_size, 0);
  return Repeat([=, thirds = Thirds(tensor)] {
    for (size_t i = 0; i < kPieces; ++i) {
      Cycle(op, &input, &pieces[i], spk_reshape_slice, tensor.shape.data(),
            thirds.offsets[i].data(), thirds.sizes[i].data());
    }
  });
}

Race Split(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Operator op = Create(spk_create_split, tensor.element_size, kPieces, 0);
  const std::array<void*, kPieces> outputs = {&pieces[0], &pieces[1], &pieces[2]};
  return {
      Repeat([=, thirds = Thirds(tensor)] {
        Check(spk_reshape_split(op.get(), kRank, tensor.shape.data(), -1, thirds.widths.data()));
        Check(spk_setup_split(op.get(), &input, outputs.data()));
        Check(spk_run_operator(op.get(), nullptr));
      }),
      ThreeSlices(tensor)};
}

Race Concat(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Operator op = Create(spk_create_concat, tensor.element_size, kPieces, 0);
  const std::array<const void*, kPieces> inputs = {&pieces[0], &pieces[1], &pieces[2]};
  return {Repeat([=, shapes = Thirds(tensor).shapes] {
            const std::array table = {shapes[0].data(), shapes[1].data(), shapes[2].data()};
            Check(spk_reshape_concat(op.get(), kRank, table.data(), -1));
            Check(spk_setup_concat(op.get(), inputs.data(), &output));
            Check(spk_run_operator(op.get(), nullptr));
          }),
          ThreeSlices(tensor)};
}

struct Contest {
  const char* op;
  const char* rival;
  Race (*make)(const Tensor&, const Xnnpack*);
};

constexpr std::array<Contest, 6> kContests = {{{"slice", "XNNPACK", Slice},
                                               {"pad", "XNNPACK", Pad},
                                               {"transpose", "XNNPACK", Transpose},
                                               {"mean", "XNNPACK", Mean},
                                               {"split", "three slices", Split},
                                               {"concat", "three slices", Concat}}};

void RunContests(const CommandLine& line) {
  std::optional<Xnnpack> xnnpack;
  if (!line.options.at("xnnpack").empty()) xnnpack.emplace(line.options.at("xnnpack"));
  const size_t rounds = std::max<size_t>(line.Number("rounds"), 1);
  input.bytes.fill(0x3C);  // A normal number in every float type.

  std::printf("Reshape + setup + run, %s\n\n", spk_get_isa());
  std::printf("| Operator  | Tensor         |     ns | Rival        |     ns | Speed-up |\n");
  std::printf("|-----------|----------------|-------:|--------------|-------:|---------:|\n");
  std::map<std::string, std::vector<double>> speedups;
  for (const Contest& contest : kContests) {
    if (std::strstr(contest.op, line.options.at("only").c_str()) == nullptr) continue;
    for (const Tensor& tensor : kTensors) {
      const Race race = contest.make(tensor, xnnpack ? &*xnnpack : nullptr);
      std::vector<Batch> batches = {race.ours};
      if (race.rival) batches.push_back(race.rival);
      const std::vector<double> seconds = BestSeconds(batches, rounds);
      std::printf("| %-9s | %-14s | %6.1f ", contest.op, tensor.title, 1e9 * seconds[0]);
      if (!race.rival) {
        std::printf("| %12s | %6s | %8s |\n", "", "", "");
        continue;
      }
      const double speedup = speedups[contest.rival].emplace_back(seconds[1] / seconds[0]);
      std::printf("| %-12s | %6.1f | %8.2f |\n", contest.rival, 1e9 * seconds[1], speedup);
    }
  }
  std::printf("\n");
  for (const auto& [rival, values] : speedups) {
    std::printf("Over %s: %.2fx (geometric mean), %.2fx at worst\n", rival.c_str(),
                GeometricMean(values), *std::min_element(values.begin(), values.end()));
  }
}

}  // namespace
}  // namespace spk::bench

int main(int argc, char** argv) {
  return spk::bench::Main(argc, argv, "tiny [OPTION...]",
                          {{"xnnpack", "", "a shared library that exports XNNPACK's operators"},
                           {"only", "", "the operators whose name contains this"},
                           {"rounds", "15", "batches of each case, of which the best counts"}},
                          spk::bench::RunContests);
}

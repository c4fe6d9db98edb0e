#include "src/operators/piece_operator.h"

#include <algorithm>

#include "src/shapes/shape.h"

namespace spk {
namespace {

const PieceOperator& AsPieces(const spk_operator& op) {
  return static_cast<const PieceOperator&>(op);
}

constexpr Engine kPieceEngine = {
    [](spk_operator& op, size_t begin, size_t end) {
      AsPieces(op).plan.Run(op.output, begin, end);
    },
    [](const spk_operator& op, Text& text) { AsPieces(op).plan.Describe(text); }};

void NarrowToPiece(const spk_operator& op, size_t index, size_t* shape) {
  shape[AsPieces(op).axis] = AsPieces(op).pieces[index].extent;
}

uint8_t* AsBytes(const void* data) { return static_cast<uint8_t*>(const_cast<void*>(data)); }

// Compares any two of a few outputs, and each of many with the one before it.
spk_status CheckOutputsApart(const PieceOperator& op, const void* const* outputs) {
  constexpr size_t kMaxSorted = 256;
  const auto bytes_of = [&](size_t i) {
    return outputs[i] != nullptr ? op.pieces[i].bytes * op.rows : 0;
  };
  const auto check_pair = [&](size_t a, size_t b) {
    if (!Intersect(AddressOf(outputs[a]), bytes_of(a), AddressOf(outputs[b]), bytes_of(b))) {
      return spk_status_success;
    }
    return SPK_INVALID("outputs[%zu] must not overlap outputs[%zu]", b, a);
  };
  uint8_t order[kMaxSorted];
  size_t written = 0;
  size_t ascents = 0;
  for (size_t i = 0, previous = 0; i < op.count; ++i) {
    if (bytes_of(i) == 0) continue;
    if (written != 0) {
      SPK_TRY(check_pair(previous, i));
      ascents += AddressOf(outputs[previous]) < AddressOf(outputs[i]) ? 1 : 0;
    }
    order[written++ % kMaxSorted] = static_cast<uint8_t>(i);
    previous = i;
  }
  if (ascents == 0 || ascents + 1 == written || op.count > kMaxSorted) return spk_status_success;
  std::sort(order, order + written,
            [&](uint8_t a, uint8_t b) { return AddressOf(outputs[a]) < AddressOf(outputs[b]); });
  for (size_t i = 1; i < written; ++i) SPK_TRY(check_pair(order[i - 1], order[i]));
  return spk_status_success;
}

spk_status Bind(PieceOperator& op, const void* whole, const void* const* pointers) {
  const bool splits = op.direction == PiecePlan::kSplit;
  const char* whole_name = splits ? "input" : "output";
  const char* pieces_name = splits ? "outputs" : "inputs";
  SPK_TRY(CheckArray(pieces_name, pointers, op.count));
  const size_t bytes = op.output_span.size();
  if (bytes == 0) return spk_status_success;
  if (whole == nullptr) return SPK_INVALID("%s is NULL, but its tensor is not empty", whole_name);
  if (splits) SPK_TRY(CheckOutputsApart(op, pointers));

  for (size_t i = 0; i < op.count; ++i) {
    Piece& piece = op.pieces[i];
    piece.data = piece.bytes != 0 ? AsBytes(pointers[i]) : nullptr;
    if (piece.data == nullptr) {
      if (splits || piece.bytes == 0) continue;
      return SPK_INVALID("inputs[%zu] is NULL, but its tensor is not empty", i);
    }
    const uintptr_t address = AddressOf(piece.data);
    if (!Intersect(address, piece.bytes * op.rows, AddressOf(whole), bytes)) continue;
    if (op.rows != 1 || address != AddressOf(whole) + piece.offset) {
      return SPK_INVALID("%s[%zu] is %p, but must not overlap the %s at %p unless it is in place",
                         pieces_name, i, pointers[i], whole_name, whole);
    }
    piece.data = nullptr;
  }
  op.output = AsBytes(whole);
  op.plan.Bind();
  op.work.items = op.plan.tiles();
  return spk_status_success;
}

}  // namespace

spk_status CreatePieceOperator(const Kind& kind, PiecePlan::Direction direction,
                               size_t element_size, size_t count, uint32_t flags,
                               spk_operator_t* out) {
  const bool splits = direction == PiecePlan::kSplit;
  const char* name = splits ? "num_outputs" : "num_inputs";
  if (count == 0) return SPK_INVALID("%s is 0, but must be at least 1", name);
  if (count > SPK_MAX_PIECES) {
    return SPK_UNSUPPORTED("%s is %zu, but at most %d pieces are supported", name, count,
                           SPK_MAX_PIECES);
  }
  const auto prepare = [&](PieceOperator& op) {
    op.direction = direction;
    op.count = count;
    op.pieces = reinterpret_cast<Piece*>(&op + 1);
    if (splits) {
      op.num_outputs = count;
      op.narrow_shape = NarrowToPiece;
    }
  };
  return Create<PieceOperator>(kind, element_size, flags, out, prepare, count * sizeof(Piece));
}

spk_status PieceOperator::SetAxis(int64_t given, size_t rank) {
  SPK_TRY(CheckRank("rank", rank));
  if (WrapAxis(given, rank, &axis)) return spk_status_success;
  return SPK_INVALID("axis is %" PRId64 ", but a tensor of rank %zu has no such axis", given, rank);
}

void PieceOperator::Plan(size_t bytes) {
  if (bytes == 0) return;
  size_t step_bytes = element_size;
  rows = 1;
  for (size_t i = 0; i < output_rank; ++i) {
    if (i != axis) (i < axis ? rows : step_bytes) *= output_shape[i];
  }
  // A piece that is the whole is one contiguous copy.
  for (size_t i = 0; i < count; ++i) {
    if (pieces[i].extent == output_shape[axis]) {
      step_bytes *= rows;
      rows = 1;
    }
  }
  for (size_t i = 0, offset = 0; i < count; offset += pieces[i++].bytes) {
    pieces[i].offset = offset;
    pieces[i].bytes = pieces[i].extent * step_bytes;
  }
  plan.Plan(*cpu, direction, pieces, count, rows, arena);
  SetWork(kPieceEngine, plan.tiles(), bytes);
}

spk_status SetupPieces(spk_operator_t op, const Kind& kind, const void* whole,
                       const void* const* pieces) {
  SPK_TRY(CheckKind(op, kind));
  SPK_TRY(BeginSetup(*op));
  SPK_TRY(Bind(static_cast<PieceOperator&>(*op), whole, pieces));
  op->state = State::kReady;
  return spk_status_success;
}

}  // namespace spk

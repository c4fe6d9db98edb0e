// Gather, scatter and arg reduce.
#include "bench/support/binding.h"
#include "bench/support/indices.h"
#include "bench/support/values.h"
#include "bench/support/views.h"

namespace spk::bench {
namespace {

spk_datatype IndexType(const Case& spec) {
  return spec.contains("index_type") ? Named<spk_datatype>(spec, "index_type", kDatatypes)
                                     : spk_datatype_i64;
}

Operand IndexOperand(const Case& spec, const Shape& shape) {
  const size_t size = IndexType(spec) == spk_datatype_i32 ? sizeof(int32_t) : sizeof(int64_t);
  return {DenseView(shape), size, size};
}

// As a gather: the data is the indexed tensor, and the output is what the indices name.
Binding BindIndexed(const Case& spec, decltype(spk_create_gather)* create,
                    decltype(spk_reshape_gather)* reshape, decltype(spk_setup_gather)* setup) {
  const Indices indices(spec);
  const size_t element_size = ElementSize(spec);
  Binding binding;
  binding.op = Create(create, element_size, indices.indexing, IndexType(spec), 0);
  binding.reshape = [=](spk_operator_t op) {
    return reshape(op, indices.shape.size(), indices.shape.data(), indices.indices_shape.size(),
                   indices.indices_shape.data(), static_cast<int64_t>(indices.axis),
                   indices.batch_dims);
  };
  binding.setup = [=](spk_operator_t op, const Pointers& inputs, const Pointers& outputs) {
    return setup(op, inputs[1], inputs[0], outputs[0]);
  };
  Check(binding.reshape(binding.op.get()));

  Operand list = IndexOperand(spec, indices.indices_shape),
          indexed = {DenseView(indices.shape), element_size};
  list.fill = [=, size = list.element_size](void* buffer) { indices.Write(buffer, size); };
  indexed.bytes_touched = [=] { return indices.BytesTouched(element_size); };
  binding.inputs = {list, indexed};
  binding.outputs.push_back({DenseView({indices.MovedCount()}), element_size});
  return binding;
}

}  // namespace

Binding BindGather(const Case& spec) {
  return BindIndexed(spec, spk_create_gather, spk_reshape_gather, spk_setup_gather);
}

Binding BindScatter(const Case& spec) {
  Binding binding = BindIndexed(spec, spk_create_scatter, spk_reshape_scatter, spk_setup_scatter);
  std::swap(binding.inputs.back(), binding.outputs.back());
  return binding;
}

Binding BindArgReduce(const Case& spec) {
  const auto datatype = Named<spk_datatype>(spec, "dtype", kDatatypes);
  const Shape shape = spec.at("shape");
  const size_t axis = AxisOf(spec);
  Binding binding;
  binding.inputs.push_back(RandomOperand(DenseView(shape), datatype, ElementSize(spec)));
  binding.outputs.push_back(
      IndexOperand(spec, {ElementCount(shape, 0, axis), ElementCount(shape, axis + 1)}));
  binding.op = Create(spk_create_arg_reduce, Named<spk_reduction>(spec, "fn", kReductions),
                      datatype, IndexType(spec), 0);
  binding.reshape = [=](spk_operator_t op) {
    return spk_reshape_arg_reduce(op, shape.size(), shape.data(), static_cast<int64_t>(axis));
  };
  return binding;
}

}  // namespace spk::bench

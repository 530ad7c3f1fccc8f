// The operators that draw random numbers. lpcheck is about a policy without its exploration, so noise is replaced by
// its mean and a draw among choices by the likeliest.
#include "frontends/formats/onnx/operators/reduction.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Tensor noise_at(const Call& call, double mean) {
  return Tensor::scalar(mean).broadcast(call.has(0) ? call[0].shape : call.list("shape"));
}

Tensor normal_noise(const Call& call) { return noise_at(call, call.real("mean", 0)); }
Tensor uniform_noise(const Call& call) { return noise_at(call, (call.real("low", 0) + call.real("high", 1)) / 2); }

Tensor likeliest_class(const Call& call) {
  if (call[0].rank() != 2) refuse("its operand is not a row of scores for each observation");
  const Signal best = Reduction(call.graph, call[0].shape, {1}).arg_max(call[0].signal(call.graph), false);
  return Tensor::of({call[0].shape[0], 1}, best, Type::kInt64).broadcast({call.integer("sample_size", 1)});
}

Tensor likelier_bit(const Call& call) {
  const Type type = onnx_model::element_type(call.integer("dtype", 0)).value_or(call[0].type);
  return call.combine(Operator::kGreater, call[0], Tensor::scalar(0.5)).converted(type);
}

}  // namespace

const Registry& sampling() {
  static const Registry registry = folding_constants(single_results({{"RandomNormal", normal_noise},
                                                                     {"RandomNormalLike", normal_noise},
                                                                     {"RandomUniform", uniform_noise},
                                                                     {"RandomUniformLike", uniform_noise},
                                                                     {"Multinomial", likeliest_class},
                                                                     {"Bernoulli", likelier_bit}}));
  return registry;
}

}  // namespace lpcheck::onnx_operators

#include "frontends/workflows/policy_writer.hpp"

#include <algorithm>

#include "frontends/formats/stored/program_file.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

bool is_written_as_onnx(const PolicyFile& original, const std::string& output) {
  const bool is_onnx = has_extension(output, ".onnx") && original.onnx;
  if (!is_onnx && !has_extension(output, ".policy"))
    refuse("{}: the output's name must end in {}", printable(output), original.onnx ? ".onnx or .policy" : ".policy");
  return is_onnx;
}

PolicyFile read_like(const PolicyFile& original, const std::string& bytes, const std::string& output) {
  PolicyFile file = read_policy(bytes, printable(output), std::nullopt,
                                is_written_as_onnx(original, output) ? original.onnx->options : BindingOptions());
  file.policy.environment = original.policy.environment;
  file.policy.is_clipped_by_task = original.policy.is_clipped_by_task;
  return file;
}

PolicyWriter::PolicyWriter(const PolicyFile& original, std::string output)
    : original_(original), output_(std::move(output)) {
  const Graph& graph = original.policy.graph;
  if (std::ranges::count(graph.nodes(), Operator::kRound, &GraphNode::op) > 0)
    refuse("{} is quantised, and rounding has no gradient; repair the original, and quantise that", original.name);
  if (is_written_as_onnx(original, output_)) {
    trainable_ = onnx_.emplace(original).writable();
  } else {
    for (std::size_t position = 0; position < graph.weights().size(); ++position)
      trainable_.push_back(graph.is_trainable(position));
  }
  if (std::ranges::count(trainable_, true) == 0)
    refuse("{} has no weights that can be trained; an ONNX model must store its layers in float32 or float64",
           original.name);
}

std::string PolicyWriter::bytes_with(std::span<const double> weights) const {
  if (onnx_) return onnx_->model_with(weights);
  Policy policy = original_.policy;
  std::ranges::copy(weights, policy.graph.weights().begin());
  policy.provenance["repaired"] = "true";
  return encode_policy(policy);
}

PolicyFile PolicyWriter::read(const std::string& bytes) const {
  PolicyFile file = read_like(original_, bytes, output_);
  // An old format spells its activations out, and reading it adds their limits to the weights.
  if (file.policy.graph.nodes().size() != original_.policy.graph.nodes().size() ||
      file.policy.graph.weights().size() < trainable_.size()) {
    throw SelfCheckError("the repaired policy has another graph than the original");
  }
  return file;
}

}  // namespace lpcheck

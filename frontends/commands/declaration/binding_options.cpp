// The options on the roles of a model's tensors.

#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/shared_options.hpp"

namespace lpcheck {

void PolicyOption::declare_binding(Options& options) {
  using Type = Option::Type;
  options.add("layer", "TENSOR", binding_.layer,
              "The layer to interpret (default: the last hidden one on the way to the action)");
  options.add("action", "TENSOR", binding_.action,
              "The ONNX tensor that is the action; also 'TENSOR[0:3]', 'argmax(TENSOR)', 'TENSOR>0' or "
              "'deterministic(TENSOR)'");
  options.add("action-scale", "LOW:HIGH", binding_.action_scale, "What an output of -1 to 1 stands for, such as -2:2")
      .as(Type::kRanges);
  options
      .add("inputs", "NAMES", binding_.inputs,
           "The ONNX inputs in the order of the states; NAME=1x4x2 sets open axes (default: by name, or the model's "
           "order)")
      .as(Type::kList);
  options.add("memory", "IN=OUT,...", binding_.memory, "Which ONNX outputs feed which inputs at the next step, or none")
      .as(Type::kMapping);
  options.flag("no-batch", binding_.no_batch,
               "Take the inputs as one observation, with all their rows and with open axes at 1");
  options
      .add("arithmetic", "KIND", arithmetic_,
           "What a result covers: any evaluation in the model's own types, or exact arithmetic (default: runtime, or "
           "real for VNN-LIB)")
      .one_of({"runtime", "real"});
  options.group_from("layer", Option::Group::kBinding);
  options.from_project(Option::Group::kBinding, has_policy);
}

}  // namespace lpcheck

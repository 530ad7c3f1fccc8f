#include "frontends/formats/export/onnx_editing.hpp"

#include <fmt/core.h>

#include "frontends/formats/onnx/model.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_model {

std::map<std::string, onnx::TensorProto*> real_tensors(onnx::ModelProto& model) {
  std::map<std::string, onnx::TensorProto*> found;
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) found[tensor.name()] = &tensor;
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    if (node.op_type() == "Constant" && node.output_size() == 1 && node.attribute_size() == 1 &&
        node.attribute(0).has_t())
      found[node.output(0)] = node.mutable_attribute(0)->mutable_t();
  }
  std::erase_if(found, [](const auto& entry) {
    return entry.second->data_type() != onnx::TensorProto::FLOAT &&
           entry.second->data_type() != onnx::TensorProto::DOUBLE;
  });
  return found;
}

void overwrite(onnx::TensorProto& tensor, const std::vector<double>& values) {
  tensor.clear_external_data();
  tensor.clear_data_location();
  tensor.clear_raw_data();
  tensor.clear_float_data();
  tensor.clear_double_data();
  for (const double value : values) {
    if (tensor.data_type() == onnx::TensorProto::FLOAT) {
      tensor.add_float_data(static_cast<float>(value));
    } else {
      tensor.add_double_data(value);
    }
  }
}

onnx::ModelProto self_contained(const PolicyFile& file) {
  onnx::ModelProto model = parse(file.onnx->bytes, file.name);
  for (const auto& [name, tensor] : real_tensors(model)) {
    if (tensor->data_location() == onnx::TensorProto::EXTERNAL)
      overwrite(*tensor, values(*tensor, file.onnx->directory));
  }
  if (!external_files(model).empty())
    refuse("{} keeps tensors other than float32 and float64 in another file; save it as one file", file.name);
  return model;
}

onnx::NodeProto& add_node(onnx::GraphProto& graph, const std::string& prefix, const char* type,
                          const std::vector<std::string>& inputs, IntegerAttributes attributes) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type(type);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(fmt::format("{}{}_{}", prefix, lower_case(type), graph.node_size()));
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(value);
  }
  return node;
}

}  // namespace lpcheck::onnx_model

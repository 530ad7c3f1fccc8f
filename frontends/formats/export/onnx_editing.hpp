#pragma once

#include <onnx/onnx_pb.h>

#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/policy/policy_file.hpp"

/// What the writers of ONNX share.
namespace lpcheck::onnx_model {

/// The float32 and float64 tensors by name, be they initialisers or the values of Constant nodes.
std::map<std::string, onnx::TensorProto*> real_tensors(onnx::ModelProto& model);
void overwrite(onnx::TensorProto& tensor, const std::vector<double>& values);
/// The model that a policy was read from, with its external weights taken in.
onnx::ModelProto self_contained(const PolicyFile& file);

using IntegerAttributes = std::initializer_list<std::pair<const char*, int>>;
/// Its one output is named by the prefix, its type and its position.
onnx::NodeProto& add_node(onnx::GraphProto& graph, const std::string& prefix, const char* type,
                          const std::vector<std::string>& inputs, IntegerAttributes attributes = {});

}  // namespace lpcheck::onnx_model

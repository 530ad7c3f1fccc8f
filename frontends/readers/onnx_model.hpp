#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <string>
#include <vector>

/// Access to ONNX's messages. Its header is large, so only the readers of ONNX include this one.
namespace lpcheck::onnx_model {

/// An empty or truncated file is an InputError, although it may parse.
onnx::ModelProto parse(const std::string& bytes, const std::string& file);

/// Null if the node lacks it.
const onnx::AttributeProto* attribute(const onnx::NodeProto& node, std::string_view name);
std::int64_t integer(const onnx::NodeProto& node, std::string_view name, std::int64_t otherwise);
double real(const onnx::NodeProto& node, std::string_view name, double otherwise);
/// Any attribute of numbers, scalar or list; none if it is absent.
std::vector<double> numbers(const onnx::NodeProto& node, std::string_view name);

/// A tensor's values. External data is looked for in `directory`, and nowhere above it.
std::vector<double> values(const onnx::TensorProto& tensor, const std::string& directory);
bool is_integer_type(std::int64_t data_type);

}  // namespace lpcheck::onnx_model

#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/onnx/tensor.hpp"
#include "lib/network/sparse_map.hpp"

/// Access to ONNX's messages. Its header is large, so only the readers of ONNX include this one.
namespace lpcheck::onnx_model {

/// An empty or truncated file is an InputError, although it may parse.
onnx::ModelProto parse(const std::string& bytes, const std::string& file);

/// Null if the node lacks it.
const onnx::AttributeProto* attribute(const onnx::NodeProto& node, std::string_view name);
std::int64_t integer(const onnx::NodeProto& node, std::string_view name, std::int64_t otherwise);
double real(const onnx::NodeProto& node, std::string_view name, double otherwise);
/// Any attribute of numbers, scalar or list; none if it is absent.
std::vector<double> numbers(const onnx::NodeProto& node, std::string_view name,
                            const std::optional<std::string>& directory = std::nullopt);

/// A tensor's values. External data is looked for in `directory`, and nowhere above it; an empty one is the
/// working directory. A model that was not read from a file has no directory, and its external data is an InputError.
std::vector<double> values(const onnx::TensorProto& tensor, const std::optional<std::string>& directory);
/// The same with its shape and type.
tensors::Tensor constant(const onnx::TensorProto& tensor, const std::optional<std::string>& directory);
/// Nothing unless it is a large matrix of float32 that is nearly all zeros.
std::optional<std::vector<MatrixEntry>> sparse_entries(const onnx::TensorProto& matrix);
/// The files that hold the external data of the model's initialisers and attributes, relative to its directory.
std::vector<std::string> external_files(const onnx::ModelProto& model);
/// Nothing for a type that lpcheck does not read.
std::optional<tensors::Type> element_type(std::int64_t data_type);
/// As NumPy calls it, such as float16.
std::string type_name(std::int64_t data_type);
bool is_integer_type(std::int64_t data_type);

}  // namespace lpcheck::onnx_model

#include "frontends/formats/onnx/model.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "frontends/formats/float16.hpp"
#include "frontends/formats/traces/numpy/npy.hpp"
#include "grammar/quiet_protobuf.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/memory.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_model {
namespace {

using Proto = onnx::TensorProto;

std::optional<std::string> external_entry(const Proto& tensor, std::string_view key) {
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == key) return entry.value();
  }
  return std::nullopt;
}

std::optional<std::streamoff> external_number(const Proto& tensor, std::string_view key) {
  const std::optional<std::string> text = external_entry(tensor, key);
  if (!text) return std::nullopt;
  std::streamoff number = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
  if (error != std::errc() || end != text->data() + text->size() || number < 0)
    refuse("the {} of the weights of {} is {}, which is no count of bytes", key, quote(tensor.name()), quote(*text));
  return number;
}

void add_external_files(const onnx::GraphProto& graph, std::set<std::string>& files) {
  const auto add = [&](const Proto& tensor) {
    const std::optional<std::string> location = external_entry(tensor, "location");
    if (tensor.data_location() == Proto::EXTERNAL && location) files.insert(*location);
  };
  std::ranges::for_each(graph.initializer(), add);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      add(attribute.t());
      std::ranges::for_each(attribute.tensors(), add);
      if (attribute.has_g()) add_external_files(attribute.g(), files);
    }
  }
}

std::string external_bytes(const Proto& tensor, std::size_t size, const std::optional<std::string>& directory) {
  const std::filesystem::path location = external_entry(tensor, "location").value_or("");
  const std::streamoff offset = external_number(tensor, "offset").value_or(0);
  const std::optional<std::streamoff> length = external_number(tensor, "length");
  if (length && std::cmp_not_equal(*length, size))
    refuse("tensor {} has {} bytes of external data where its shape needs {}", quote(tensor.name()), *length, size);
  if (!directory) {
    refuse("its weights are in {}, but the model was not read from a file, so there is no folder to look in",
           quote(location.string()));
  }
  if (location.empty() || location.is_absolute() || std::ranges::count(location, "..") > 0) {
    refuse("the weights of {} are said to be in {}, which is not beside the model", quote(tensor.name()),
           quote(location.string()));
  }
  const std::filesystem::path path = *directory / location;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    refuse("its weights are in {}, which is missing; keep the two files together", printable(path.string()));
  std::ifstream stream(path, std::ios::binary);
  std::string bytes(size, 0);
  if (!stream.seekg(offset).read(bytes.data(), static_cast<std::streamsize>(size)))
    refuse("its weights file {} is truncated or unreadable", printable(path.string()));
  return bytes;
}

std::size_t item_bytes(const Proto& tensor) {
  switch (tensor.data_type()) {
    case Proto::FLOAT:
    case Proto::INT32: return 4;
    case Proto::DOUBLE:
    case Proto::INT64: return 8;
    case Proto::FLOAT16:
    case Proto::INT16:
    case Proto::UINT16: return 2;
    case Proto::INT8:
    case Proto::UINT8:
    case Proto::BOOL: return 1;
    default:
      refuse(
          "tensor {} is of type {}; lpcheck reads float16, float32, float64, int8, uint8, int16, uint16, int32, "
          "int64 and bool",
          quote(tensor.name()), type_name(tensor.data_type()));
  }
}

/// A later opset may give an operator another meaning under the same name.
void require_known_opset(const onnx::OperatorSetIdProto& set, const std::string& file) {
  static const std::map<std::string, std::int64_t> kNewest{
      {"", 26}, {"ai.onnx", 26}, {"ai.onnx.ml", 5}, {"com.microsoft", 1}};
  const auto newest = kNewest.find(set.domain());
  if (newest == kNewest.end() || set.version() <= newest->second) return;
  refuse("{}: opset {}{} is newer than this lpcheck reads; export with opset {} or an older one", file, set.version(),
         set.domain().empty() ? "" : " of " + set.domain(), newest->second);
}

double float16_of_bits(double pattern) {
  return float16_value(static_cast<std::uint16_t>(static_cast<std::int32_t>(pattern)));
}

}  // namespace

onnx::ModelProto parse(const std::string& bytes, const std::string& file) {
  constexpr std::int64_t kNewestVersion = 13;
  if (bytes.empty()) refuse("{}: the file is empty", file);
  const QuietProtobuf quiet;
  onnx::ModelProto model;
  // The list of operator sets follows the graph, so a file that was cut between fields lacks it.
  if (!model.ParseFromString(bytes) || model.graph().node().empty() || model.graph().output().empty() ||
      model.opset_import().empty()) {
    refuse("{}: this is not a whole ONNX model; it is truncated, corrupt or of another format", file);
  }
  if (model.ir_version() > kNewestVersion)
    refuse("{}: ONNX version {} is newer than this lpcheck reads ({})", file, model.ir_version(), kNewestVersion);
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) require_known_opset(set, file);
  return model;
}

const onnx::AttributeProto* attribute(const onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? nullptr : &*found;
}

std::int64_t integer(const onnx::NodeProto& node, std::string_view name, std::int64_t otherwise) {
  const auto* found = attribute(node, name);
  return found != nullptr ? found->i() : otherwise;
}

double real(const onnx::NodeProto& node, std::string_view name, double otherwise) {
  const auto* found = attribute(node, name);
  return found != nullptr ? found->f() : otherwise;
}

std::vector<double> numbers(const onnx::NodeProto& node, std::string_view name,
                            const std::optional<std::string>& directory) {
  const auto* found = attribute(node, name);
  if (found == nullptr) return {};
  if (found->has_t()) return values(found->t(), directory);
  if (found->has_f() || found->has_i()) return {found->has_f() ? found->f() : static_cast<double>(found->i())};
  if (!found->floats().empty()) return {found->floats().begin(), found->floats().end()};
  return {found->ints().begin(), found->ints().end()};
}

std::vector<double> values(const Proto& tensor, const std::optional<std::string>& directory) {
  std::size_t count = 1;
  for (const std::int64_t extent : tensor.dims()) {
    const auto size = static_cast<std::size_t>(extent);
    count *= size;
    if (size > limits::kTensorElements || count > limits::kTensorElements) {
      refuse("tensor {} has more than {} elements", quote(tensor.name()), with_commas(limits::kTensorElements));
    }
  }
  // A float16 is stored as the integer that has its bits.
  const bool is_float16 = tensor.data_type() == Proto::FLOAT16;
  const bool is_unsigned = is_float16 || tensor.data_type() == Proto::UINT8 || tensor.data_type() == Proto::UINT16;
  const NpyHeader type{is_unsigned ? 'u' : is_integer_type(tensor.data_type()) ? 'i' : 'f', item_bytes(tensor)};
  const bool external = tensor.data_location() == Proto::EXTERNAL;
  const std::string outside = external ? external_bytes(tensor, count * type.item_bytes, directory) : "";
  const std::string& raw = external ? outside : tensor.raw_data();
  std::vector<double> found = long_column<double>(raw.size() / type.item_bytes);
  type.binary_values(raw.data(), 1, found);
  found.insert(found.end(), tensor.int32_data().begin(), tensor.int32_data().end());
  if (is_float16) std::ranges::transform(found, found.begin(), float16_of_bits);
  found.insert(found.end(), tensor.float_data().begin(), tensor.float_data().end());
  found.insert(found.end(), tensor.double_data().begin(), tensor.double_data().end());
  found.insert(found.end(), tensor.int64_data().begin(), tensor.int64_data().end());
  if (found.size() != count)
    refuse("tensor {} holds {} where its shape needs {}", quote(tensor.name()), counted(found.size(), "value"), count);
  return found;
}

tensors::Tensor constant(const Proto& tensor, const std::optional<std::string>& directory) {
  const std::vector<double> numbers = values(tensor, directory);
  return tensors::Tensor::of({tensor.dims().begin(), tensor.dims().end()}, numbers,
                             element_type(tensor.data_type()).value_or(tensors::Type::kFloat32));
}

std::optional<std::vector<MatrixEntry>> sparse_entries(const Proto& matrix) {
  constexpr std::size_t kFewestElements = 1U << 14U;
  constexpr std::size_t kElementsForEachEntry = 50;
  const std::string& raw = matrix.raw_data();
  const std::size_t count = raw.size() / sizeof(float);
  if (std::endian::native != std::endian::little || matrix.data_type() != Proto::FLOAT || matrix.dims_size() != 2 ||
      count < kFewestElements || matrix.dims(1) < 1 || raw.size() % sizeof(float) != 0)
    return std::nullopt;
  const auto columns = static_cast<std::size_t>(matrix.dims(1));
  if (count % columns != 0 || std::cmp_not_equal(count / columns, matrix.dims(0))) return std::nullopt;
  std::vector<MatrixEntry> entries;
  for (std::size_t i = 0; i < count; ++i) {
    float weight = 0;
    std::memcpy(&weight, &raw[i * sizeof(weight)], sizeof(weight));
    if (weight == 0) continue;
    if (entries.size() * kElementsForEachEntry > count) return std::nullopt;
    entries.push_back({static_cast<std::uint32_t>(i / columns), static_cast<std::uint32_t>(i % columns), weight});
  }
  return entries;
}

std::optional<tensors::Type> element_type(std::int64_t data_type) {
  switch (data_type) {
    case Proto::FLOAT16: return tensors::Type::kFloat16;
    case Proto::INT8: return tensors::Type::kInt8;
    case Proto::UINT8: return tensors::Type::kUInt8;
    case Proto::INT16: return tensors::Type::kInt16;
    case Proto::UINT16: return tensors::Type::kUInt16;
    case Proto::FLOAT: return tensors::Type::kFloat32;
    case Proto::DOUBLE: return tensors::Type::kFloat64;
    case Proto::INT32: return tensors::Type::kInt32;
    case Proto::INT64: return tensors::Type::kInt64;
    case Proto::BOOL: return tensors::Type::kBool;
    default: return std::nullopt;
  }
}

std::vector<std::string> external_files(const onnx::ModelProto& model) {
  std::set<std::string> files;
  add_external_files(model.graph(), files);
  return {files.begin(), files.end()};
}

std::string type_name(std::int64_t data_type) {
  // By ONNX's numbers. The library that we link knows only those up to bfloat16.
  static const std::vector<std::string> kNames{
      "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
      "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
      "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
      "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};
  return data_type >= 0 && data_type < std::ssize(kNames) ? kNames[static_cast<std::size_t>(data_type)]
                                                          : fmt::format("{}, which ONNX does not define", data_type);
}

bool is_integer_type(std::int64_t data_type) {
  return is_integer(element_type(data_type).value_or(tensors::Type::kFloat32));
}

}  // namespace lpcheck::onnx_model

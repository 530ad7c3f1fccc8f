#include "frontends/formats/onnx/inputs.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "frontends/formats/onnx/roles.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void set_shape(OnnxPort& port, const std::string& text) {
  tensors::Shape shape;
  for (const std::string& written : split(text, 'x')) {
    std::int64_t& extent = shape.emplace_back();
    const auto [end, error] = std::from_chars(written.data(), written.data() + written.size(), extent);
    if (error != std::errc() || end != written.data() + written.size() || extent < 1)
      refuse("--inputs: expected a shape such as 1x4x2 for {}, found {}", quote(port.name), quote(text));
  }
  if (port.has_shape && shape.size() != port.shape.size())
    refuse("--inputs: {} has {} axes, not {}", quote(port.name), port.shape.size(), shape.size());
  for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
    if (port.open_axes.contains(axis) || shape[axis] == port.shape[axis]) continue;
    refuse("--inputs: axis {} of {} is fixed at {}, not {}", axis, quote(port.name), port.shape[axis], shape[axis]);
  }
  port = {.name = port.name,
          .shape = shape,
          .type = port.type,
          .is_first_extent_given = !port.has_shape || port.open_axes.contains(0)};
}

/// The names before the equals signs, and the whole items too, since a name may hold one.
std::set<std::string> names_in_option(const std::optional<std::string>& text) {
  std::set<std::string> names;
  for (const std::string& item : split_list(text.value_or("")))
    names.insert({item, std::string(trim(item.substr(0, item.rfind('='))))});
  return names;
}

/// How a model uses its initializers.
struct StoredUses {
  std::set<std::string> as_weights;
  /// Joined to an observation, or as the state that a recurrent layer starts from.
  std::set<std::string> as_data;
};

StoredUses uses_of_initializers(const OnnxWiring& wiring) {
  constexpr int kFirstInitialState = 5;
  std::set<std::string> reals;
  for (const onnx::TensorProto& stored : wiring.graph().initializer()) {
    if (!onnx_model::is_integer_type(stored.data_type())) reals.insert(stored.name());
  }
  StoredUses uses;
  for (const onnx::NodeProto& node : wiring.graph().node()) {
    const bool is_cell = is_one_of(node.op_type(), {"LSTM", "GRU", "RNN"});
    const bool reads_input = node.output_size() > 0 && !wiring.inputs_behind(node.output(0)).empty();
    for (int i = 0; i < node.input_size(); ++i) {
      const std::string source = wiring.origin(node.input(i));
      if (!reals.contains(source)) continue;
      if ((is_cell && i >= kFirstInitialState) || (node.op_type() == "Concat" && reads_input)) {
        uses.as_data.insert(source);
      } else if (is_weighted(node) && (reads_input || is_cell || i > 0)) {
        uses.as_weights.insert(source);
      }
    }
  }
  return uses;
}

/// A list in JSON, or names between commas.
std::vector<std::string> names_in_metadata(const std::string& text) {
  const nlohmann::json list = nlohmann::json::parse(text, nullptr, false);
  if (!list.is_array()) return split_list(text);
  std::vector<std::string> names;
  for (const nlohmann::json& item : list) names.push_back(item.is_string() ? item.get<std::string>() : "");
  return names;
}

}  // namespace

std::vector<OnnxPort> listed_inputs(const OnnxWiring& wiring, const std::optional<std::string>& text) {
  if (!text) return {};
  std::vector<std::string> known;
  for (const OnnxPort& input : wiring.inputs()) known.push_back(input.name);
  std::vector<OnnxPort> listed;
  for (const std::string& item : split_list(*text)) {
    const std::string name = std::ranges::count(known, item) > 0 ? item : item.substr(0, item.rfind('='));
    const auto input = std::ranges::find(wiring.inputs(), name, &OnnxPort::name);
    if (input == wiring.inputs().end()) refuse("--inputs: no input {}; the inputs are {}", quote(name), abridge(known));
    if (std::ranges::count(listed, name, &OnnxPort::name) > 0) refuse("--inputs: {} is given twice", quote(name));
    listed.push_back(*input);
    if (name != item) set_shape(listed.back(), item.substr(name.size() + 1));
  }
  return listed;
}

DefaultInputs inputs_with_defaults(const onnx::ModelProto& model, const BindingOptions& options) {
  constexpr std::int64_t kFirstVersionWithDefaults = 4;
  const onnx::GraphProto& graph = model.graph();
  std::set<std::string> stored;
  for (const onnx::TensorProto& tensor : graph.initializer()) stored.insert(tensor.name());
  std::set<std::string> listed;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (stored.contains(input.name())) listed.insert(input.name());
  }
  if (listed.empty() || model.ir_version() < kFirstVersionWithDefaults) return {};

  // An exporter that lists the weights lists every other constant too, so then only its use marks a true input.
  const OnnxWiring plain(graph);
  const StoredUses uses = uses_of_initializers(plain);
  const bool lists_weights = !uses.as_weights.empty() && std::ranges::includes(listed, uses.as_weights);
  std::set<std::string> named = names_in_option(options.inputs);
  named.merge(names_in_option(options.memory));
  const OnnxWiring all(graph, listed);
  std::set<std::string> candidates;
  for (const OnnxPort& input : all.inputs()) {
    const bool has_successor =
        std::ranges::any_of(all.outputs(), [&](const OnnxPort& output) { return names_match(input, output); });
    const bool is_data = uses.as_data.contains(input.name) || has_successor || !input.open_axes.empty() ||
                         named.contains(input.name) || (plain.inputs().empty() && input.name == graph.input(0).name());
    if (listed.contains(input.name) && (is_data || !lists_weights)) candidates.insert(input.name);
  }
  if (plain.inputs().empty()) named.insert(graph.input(0).name());
  for (const MemoryPair& pair : find_memory(OnnxWiring(graph, candidates), options, {}, std::nullopt))
    named.insert(pair.input.name);

  DefaultInputs found;
  for (const std::string& name : candidates) {
    if (named.contains(name)) {
      found.fed.insert(name);
    } else {
      found.fixed.push_back(name);
    }
  }
  return found;
}

std::vector<std::string> state_names_in(const onnx::ModelProto& model, std::size_t count) {
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) {
    if (!is_one_of(entry.key(), {kStateNamesKey, "observation_names", "obs_names", "feature_names"})) continue;
    // Isaac Lab's exporters name terms of several numbers each, which are then too few.
    std::vector<std::string> names = names_in_metadata(entry.value());
    const std::set<std::string> distinct(names.begin(), names.end());
    if (names.size() == count && distinct.size() == count && !distinct.contains("") && is_utf8(entry.value()))
      return names;
  }
  return {};
}

}  // namespace lpcheck

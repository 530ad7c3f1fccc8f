// Binds an ONNX model's tensors to their roles, and lowers what those need into a policy.

#include <algorithm>
#include <filesystem>

#include "frontends/formats/onnx/action_choice.hpp"
#include "frontends/formats/onnx/batch.hpp"
#include "frontends/formats/onnx/dependence.hpp"
#include "frontends/formats/onnx/expansion.hpp"
#include "frontends/formats/onnx/inputs.hpp"
#include "frontends/formats/onnx/saturation.hpp"
#include "frontends/formats/stored/policy_file.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Where the graph computes each element. Silencing must reach the node that later operators read, not a copy of it.
std::vector<Slot> slots_of_tensor(const tensors::Tensor& values, Graph& graph) {
  const tensors::Tensor computed = tensors::Tensor::of(values.shape, values.signal(graph));
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < values.elements.size(); ++i)
    slots.push_back(values.elements[i].slot.value_or(computed.elements[i].slot.value_or(Slot())));
  return slots;
}

class OnnxBinder {
 public:
  OnnxBinder(const onnx::ModelProto& model, const std::string& name, std::optional<std::string> directory,
             const BindingOptions& options)
      : model_(model),
        defaults_(inputs_with_defaults(model, options)),
        wiring_(model.graph(), defaults_.fed),
        directory_(std::move(directory)),
        options_(options),
        action_(options.action, [&](const std::string& tensor) { return wiring_.producer(tensor) != nullptr; }),
        binding_{.policy = name} {
    for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
      if (set.domain().empty() || set.domain() == "ai.onnx") opset_ = set.version();
    }
  }

  PolicyFile run() && {
    if (wiring_.inputs().empty()) refuse("the model has no input");
    const std::vector<OnnxPort> listed = listed_inputs(wiring_, options_.inputs);
    std::vector<std::string> names;
    for (const OnnxPort& input : listed) names.push_back(input.name);
    if (options_.memory || !options_.as_stored)
      plan_.memory =
          find_memory(wiring_, options_, names, action_.tensor.empty() ? std::nullopt : std::optional(action_.tensor));
    choose_tensors();
    keep_needed_memory();
    choose_observations(listed);
    assume_defaults();

    const auto lower = [&](const LoweringPlan& plan) { return OnnxLowering(wiring_, opset_, directory_, plan); };
    OnnxLowering lowered = lower_one_row({wiring_, lower, action_.tensor, options_.no_batch}, plan_, binding_);
    Policy policy;
    policy.action = action_node(lowered);
    add_layers(lowered, policy);
    policy.graph = std::move(lowered.graph());
    policy.fuse_activations();

    for (const OnnxPort& input : plan_.observations) {
      binding_.inputs.push_back({input.name, input.size()});
      binding_.input_ports.push_back({input.name, input.shape});
    }
    for (const std::string& name : outputs_) {
      const auto port = std::ranges::find(wiring_.outputs(), name, &OnnxPort::name);
      if (port != wiring_.outputs().end() && action_.text() == action_.tensor)
        binding_.output_ports.push_back({name, port->open_axes.size() > 1 ? tensors::Shape() : port->shape});
    }
    binding_.layer = policy.layer().name;
    binding_.neurons = policy.layer().neurons.size();
    binding_.is_plain = wiring_.inputs().size() == 1 && wiring_.outputs().size() == 1;
    read_metadata(policy);
    assume_no_noise(lowered);
    assume_no_saturation(lowered);
    add_cautions(lowered);
    note_precision(policy);
    return {binding_.policy, std::move(policy), binding_};
  }

 private:
  void read_metadata(Policy& policy) {
    // The names follow the model's order of inputs.
    const auto position = [&](const OnnxPort& input) {
      return std::ranges::find(wiring_.inputs(), input.name, &OnnxPort::name);
    };
    if (std::ranges::is_sorted(plan_.observations, {}, position))
      binding_.state_names = state_names_in(model_, policy.graph.inputs());
    for (const onnx::StringStringEntryProto& entry : model_.metadata_props()) {
      if (stored_kind(entry.key())) policy.provenance[entry.key()] = entry.value();
    }
  }

  void assume_no_noise(const OnnxLowering& lowered) {
    if (lowered.samplers().empty()) return;
    ActionChoice confirmed = action_;
    confirmed.is_deterministic = true;
    if (outputs_.size() > 1) confirmed.tensor.clear();
    binding_.assume(
        Assumption::Kind::kNoise, "--action",
        fmt::format(
            "it samples ({}); results are about the policy without noise, which takes the mean or the likeliest "
            "choice{}",
            join(std::vector(lowered.samplers().begin(), lowered.samplers().end()), ", "),
            action_.is_deterministic
                ? ""
                : ". If that is what runs on the robot, give --action " + shell_word(confirmed.text())));
    binding_.assumptions.back().settled = action_.is_deterministic;
  }

  /// They tell how the file differs from what the user may think it is. A verdict on the file is the same either way.
  void add_cautions(const OnnxLowering& lowered) {
    for (const std::string& cell : lowered.frozen_cells()) {
      binding_.cautions.push_back(
          fmt::format("{}: the state of {} was frozen into constants at export, so it remembers nothing between calls",
                      binding_.policy, cell));
    }
  }

  void assume_no_saturation(const OnnxLowering& lowered) {
    const std::optional<std::string> weights = saturating_weights(wiring_, lowered);
    if (!weights) return;
    binding_.assume(
        Assumption::Kind::kSaturation, "--arithmetic",
        fmt::format("products with the int8 weights {} can saturate in ONNX Runtime on x86 without VNNI, "
                    "which then gives other actions; quantise with reduce_range=True or with uint8 weights, "
                    "or give --arithmetic real for a processor that sums them exactly",
                    quote(*weights)));
  }

  void note_precision(Policy& policy) {
    policy.precision = Precision::kExact;
    for (const OnnxPort& input : plan_.observations)
      policy.precision = std::max(policy.precision, precision_of(input.type));
    binding_.precision = std::max(policy.precision, policy.graph.precision());
    if (binding_.precision != Precision::kFloat16) return;
    binding_.cautions.push_back(fmt::format(
        "{}: measures are about its float16 weights and inputs in float32 arithmetic; a device that also computes in "
        "float16 rounds each value by up to 1 part in 2,048, which only proofs allow for",
        binding_.policy));
  }

  void assume_defaults() {
    std::vector<std::string> observed;
    for (const OnnxPort& input : plan_.observations) observed.push_back(input.name);
    std::set<std::string> read;
    for (const int position : wiring_.ancestors(plan_.computed(), OnnxWiring::Through::kValues))
      read.insert(wiring_.graph().node(position).input().begin(), wiring_.graph().node(position).input().end());
    for (const std::string& name : defaults_.fixed) {
      if (!read.contains(name)) continue;
      const std::string others = join(observed, ",");
      const std::string remedy = fmt::format("; confirm that with --inputs {}, or feed it with --inputs {}",
                                             shell_word(others), shell_word(others + ',' + name));
      binding_.assume(
          Assumption::Kind::kInputOrder, "--inputs",
          fmt::format("input {} is fixed at its default value{}", quote(name), options_.inputs ? "" : remedy));
      binding_.assumptions.back().settled = options_.inputs.has_value();
    }
    for (const MemoryPair& pair : plan_.memory) {
      if (options_.memory || !defaults_.fed.contains(pair.input.name)) continue;
      const auto stored = std::ranges::find(wiring_.graph().initializer(), pair.input.name, &onnx::TensorProto::name);
      if (std::ranges::all_of(onnx_model::values(*stored, directory_), [](double value) { return value == 0; }))
        continue;
      binding_.assume(
          Assumption::Kind::kMemory, "--memory",
          fmt::format(
              "memory {} is taken to start at zero, and not at its default value; confirm that with --memory {}",
              quote(pair.input.name), shell_word(memory_text())));
    }
  }

  /// As `--memory` takes it.
  [[nodiscard]] std::string memory_text() const {
    std::vector<std::string> pairs;
    for (const MemoryPair& pair : plan_.memory) pairs.push_back(pair.input.name + '=' + pair.output);
    return join(pairs, ",");
  }

  void require_tensor(const std::string& name, std::string_view flag) const {
    if (wiring_.producer(name) == nullptr)
      refuse("{}: no tensor {}{}", flag, quote(name), suggestion(name, wiring_.computed_tensors()));
  }

  void choose_tensors() {
    spare_outputs_ = wiring_.outputs();
    std::erase_if(spare_outputs_, [&](const OnnxPort& output) {
      return std::ranges::count(plan_.memory, output.name, &MemoryPair::output) > 0;
    });
    if (action_.tensor.empty() && options_.as_stored) {
      for (const OnnxPort& output : wiring_.outputs()) outputs_.push_back(output.name);
      const auto computed = std::ranges::find_if(outputs_, [&](const std::string& name) {
        return wiring_.producer(name) != nullptr && !wiring_.inputs_behind(name).empty();
      });
      action_.tensor = computed == outputs_.end() ? outputs_.front() : *computed;
    } else if (action_.tensor.empty()) {
      // With --memory, the action itself may be what feeds back.
      action_.tensor =
          choose_action(wiring_, options_.memory && !has_spare_action() ? wiring_.outputs() : spare_outputs_, binding_);
    }
    require_tensor(action_.tensor, "--action");
    if (outputs_.empty()) outputs_ = {action_.tensor};
    std::erase_if(spare_outputs_, [&](const OnnxPort& output) { return output.name == action_.tensor; });

    layers_ = wiring_.hidden_layers(action_.tensor);
    if (options_.layer) {
      require_tensor(*options_.layer, "--layer");
      if (std::ranges::count(layers_, *options_.layer) == 0) layers_.push_back(*options_.layer);
    }
    // A linear controller has only its outputs to interpret.
    if (layers_.empty()) layers_.push_back(action_.tensor);
    plan_.wanted = layers_;
    plan_.wanted.insert(plan_.wanted.end(), outputs_.begin(), outputs_.end());
  }

  /// Whether the action is among the outputs that do not feed back.
  [[nodiscard]] bool has_spare_action() const {
    return !spare_outputs_.empty() && std::ranges::none_of(plan_.memory, [](const MemoryPair& pair) {
      return has_word(pair.output, {"action", "actions"}) || has_word(pair.input.name, {"action", "actions"});
    });
  }

  /// Drops the memory that is only copied through, or that the action and the layers never read.
  void keep_needed_memory() {
    if (!options_.memory) {
      std::erase_if(plan_.memory,
                    [&](const MemoryPair& pair) { return wiring_.origin(pair.output) == pair.input.name; });
    }
    for (const std::string& tensor : plan_.wanted) need_inputs_of(tensor);
    for (std::size_t known = 0; std::exchange(known, needed_inputs_.size()) != needed_inputs_.size();) {
      for (const MemoryPair& pair : plan_.memory) {
        if (needed_inputs_.contains(pair.input.name)) need_inputs_of(pair.output);
      }
    }
    std::erase_if(plan_.memory, [&](const MemoryPair& pair) { return !needed_inputs_.contains(pair.input.name); });

    for (const MemoryPair& pair : plan_.memory) {
      binding_.memory.push_back({pair.input.name, pair.output});
      if (pair.weak_evidence.empty()) continue;
      binding_.assume(
          Assumption::Kind::kMemory, "--memory",
          fmt::format("output {} is taken to feed input {} at the next step, since {}; confirm that with "
                      "--memory {}, or give --memory none",
                      quote(pair.output), quote(pair.input.name), pair.weak_evidence, shell_word(memory_text())));
    }
  }

  void need_inputs_of(const std::string& tensor) {
    needed_inputs_.insert(wiring_.inputs_behind(tensor).begin(), wiring_.inputs_behind(tensor).end());
  }

  void choose_observations(const std::vector<OnnxPort>& listed) {
    const auto is_memory = [&](const std::string& name) {
      return std::ranges::count(binding_.memory, name, &Binding::Memory::input) > 0;
    };
    for (const OnnxPort& input : listed) {
      if (is_memory(input.name)) refuse("input {} is in both --inputs and --memory", quote(input.name));
    }
    plan_.observations = listed;
    if (options_.inputs || options_.as_stored) binding_.input_order = Binding::InputOrder::kGiven;

    for (const OnnxPort& input : wiring_.inputs()) {
      const bool is_taken = needed_inputs_.contains(input.name) || (options_.as_stored && !options_.inputs);
      if (!is_taken || is_memory(input.name) || std::ranges::count(listed, input.name, &OnnxPort::name) > 0) continue;
      if (options_.inputs) refuse("--inputs leaves out {}, which the policy reads", quote(input.name));
      plan_.observations.push_back(input);
      const std::optional<std::string> source = possible_feedback(wiring_, input, spare_outputs_, action_.tensor);
      if (!source || options_.memory || options_.as_stored || needed_inputs_.size() == 1) continue;
      if (input.name == wiring_.inputs().front().name && *source != action_.tensor) continue;
      binding_.assume(Assumption::Kind::kMemory, "--memory",
                      fmt::format("input {} is taken as part of the observation; if output {} feeds it at "
                                  "the next step, give --memory '{}={}', and otherwise --memory none",
                                  quote(input.name), quote(*source), printable(input.name), printable(*source)));
    }
    if (plan_.observations.empty()) refuse("{} depends on no observation", quote(action_.tensor));
  }

  [[nodiscard]] tensors::Tensor first_row(OnnxLowering& lowered, const std::string& name) const {
    const tensors::Tensor& all = lowered.tensor(name);
    const std::int64_t size = std::ssize(all.elements) / plan_.copies;
    if (plan_.copies == 1) return all.reshaped({1, size});
    const auto run = static_cast<std::int64_t>(plan_.runs.at(name));
    return all.reshaped({size / run, plan_.copies, run}).sliced(1, 0, 1).reshaped({1, size});
  }

  NodeId action_node(OnnxLowering& lowered) {
    std::vector<tensors::Tensor> parts;
    for (const std::string& name : outputs_) parts.push_back(first_row(lowered, name));
    Signal action = action_.applied_to(tensors::joined(parts, 1).signal(lowered.graph()));
    binding_.action = outputs_.size() == 1 ? action_.text() : join(outputs_, ", ");
    binding_.action_width = action.width();
    binding_.squashed = !options_.action_scale && !action_.makes_choice() && is_squashed(wiring_, action_.tensor);
    if (!options_.action_scale) return action.node;
    if (action_.makes_choice()) refuse("--action-scale does not go with a choice among scores");
    binding_.action_scale = parse_action_scale(*options_.action_scale, action.width());
    return scaled(action, binding_.action_scale).node;
  }

  /// A slice of an output may depend on fewer layers than the whole does.
  void add_layers(OnnxLowering& lowered, Policy& policy) const {
    std::vector<std::vector<Slot>> slots;
    for (const std::string& name : layers_) slots.push_back(slots_of_tensor(first_row(lowered, name), lowered.graph()));
    std::vector<Slot> action;
    for (std::uint32_t i = 0; i < binding_.action_width; ++i) action.push_back({policy.action, i});
    const Dependence needed(lowered.graph(), action);

    for (std::size_t l = 0; l < layers_.size(); ++l) {
      const bool is_chosen = layers_[l] == options_.layer;
      if (!is_chosen && std::ranges::none_of(slots[l], [&](Slot slot) { return needed.includes(slot); })) continue;
      if (is_chosen || !options_.layer) policy.interpreted = policy.layers.size();
      Layer& layer = policy.layers.emplace_back(Layer{layers_[l]});
      for (const Slot slot : slots[l]) layer.neurons.push_back({slot});
    }
    if (policy.layers.empty()) refuse("the action has no hidden layer; name a tensor to interpret with --layer");
  }

  const onnx::ModelProto& model_;
  DefaultInputs defaults_;
  OnnxWiring wiring_;
  std::optional<std::string> directory_;
  const BindingOptions& options_;
  std::int64_t opset_ = 0;
  ActionChoice action_;
  Binding binding_;
  LoweringPlan plan_;
  /// The tensors that are joined into the action.
  std::vector<std::string> outputs_;
  std::vector<std::string> layers_;
  /// Those that are neither the action nor memory.
  std::vector<OnnxPort> spare_outputs_;
  std::set<std::string> needed_inputs_;
};

}  // namespace

PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name,
                            const std::optional<std::string>& directory, const BindingOptions& options) {
  onnx::ModelProto model = onnx_model::parse(bytes, name);
  try {
    expand_nodes(model);
    list_captured_tensors(*model.mutable_graph());
    PolicyFile loaded = OnnxBinder(model, name, directory, options).run();
    for (const std::string& file : onnx_model::external_files(model))
      loaded.files.push_back(std::filesystem::path(directory.value_or("")) / file);
    return loaded;
  } catch (const InputError& error) {
    refuse("{}: {}", name, error.what());
  }
}

}  // namespace lpcheck

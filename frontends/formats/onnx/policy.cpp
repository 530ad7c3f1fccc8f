// Binds an ONNX model's tensors to their roles, and lowers what those need into a policy.

#include <algorithm>
#include <filesystem>

#include "frontends/formats/onnx/action_choice.hpp"
#include "frontends/formats/onnx/dependence.hpp"
#include "frontends/formats/onnx/lowering.hpp"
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

/// The plan for a batch of another size. Recurrent operators keep their batch on the second axis.
LoweringPlan with_rows(LoweringPlan plan, std::int64_t batch, std::int64_t rows) {
  for (OnnxPort& input : plan.observations) input.shape[0] = rows;
  for (MemoryPair& pair : plan.memory) {
    tensors::Shape& shape = pair.input.shape;
    const std::size_t axis = shape.size() == 3 && shape[1] == batch ? 1 : 0;
    if (!shape.empty() && shape[axis] == batch) shape[axis] = rows;
  }
  return plan;
}

class OnnxBinder {
 public:
  OnnxBinder(const onnx::ModelProto& model, const std::string& name, std::optional<std::string> directory,
             const BindingOptions& options)
      : wiring_(model.graph()),
        directory_(std::move(directory)),
        options_(options),
        action_(options.action, [&](const std::string& tensor) { return wiring_.producer(tensor) != nullptr; }),
        binding_{.policy = name} {
    for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
      if (set.domain().empty() || set.domain() == "ai.onnx") opset_ = set.version();
    }
  }

  PolicyFile run() && {
    const std::vector<std::string> listed = listed_inputs();
    plan_.memory =
        find_memory(wiring_, options_, listed, action_.tensor.empty() ? std::nullopt : std::optional(action_.tensor));
    choose_tensors();
    keep_needed_memory();
    choose_observations(listed);

    OnnxLowering lowered = lower_one_row();
    Policy policy;
    policy.action = action_node(lowered);
    add_layers(lowered, policy);
    policy.graph = std::move(lowered.graph());
    policy.fuse_activations();

    for (const OnnxPort& input : plan_.observations) binding_.inputs.push_back({input.name, input.size()});
    binding_.layer = policy.layer().name;
    binding_.neurons = policy.layer().neurons.size();
    for (const std::string& cell : lowered.frozen_cells()) {
      binding_.cautions.push_back(
          fmt::format("{}: the state of {} was frozen into constants at export, so it remembers nothing between steps",
                      binding_.policy, cell));
    }
    if (!lowered.samplers().empty()) {
      binding_.cautions.push_back(
          fmt::format("{}: it samples ({}); results are about the policy without noise, which takes the mean or the "
                      "likeliest choice",
                      binding_.policy, join(std::vector(lowered.samplers().begin(), lowered.samplers().end()), ", ")));
    }
    if (lowered.uses_float16()) {
      binding_.cautions.push_back(
          fmt::format("{}: results are about its float16 weights in exact arithmetic; a device that also computes in "
                      "float16 rounds each value by up to 1 part in 2,048",
                      binding_.policy));
    }
    return {binding_.policy, std::move(policy), binding_};
  }

 private:
  [[nodiscard]] std::vector<std::string> listed_inputs() const {
    std::vector<std::string> known;
    for (const OnnxPort& input : wiring_.inputs()) known.push_back(input.name);
    std::vector<std::string> listed;
    if (!options_.inputs) return listed;
    for (const std::string& name : split_list(*options_.inputs)) {
      if (std::ranges::count(known, name) == 0)
        refuse("--inputs: no input {}; the inputs are {}", quote(name), abridge(known));
      if (std::ranges::count(listed, name) > 0) refuse("--inputs: {} is given twice", quote(name));
      listed.push_back(name);
    }
    return listed;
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
    if (action_.tensor.empty()) {
      // With --memory, the action itself may be what feeds back.
      action_.tensor =
          choose_action(wiring_, options_.memory && !has_spare_action() ? wiring_.outputs() : spare_outputs_, binding_);
    }
    require_tensor(action_.tensor, "--action");
    std::erase_if(spare_outputs_, [&](const OnnxPort& output) { return output.name == action_.tensor; });

    layers_ = wiring_.hidden_layers(action_.tensor);
    if (options_.layer) {
      require_tensor(*options_.layer, "--layer");
      if (std::ranges::count(layers_, *options_.layer) == 0) layers_.push_back(*options_.layer);
    }
    // A linear controller has only its outputs to interpret.
    if (layers_.empty()) layers_.push_back(action_.tensor);
    plan_.wanted = layers_;
    plan_.wanted.push_back(action_.tensor);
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
      binding_.assume(Assumption::Kind::kMemory, "--memory",
                      fmt::format("output {} is taken to feed input {} at the next step, since {}; set the pairs with "
                                  "--memory INPUT=OUTPUT,..., or give --memory none",
                                  quote(pair.output), quote(pair.input.name), pair.weak_evidence));
    }
  }

  void need_inputs_of(const std::string& tensor) {
    needed_inputs_.insert(wiring_.inputs_behind(tensor).begin(), wiring_.inputs_behind(tensor).end());
  }

  void choose_observations(const std::vector<std::string>& listed) {
    const auto is_memory = [&](const std::string& name) {
      return std::ranges::count(binding_.memory, name, &Binding::Memory::input) > 0;
    };
    for (const std::string& name : listed) {
      if (is_memory(name)) refuse("input {} is in both --inputs and --memory", quote(name));
      plan_.observations.push_back(*std::ranges::find(wiring_.inputs(), name, &OnnxPort::name));
    }
    if (options_.inputs) binding_.input_order = Binding::InputOrder::kGiven;

    for (const OnnxPort& input : wiring_.inputs()) {
      if (!needed_inputs_.contains(input.name) || is_memory(input.name) || std::ranges::count(listed, input.name) > 0)
        continue;
      if (options_.inputs) refuse("--inputs leaves out {}, which the policy reads", quote(input.name));
      plan_.observations.push_back(input);
      const std::optional<std::string> source = possible_feedback(wiring_, input, spare_outputs_, action_.tensor);
      if (!source || options_.memory || needed_inputs_.size() == 1) continue;
      if (input.name == wiring_.inputs().front().name && *source != action_.tensor) continue;
      binding_.assume(Assumption::Kind::kMemory, "--memory",
                      fmt::format("input {} is taken as part of the observation; if output {} feeds it at "
                                  "the next step, give --memory '{}={}', and otherwise --memory none",
                                  quote(input.name), quote(*source), printable(input.name), printable(*source)));
    }
    if (plan_.observations.empty()) refuse("{} depends on no observation", quote(action_.tensor));
  }

  [[nodiscard]] OnnxLowering lower(const LoweringPlan& plan) const { return {wiring_, opset_, directory_, plan}; }

  [[nodiscard]] std::optional<OnnxLowering> try_to_lower(const LoweringPlan& plan) const {
    try {
      return lower(plan);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// The first dimension that all observations share, if it is fixed above one.
  [[nodiscard]] std::int64_t possible_batch() const {
    const tensors::Shape& first = plan_.observations.front().shape;
    const bool is_shared = std::ranges::all_of(plan_.observations, [&](const OnnxPort& input) {
      return input.shape.size() >= 2 && input.shape[0] == first[0];
    });
    return is_shared && !options_.no_batch ? first[0] : 1;
  }

  /// Whether each wanted tensor has a row for each row of the inputs, and its first depends on their first alone.
  [[nodiscard]] bool keeps_rows_apart(OnnxLowering& lowered, const LoweringPlan& plan, std::size_t rows) const {
    std::vector<Slot> first_rows;
    for (const std::string& name : plan.wanted) {
      const std::vector<Slot> slots = slots_of_tensor(lowered.tensor(name), lowered.graph());
      if (slots.size() % rows != 0) return false;
      first_rows.insert(first_rows.end(), slots.data(), slots.data() + slots.size() / rows);
    }
    const Dependence needed(lowered.graph(), first_rows);
    std::uint32_t element = 0;
    for (const OnnxPort& input : plan.observations) {
      for (std::size_t i = 0; i < input.size(); ++i, ++element) {
        if (i >= input.size() / rows && needed.includes({Graph::kInputNode, element})) return false;
      }
    }
    const tensors::Shape& action = lowered.tensor(action_.tensor).shape;
    return !action.empty() && std::cmp_equal(action[0], rows);
  }

  OnnxLowering lower_one_row() {
    if (const std::int64_t batch = possible_batch(); batch > 1) return lower_batch(batch);
    const bool is_open = std::ranges::all_of(plan_.observations, &OnnxPort::is_first_extent_open);
    if (options_.no_batch || !is_open || !plan_.memory.empty()) return lower(plan_);
    try {
      OnnxLowering single = lower(plan_);
      const tensors::Shape& action = single.tensor(action_.tensor).shape;
      if (action.size() < 2 || !settle_on_rows(action[0])) return single;
    } catch (const tensors::RowsMismatch& mismatch) {
      if (!settle_on_rows(mismatch.rows)) throw;
    }
    return lower(plan_);
  }

  /// A model may declare its batch open, and yet have the rows of the export's dummy input in a constant. If it works
  /// on so many rows, and keeps them apart, each of them gets the state.
  bool settle_on_rows(std::int64_t rows) {
    if (rows < 2) return false;
    const LoweringPlan filled = with_rows(plan_, 1, rows);
    std::optional<OnnxLowering> trial = try_to_lower(filled);
    if (!trial || !keeps_rows_apart(*trial, filled, static_cast<std::size_t>(rows))) return false;
    binding_.batch = static_cast<std::size_t>(rows);
    plan_.copies = rows;
    return true;
  }

  /// A model that was exported with several rows of dummy input is a function of one row, if it never mixes them.
  OnnxLowering lower_batch(std::int64_t batch) {
    constexpr std::int64_t kMostRowsTried = 64;
    std::int64_t rows = std::min(batch, kMostRowsTried);
    std::optional<OnnxLowering> trial = try_to_lower(with_rows(plan_, batch, rows));
    if (!trial && rows < batch) {
      rows = batch;
      if (std::optional<OnnxLowering> whole = try_to_lower(plan_)) trial.emplace(std::move(*whole));
    }
    // Recurrent operators are lowered for one sequence only; their specification keeps sequences apart.
    const bool is_batch = trial
                              ? keeps_rows_apart(*trial, with_rows(plan_, batch, rows), static_cast<std::size_t>(rows))
                              : !plan_.memory.empty();
    if (!is_batch) return lower(plan_);

    binding_.batch = static_cast<std::size_t>(batch);
    plan_ = with_rows(plan_, batch, 1);
    std::optional<OnnxLowering> single = trial ? try_to_lower(plan_) : lower(plan_);
    const auto has_one_row = [&](const std::string& name) {
      return std::ssize(single->tensor(name).elements) * rows == std::ssize(trial->tensor(name).elements);
    };
    if (single && (!trial || std::ranges::all_of(plan_.wanted, has_one_row))) return std::move(*single);
    // The batch's size is written into the model, so every row gets the state, and the first is read.
    plan_.copies = batch;
    binding_.assume(Assumption::Kind::kAxis, "--no-batch",
                    fmt::format("its {} rows are taken for a batch, and the first is read; if together they "
                                "are one observation, give --no-batch",
                                batch));
    return lower(plan_);
  }

  [[nodiscard]] tensors::Tensor first_row(OnnxLowering& lowered, const std::string& name) const {
    const tensors::Tensor& all = lowered.tensor(name);
    return all.reshaped({plan_.copies, std::ssize(all.elements) / plan_.copies}).sliced(0, 0, 1);
  }

  NodeId action_node(OnnxLowering& lowered) {
    Signal action = action_.applied_to(first_row(lowered, action_.tensor).signal(lowered.graph()));
    binding_.action = action_.text();
    binding_.action_width = action.width();
    binding_.squashed = !options_.action_scale && !action_.takes_argmax() && is_squashed(wiring_, action_.tensor);
    if (!options_.action_scale) return action.node;
    if (action_.takes_argmax()) refuse("--action-scale does not go with a choice among scores");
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

  OnnxWiring wiring_;
  std::optional<std::string> directory_;
  const BindingOptions& options_;
  std::int64_t opset_ = 0;
  ActionChoice action_;
  Binding binding_;
  LoweringPlan plan_;
  std::vector<std::string> layers_;
  /// Those that are neither the action nor memory.
  std::vector<OnnxPort> spare_outputs_;
  std::set<std::string> needed_inputs_;
};

}  // namespace

PolicyFile read_onnx_policy(const std::string& bytes, const std::string& name,
                            const std::optional<std::string>& directory, const BindingOptions& options) {
  onnx::ModelProto model = onnx_model::parse(bytes, name);
  list_captured_tensors(*model.mutable_graph());
  try {
    PolicyFile loaded = OnnxBinder(model, name, directory, options).run();
    for (const std::string& file : onnx_model::external_files(model))
      loaded.files.push_back(std::filesystem::path(directory.value_or("")) / file);
    return loaded;
  } catch (const InputError& error) {
    refuse("{}: {}", name, error.what());
  }
}

}  // namespace lpcheck

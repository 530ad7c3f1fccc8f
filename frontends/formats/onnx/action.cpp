// Which output of a model is the action.

#include <algorithm>
#include <tuple>

#include "frontends/formats/onnx/roles.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool names_a_critic(std::string_view name) {
  // Q-values, also called action values, are the scores from which an action is chosen.
  return has_word(name, {"value", "values", "critic", "vf", "vpred", "baseline"}) &&
         !has_word(name, {"q", "action", "actions", "actor"});
}

bool names_a_distribution(std::string_view name) {
  return has_word(name, {"std", "stds", "stdev", "stddev", "logstd", "sigma", "sigmas", "logsigma", "var", "logvar",
                         "variance", "deviation", "cov", "entropy"});
}

bool names_a_likelihood(std::string_view name) {
  return has_word(name, {"logp", "logprob", "logprobs", "neglogp", "neglogpac", "prob"}) ||
         (has_word(name, {"log"}) && has_word(name, {"probs", "probability", "pi"}));
}

bool names_an_action(std::string_view name) {
  return has_word(name, {"action", "actions", "act", "mu", "mus", "mean", "loc", "torque", "torques", "force",
                         "control", "ctrl", "logits", "policy", "pi", "q", "qvalues"});
}

/// The evidence that an output is the action. Earlier members outweigh later ones.
struct Merit {
  bool not_a_by_product;  ///< it is not wired or named as a spread, a likelihood or a hidden layer is
  bool named_deterministic;
  bool named_action;
  bool named_as_actions_are;
  bool from_an_actor;  ///< by the names of its last layer
  // The rest are only hints.
  bool chooses_or_is_bounded;
  bool is_wide;  ///< a critic's output is a single number
  bool not_from_a_layer_called_v;

  [[nodiscard]] auto evidence() const {
    return std::tuple(not_a_by_product, named_deterministic, named_action, named_as_actions_are, from_an_actor);
  }
  [[nodiscard]] auto with_hints() const {
    return std::tuple(evidence(), chooses_or_is_bounded, is_wide, not_from_a_layer_called_v);
  }
};

class OutputJudge {
 public:
  OutputJudge(const OnnxWiring& wiring, const OnnxPort& output)
      : wiring_(wiring),
        output_(output),
        last_nodes_(wiring.ancestors({output.name}, OnnxWiring::Through::kLastLayer)) {
    for (const int position : last_nodes_) {
      const onnx::NodeProto& node = wiring.graph().node(position);
      if (!is_weighted(node)) continue;
      // Exporters name a layer's node and weights after the module that holds them, as value_net.weight.
      layer_names_ += node.name() + ' ';
      for (const std::string& operand : node.input()) {
        if (wiring.inputs_behind(operand).empty()) layer_names_ += operand + ' ';
      }
    }
  }

  [[nodiscard]] bool cannot_be_action() const {
    const std::string& name = output_.name;
    const bool is_computed = !wiring_.inputs_behind(name).empty() && wiring_.producer(wiring_.origin(name)) != nullptr;
    return !is_computed || names_a_critic(name) || names_a_distribution(name) || names_a_likelihood(name);
  }

  [[nodiscard]] Merit merit() const {
    const std::string& name = output_.name;
    const bool chooses = made_by({"ArgMax", "Multinomial", "Bernoulli"});
    const bool is_critic = output_.size() == 1 && has_word(layer_names_, {"value", "critic", "vf"});
    const bool is_spread = made_by({"Softplus", "Exp"}) || (names_a_distribution(layer_names_) && !from_mean());
    const bool is_likelihood = output_.size() == 1 && !chooses && after_last_layer({"ReduceSum", "GatherElements"});
    const bool is_hidden = has_word(name, {"feature", "features", "latent", "hidden", "embedding"}) ||
                           std::ranges::any_of(wiring_.outputs(), [&](const OnnxPort& other) {
                             return wiring_.is_read_by_layer_of(name, other.name);
                           });
    const bool named_action = has_word(name, {"action", "actions"});
    return {named_action || !((is_critic && !from_mean()) || is_spread || is_likelihood || is_hidden),
            has_word(name, {"deterministic"}),
            named_action && !has_word(name, {"dist", "logits", "values"}),
            names_an_action(name),
            from_mean() || (has_word(layer_names_, {"actor"}) && !is_critic),
            chooses || is_squashed(wiring_, name),
            output_.size() > 1,
            !has_word(name + ' ' + layer_names_, {"v"})};
  }

 private:
  [[nodiscard]] bool from_mean() const { return has_word(layer_names_, {"action", "mu", "mean"}); }

  [[nodiscard]] bool made_by(std::initializer_list<std::string_view> operators) const {
    const onnx::NodeProto* node = wiring_.producer(wiring_.origin(output_.name));
    return node != nullptr && is_one_of(node->op_type(), operators);
  }

  [[nodiscard]] bool after_last_layer(std::initializer_list<std::string_view> operators) const {
    return std::ranges::any_of(
        last_nodes_, [&](int position) { return is_one_of(wiring_.graph().node(position).op_type(), operators); });
  }

  const OnnxWiring& wiring_;
  const OnnxPort& output_;
  std::set<int> last_nodes_;
  std::string layer_names_;
};

}  // namespace

bool is_squashed(const OnnxWiring& wiring, const std::string& tensor) {
  const onnx::NodeProto* node = wiring.producer(wiring.origin(tensor));
  if (node != nullptr && node->input_size() > 0 && is_one_of(node->op_type(), {"Slice", "Split", "Gather", "Expand"}))
    node = wiring.producer(wiring.origin(node->input(0)));
  return node != nullptr && node->op_type() == "Tanh";
}

std::string choose_action(const OnnxWiring& wiring, const std::vector<OnnxPort>& outputs, Binding& binding) {
  if (wiring.outputs().size() == 1) {
    const std::string& sole = wiring.outputs().front().name;
    // Actions are scaled back by their standard deviation, and such a step lends the output its name.
    const bool is_scaled_back = has_word(sole, {"postprocess", "postprocessed", "denormalize", "denormalized",
                                                "unnormalize", "unnormalized", "rescale", "rescaled"});
    if (names_a_critic(sole) || (names_a_distribution(sole) && !is_scaled_back))
      binding.assume(
          Assumption::Kind::kAction, "--action",
          fmt::format(
              "{} is taken as the action, being the only output; confirm that with --action {}, or name another tensor",
              quote(sole), shell_word(sole)));
    return sole;
  }

  std::vector<std::pair<Merit, std::string>> ranked;
  std::vector<std::string> names;
  for (const OnnxPort& output : outputs) {
    names.push_back(quote(output.name));
    if (const OutputJudge judge(wiring, output); !judge.cannot_be_action())
      ranked.emplace_back(judge.merit(), output.name);
  }
  if (ranked.empty()) {
    refuse(
        "its outputs ({}) are constant, or named as a critic or a distribution's spread is; name the action with "
        "--action",
        abridge(names));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first.with_hints(); });

  const auto& [best, action] = ranked.front();
  std::vector<std::string> rivals;
  for (const auto& [merit, name] : ranked) {
    if (name != action && merit.evidence() == best.evidence()) rivals.push_back(quote(name));
  }
  if (!rivals.empty()) {
    binding.assume(Assumption::Kind::kAction, "--action",
                   fmt::format("output {} is taken as the action, but nothing tells it from {}; confirm that with "
                               "--action {}, or name another",
                               quote(action), abridge(rivals), shell_word(action)));
  } else if (!best.not_a_by_product) {
    binding.assume(Assumption::Kind::kAction, "--action",
                   fmt::format("output {} is taken as the action, although it is not computed as actions "
                               "usually are; confirm that with --action {}, or name another",
                               quote(action), shell_word(action)));
  }
  return action;
}

}  // namespace lpcheck

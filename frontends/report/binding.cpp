#include "frontends/report/binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/json_values.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const char* input_order_name(Binding::InputOrder order) {
  switch (order) {
    case Binding::InputOrder::kModel: return "model";
    case Binding::InputOrder::kGiven: return "given";
    case Binding::InputOrder::kNamed: return "names";
  }
  return "";
}

std::string guess_mark(const Binding& binding, std::initializer_list<std::string_view> flags) {
  std::vector<std::string> guessed;
  for (const std::string_view flag : flags) {
    if (std::ranges::count(open_among(binding.assumptions), flag, &Assumption::flag) > 0) guessed.emplace_back(flag);
  }
  return guessed.empty() ? "" : " (a guess; see " + join(guessed, " and ") + ")";
}

std::string input_text(const Binding::Input& input) {
  constexpr std::size_t kMostSourcesShown = 8;
  return quote(input.name) + (input.fed_by.empty() ? ", " + counted(input.width, "number")
                                                   : " = " + abridge(input.fed_by, kMostSourcesShown));
}

std::string action_text(const Binding& binding) {
  std::vector<std::string> ranges;
  for (const auto& [low, high] : binding.action_scale) ranges.push_back(fmt::format("{}:{}", low, high));
  if (!ranges.empty() && std::ranges::count(ranges, ranges.front()) == std::ssize(ranges)) ranges.resize(1);
  return fmt::format("{}, {}{}", quote(binding.action), counted(binding.action_width, "number"),
                     !ranges.empty()    ? ", scaled from -1:1 to " + abridge(ranges)
                     : binding.squashed ? " in -1:1, not scaled"
                                        : "");
}

}  // namespace

void add_binding_rows(TextTable& table, const Binding& binding) {
  table.add({"network", fmt::format("{}, layer {} ({})", binding.policy, quote(binding.layer),
                                    counted(binding.neurons, "neuron"))});
  for (const Binding::Input& input : binding.inputs) {
    const bool is_last = &input == &binding.inputs.back();
    table.add({&input == binding.inputs.data() ? "inputs" : "",
               input_text(input) + (is_last ? guess_mark(binding, {"--inputs", "--state"}) : "")});
  }
  if (binding.batch > 1) table.add({"batch", fmt::format("one row of {} is used (see --no-batch)", binding.batch)});
  table.add({"action", action_text(binding) + guess_mark(binding, {"--action", "--action-scale"})});

  std::vector<std::string> pairs;
  for (const auto& [input, output] : binding.memory) pairs.push_back(quote(output) + " feeds " + quote(input));
  table.add({"memory", (pairs.empty() ? "none" : join(pairs, ", ")) + guess_mark(binding, {"--memory"})});
}

std::string binding_text(const Binding& binding) {
  TextTable table("ll");
  add_binding_rows(table, binding);
  return table.text();
}

Json binding_json(const Binding& bound) {
  const auto input = [](const Binding::Input& each) {
    return Json{
        {"name", each.name}, {"width", each.width}, {"fed_by", each.fed_by.empty() ? Json() : Json(each.fed_by)}};
  };
  const auto scale = [](const Binding::Range& each) { return Json::array({each.low, each.high}); };
  const auto pair = [](const Binding::Memory& each) { return Json{{"input", each.input}, {"output", each.output}}; };
  const auto guess = [](const Assumption& each) { return Json{{"flag", each.flag}, {"message", each.message}}; };
  return {{"policy", bound.policy},
          {"inputs", json::each(bound.inputs, input)},
          {"input_order", input_order_name(bound.input_order)},
          {"batch", bound.batch},
          {"action", bound.action},
          {"action_width", bound.action_width},
          {"action_scale", bound.action_scale.empty() ? Json() : json::each(bound.action_scale, scale)},
          {"squashed", bound.squashed},
          {"memory", json::each(bound.memory, pair)},
          {"layer", bound.layer},
          {"neurons", bound.neurons},
          {"guesses", json::each(open_among(bound.assumptions), guess)},
          {"warnings", bound.warnings()}};
}

std::string layers_text(const PolicyFile& file) {
  const Policy& policy = file.policy;
  TextTable table("lrl");
  for (const Layer& layer : policy.layers)
    table.add({printable(layer.name), counted(layer.neurons.size(), "neuron"),
               &layer == &policy.layer() ? "rules are fitted to this layer" : ""});
  return fmt::format("{}: {}, {}, {}\n{}Hidden layers on the way to the action\n{}", file.name,
                     counted(policy.graph.inputs(), "input"), counted(policy.graph.width(policy.action), "output"),
                     policy.graph.is_recurrent() ? "recurrent" : "feed-forward", binding_text(file.binding),
                     table.text());
}

Json layers_json(const PolicyFile& file) {
  const Policy& policy = file.policy;
  return Json{{"inputs", policy.graph.inputs()},
              {"outputs", policy.graph.width(policy.action)},
              {"recurrent", policy.graph.is_recurrent()},
              {"layer", policy.layer().name},
              {"layers", json::each(policy.layers,
                                    [](const Layer& layer) {
                                      return Json{{"name", layer.name}, {"neurons", layer.neurons.size()}};
                                    })},
              {"settings", policy.provenance},
              {"binding", binding_json(file.binding)}};
}

}  // namespace lpcheck

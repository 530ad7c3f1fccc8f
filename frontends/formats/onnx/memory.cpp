// Which outputs of a model feed its inputs at the next step.

#include <algorithm>
#include <cctype>

#include "frontends/formats/onnx/roles.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool marks_input(std::string_view word) {
  return is_one_of(word, {"in", "ins", "input", "inputs", "prev", "previous", "past", "last", "old", "initial"});
}

bool marks_output(std::string_view word) {
  return is_one_of(word, {"out", "outs", "output", "outputs", "next", "new", "present", "updated", "final"});
}

/// What is left of a name without its direction: h_in and h_out, or h0 and hn, all give "h".
std::string name_stem(const std::string& name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words, [](const std::string& word) { return marks_input(word) || marks_output(word); });
  const std::string stem = join(words, "");
  const bool is_pytorch_state =
      is_one_of(stem, {"h0", "hn", "hx", "hy", "hin", "hout", "c0", "cn", "cx", "cy", "cin", "cout"});
  return is_pytorch_state ? stem.substr(0, 1) : stem;
}

/// The word "state" by itself is not enough, since observations are often called that.
bool is_named_as_memory(const std::string& name) {
  if (name.starts_with("onnx::")) return false;
  const std::vector<std::string> words = words_of(name);
  return is_one_of(name_stem(name), {"h", "c"}) ||
         has_word(name, {"hidden", "memory", "mem", "cell", "carry", "recurrent", "rnn", "lstm", "gru", "hx", "cx"}) ||
         (has_word(name, {"state", "states"}) && words.size() > 1 &&
          std::ranges::all_of(words, [](const std::string& word) {
            return is_one_of(word, {"state", "states", "h", "c"}) || marks_input(word) ||
                   std::isdigit(static_cast<unsigned char>(word[0])) != 0;
          }));
}

/// How directly an input's values reach a tensor. A greater one is stronger evidence that the tensor replaces it.
enum class MemoryRoute : std::uint8_t {
  kNone,
  kOwnWeights,  ///< through one layer that reads nothing else, as the state of a plain recurrent cell does
  kCarried,     ///< without any weights, as through a gate
  kCellState,   ///< as the initial state of an LSTM, GRU or RNN operator
};

std::map<std::string, MemoryRoute> routes_from(const OnnxWiring& wiring, const std::string& input) {
  constexpr int kInitialHidden = 5;
  constexpr int kInitialCell = 6;
  std::map<std::string, MemoryRoute> routes{{input, MemoryRoute::kCarried}};
  for (const onnx::NodeProto& node : wiring.graph().node()) {
    const auto operand = [&](int i) { return i < node.input_size() ? routes[node.input(i)] : MemoryRoute::kNone; };
    MemoryRoute best = MemoryRoute::kNone;
    for (int i = 0; i < node.input_size(); ++i) best = std::max(best, operand(i));
    for (int i = 0; i < node.output_size(); ++i) {
      const std::set<std::string>& behind = wiring.inputs_behind(node.output(i));
      if (!behind.contains(input)) continue;
      MemoryRoute& route = routes[node.output(i)];
      if (is_one_of(node.op_type(), {"LSTM", "GRU", "RNN"})) {
        if (operand(i < 2 ? kInitialHidden : kInitialCell) == MemoryRoute::kCarried) route = MemoryRoute::kCellState;
      } else if (!is_weighted(node)) {
        route = best;
      } else if (best == MemoryRoute::kCarried && behind.size() == 1) {
        route = MemoryRoute::kOwnWeights;
      }
    }
  }
  return routes;
}

class MemoryFinder {
 public:
  MemoryFinder(const OnnxWiring& wiring, const std::vector<std::string>& observations,
               const std::optional<std::string>& action)
      : wiring_(wiring), inputs_(wiring.inputs()), outputs_(wiring.outputs()) {
    std::erase_if(inputs_, [&](const OnnxPort& input) {
      const bool is_observation = has_word(input.name, {"obs", "observation", "observations"}) &&
                                  !std::ranges::any_of(words_of(input.name), marks_input) &&
                                  !has_word(input.name, {"history", "stack", "buffer"});
      return is_observation || std::ranges::count(observations, input.name) > 0;
    });
    std::erase_if(outputs_, [&](const OnnxPort& output) {
      return output.name == action || has_word(output.name, {"action", "actions", "value", "values"});
    });
    // Where an LSTM's cell state reaches two outputs, the one that is computed first is its successor.
    std::ranges::stable_sort(outputs_, {}, [&](const OnnxPort& output) {
      return wiring.ancestors({wiring.origin(output.name)}, OnnxWiring::Through::kValues).size();
    });
  }

  /// The strongest evidence comes first, so that weaker evidence cannot claim its outputs.
  std::vector<MemoryPair> run() && {
    pair("", [&](const OnnxPort& input, const OnnxPort& output) {
      return names_match(input, output) && is_named_as_memory(input.name);
    });
    pair("", [&](const OnnxPort& input, const OnnxPort& output) {
      return route(input, output) == MemoryRoute::kCellState;
    });
    pair("their names match", [&](const OnnxPort& input, const OnnxPort& output) {
      const bool says_direction = std::ranges::any_of(words_of(input.name), marks_input);
      return names_match(input, output) && (says_direction || (!is_first(input) && may_succeed(input, output)));
    });
    for (const MemoryRoute wanted : {MemoryRoute::kCarried, MemoryRoute::kOwnWeights}) {
      pair("they are wired as a recurrent cell is", [&](const OnnxPort& input, const OnnxPort& output) {
        return !is_first(input) && route(input, output) == wanted && is_cell_output(input, output);
      });
    }
    pair("the input is named as memory is", [&](const OnnxPort& input, const OnnxPort& output) {
      return is_named_as_memory(input.name) && is_cell_output(input, output);
    });
    std::ranges::sort(pairs_, {}, [&](const MemoryPair& found) {
      return std::ranges::find(wiring_.inputs(), found.input.name, &OnnxPort::name);
    });
    return std::move(pairs_);
  }

 private:
  /// It always leaves an input for the observation and an output for the action.
  template <typename Evidence>
  void pair(const std::string& weak_evidence, const Evidence& holds) {
    for (auto input = inputs_.begin(); input != inputs_.end();) {
      if (pairs_.size() + 1 >= std::min(wiring_.inputs().size(), wiring_.outputs().size())) return;
      const auto output = std::ranges::find_if(outputs_, [&](const OnnxPort& candidate) {
        return candidate.size() == input->size() && holds(*input, candidate);
      });
      if (output == outputs_.end()) {
        ++input;
        continue;
      }
      pairs_.push_back({*input, output->name, weak_evidence});
      outputs_.erase(output);
      input = inputs_.erase(input);
    }
  }

  [[nodiscard]] bool is_first(const OnnxPort& input) const { return input.name == wiring_.inputs().front().name; }

  MemoryRoute route(const OnnxPort& input, const OnnxPort& output) {
    if (!routes_.contains(input.name)) routes_[input.name] = routes_from(wiring_, input.name);
    return routes_[input.name][output.name];
  }

  [[nodiscard]] bool may_succeed(const OnnxPort& input, const OnnxPort& output) const {
    return wiring_.inputs_behind(output.name).contains(input.name);
  }

  /// A cell mixes its state with what it observes, and a later layer reads the result.
  [[nodiscard]] bool is_cell_output(const OnnxPort& input, const OnnxPort& output) const {
    return may_succeed(input, output) && wiring_.inputs_behind(output.name).size() > 1 &&
           std::ranges::any_of(wiring_.outputs(), [&](const OnnxPort& other) {
             return wiring_.is_read_by_layer_of(output.name, other.name);
           });
  }

  const OnnxWiring& wiring_;
  /// Those that may yet be paired.
  std::vector<OnnxPort> inputs_;
  std::vector<OnnxPort> outputs_;
  std::map<std::string, std::map<std::string, MemoryRoute>> routes_;
  std::vector<MemoryPair> pairs_;
};

std::vector<MemoryPair> given_memory(const OnnxWiring& wiring, const std::string& text) {
  std::vector<MemoryPair> pairs;
  if (lower_case(trim(text)) == "none") return pairs;
  std::vector<std::string> inputs;
  for (const OnnxPort& input : wiring.inputs()) inputs.push_back(input.name);
  for (const std::string& written : split(text, ',')) {
    const std::vector<std::string> sides = split(written, '=');
    if (sides.size() != 2) refuse("--memory: expected INPUT=OUTPUT or none, found {}", quote(written));
    const std::string name(trim(sides[0]));
    const std::string output(trim(sides[1]));
    const auto input = std::ranges::find(wiring.inputs(), name, &OnnxPort::name);
    if (input == wiring.inputs().end())
      refuse("--memory: no input {}; the inputs are {}", quote(name), abridge(inputs));
    if (wiring.producer(output) == nullptr)
      refuse("--memory: no tensor {}{}", quote(output), suggestion(output, wiring.computed_tensors()));
    if (std::ranges::any_of(pairs, [&](const MemoryPair& earlier) { return earlier.input.name == name; }))
      refuse("--memory: input {} is given twice", quote(name));
    pairs.push_back({*input, output});
  }
  return pairs;
}

}  // namespace

bool names_match(const OnnxPort& input, const OnnxPort& output) {
  const std::string stem = name_stem(input.name);
  const bool has_letter = std::ranges::any_of(stem, [](unsigned char c) { return std::isalpha(c) != 0; });
  return has_letter && stem == name_stem(output.name);
}

std::vector<MemoryPair> find_memory(const OnnxWiring& wiring, const BindingOptions& options,
                                    const std::vector<std::string>& observations,
                                    const std::optional<std::string>& action) {
  return options.memory ? given_memory(wiring, *options.memory) : MemoryFinder(wiring, observations, action).run();
}

std::optional<std::string> possible_feedback(const OnnxWiring& wiring, const OnnxPort& input,
                                             const std::vector<OnnxPort>& spare_outputs, const std::string& action) {
  if (has_word(input.name, {"action", "actions"}) && std::ranges::any_of(words_of(input.name), marks_input))
    return action;
  for (const OnnxPort& output : spare_outputs) {
    // A critic's single number fits every input of one number, which hints at nothing.
    const bool is_hinted = input.size() > 1 || names_match(input, output) || is_named_as_memory(input.name);
    if (output.size() == input.size() && is_hinted && wiring.inputs_behind(output.name).contains(input.name))
      return output.name;
  }
  return std::nullopt;
}

}  // namespace lpcheck

#include "solver/check/unused_responses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::string_view kNeuronCountKey = "neurons";

/// What stands before and after a name's last number, in lower case; nothing if it has none.
using NameFamily = std::optional<std::pair<std::string, std::string>>;

NameFamily family_of(const std::string& name) {
  constexpr std::string_view kDecimalDigits = "0123456789";
  const std::size_t last_digit = name.find_last_of(kDecimalDigits);
  if (last_digit == std::string::npos) return std::nullopt;
  const std::size_t first_digit = name.find_last_not_of(kDecimalDigits, last_digit) + 1;
  return std::pair(lower_case(name.substr(0, first_digit)), lower_case(name.substr(last_digit + 1)));
}

}  // namespace

UnusedResponses UnusedResponses::of(const Program& program, std::span<const std::string> trace_columns) {
  std::set<NameFamily> families;
  std::set<std::string> known;
  for (const Neuron& neuron : program.neurons) {
    if (const NameFamily family = family_of(neuron.name)) families.insert(family);
    known.insert(lower_case(neuron.name));
  }
  for (const std::string& variable : program.variables()) known.insert(lower_case(variable));
  UnusedResponses unused;
  std::ranges::copy_if(trace_columns, std::back_inserter(unused.columns), [&](const std::string& column) {
    return !known.contains(lower_case(column)) && families.contains(family_of(column));
  });
  if (const std::optional<Rational> stated = meta_number(program.meta, kNeuronCountKey)) {
    const Rational present = Rational::of_count(program.neurons.size());
    unused.intended = *stated == present;
    if (*stated > present) unused.stated_neurons = stated;
  }
  return unused;
}

std::string UnusedResponses::text() const {
  std::vector<std::string> signs;
  if (stated_neurons)
    signs.push_back(fmt::format("has fewer neurons than the {} it was extracted with", stated_neurons->to_double()));
  if (!columns.empty()) {
    signs.push_back(
        fmt::format("does not use the trace's response column{} {}", columns.size() == 1 ? "" : "s", abridge(columns)));
  }
  return "the program " + join(signs, ", and ");
}

void state_neuron_count(Program& program, std::span<const std::string> trace_columns) {
  const auto is_like_first = [&](const Neuron& neuron) {
    const NameFamily family = family_of(neuron.name);
    return family && family == family_of(program.neurons.front().name);
  };
  if (meta_number(program.meta, kNeuronCountKey)) return;
  if (UnusedResponses::of(program, trace_columns).any() || !std::ranges::all_of(program.neurons, is_like_first))
    program.meta.push_back({std::string(kNeuronCountKey), Rational::of_count(program.neurons.size())});
}

}  // namespace lpcheck

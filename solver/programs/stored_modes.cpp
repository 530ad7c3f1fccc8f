#include "solver/programs/stored_modes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "grammar/names.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/figures.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::array kModeFields{"share", "rule", "neurons", "actions", "next"};

std::string mode_key(std::size_t mode, std::size_t field) {
  return fmt::format("mode{}_{}", mode, kModeFields.at(field));
}

std::string shifts_text(const std::vector<Modes::Shift>& shifts) {
  std::vector<std::string> parts;
  for (const auto& [name, deviations] : shifts) parts.push_back(print_name(name) + (deviations > 0 ? " high" : " low"));
  return join(parts, ", ");
}

}  // namespace

std::string mode_name(std::size_t mode) { return fmt::format("mode[{}]", mode); }

void store_modes(const Modes& modes, Program& program) {
  for (std::size_t m = 0; m < modes.all.size(); ++m) {
    const Modes::Mode& mode = modes.all[m];
    const std::array<std::string, kModeFields.size()> texts{percent(mode.share), print(mode.rule),
                                                            shifts_text(mode.neurons), shifts_text(mode.actions),
                                                            mode.next ? mode_name(*mode.next) : ""};
    for (std::size_t f = 0; f < texts.size(); ++f) program.meta.push_back({mode_key(m, f), texts.at(f)});
  }
}

std::vector<std::vector<std::string>> stored_mode_rows(const Program& program) {
  for (std::vector<std::vector<std::string>> rows;;) {
    std::vector<std::string> row{mode_name(rows.size())};
    for (std::size_t f = 0; f < kModeFields.size(); ++f) {
      const auto entry = std::ranges::find(program.meta, mode_key(rows.size(), f), &Meta::key);
      if (entry == program.meta.end() || !std::holds_alternative<std::string>(entry->value)) return rows;
      row.push_back(printable(std::get<std::string>(entry->value)));
    }
    rows.push_back(std::move(row));
  }
}

std::vector<StoredMode> stored_modes(const Program& program) {
  std::vector<StoredMode> modes;
  for (const std::vector<std::string>& row : stored_mode_rows(program)) {
    double percentage = 0;
    std::ignore = std::from_chars(row[1].data(), row[1].data() + row[1].size(), percentage);
    modes.push_back({parse_query(row[2], program, row[0]).formula, percentage / 100});
  }
  return modes;
}

Query parse_with_modes(std::string_view text, const Program& program, std::string_view origin,
                       std::span<const std::string> extra_variables) {
  Neuron modes{"mode"};
  if (text.find(modes.name) != std::string_view::npos &&
      std::ranges::count(program.neurons, modes.name, &Neuron::name) == 0) {
    for (const StoredMode& mode : stored_modes(program))
      modes.rules.push_back({std::to_string(modes.rules.size()), mode.rule});
  }
  if (modes.rules.empty()) return parse_query(text, program, origin, extra_variables);
  Program extended = program;
  extended.neurons.push_back(std::move(modes));
  Query query = parse_query(text, extended, origin, extra_variables);
  std::erase_if(query.rules, [&](RuleRef rule) { return rule.neuron == program.neurons.size(); });
  return query;
}

}  // namespace lpcheck

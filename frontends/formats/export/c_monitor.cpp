// The code is the same for every program, and stands in monitor.c.in. This fills in its tables.
#include "frontends/formats/export/c_monitor.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>

#include "frontends/formats/export/c_comments.hpp"
#include "monitor_template.hpp"

namespace lpcheck {
namespace {

static_assert(Distance::kLanes == 8, "monitor.c.in writes out each lane");

/// The shortest decimal that reads back as the same number of its type.
template <typename Number>
std::string c_number(Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isinf(value)) return value > 0 ? "HUGE_VAL" : "-HUGE_VAL";
    std::string text = fmt::format("{}", value);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return std::is_same_v<Number, float> ? text + 'f' : text;
  } else {
    return fmt::format("{}", value);
  }
}

template <typename... Numbers>
std::string c_braces(Numbers... values) {
  return '{' + join(std::vector{c_number(values)...}, ", ") + '}';
}

/// C has no empty arrays, so one without items gets `filler`.
std::string c_array(std::string_view type, std::string_view name, const std::vector<std::string>& items,
                    std::string_view filler = "0") {
  constexpr std::size_t kWidth = 116;
  std::string text = fmt::format("static const {} monitor_{}[] = {{\n ", type, name);
  std::size_t line_start = text.size();
  for (const std::string& item : items) {
    if (text.size() - line_start + item.size() > kWidth) line_start = text.append("\n ").size();
    text += ' ' + item + ',';
  }
  return fmt::format("{}{}\n}};\n", text, items.empty() ? filler : "");
}

template <typename Number>
std::vector<std::string> c_numbers(const std::vector<Number>& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const Number value : values) items.push_back(c_number(value));
  return items;
}

std::string rule_tables(const Program& program, const StepScorer& scorer) {
  std::vector<std::string> neurons;
  std::vector<std::string> bands;
  std::size_t first_rule = 0;
  for (const StepScorer::Bands& own : scorer.bands()) {
    const std::size_t rules = program.neurons[neurons.size()].rules.size();
    neurons.push_back(c_braces(bands.size(), bands.size() + own.rules.size(), first_rule));
    for (std::size_t b = 0; b < own.rules.size(); ++b)
      bands.push_back(c_braces(own.lows[b], own.highs[b], own.rules[b] - first_rule));
    first_rule += rules;
  }
  std::vector<std::string> roots;
  for (const StepScorer::CompiledRule& rule : scorer.rules()) roots.push_back(c_number(rule.root));
  std::vector<std::string> nodes;
  for (const StepScorer::Node& node : scorer.nodes())
    nodes.push_back(c_braces(static_cast<int>(node.kind), node.bound, node.end));
  std::vector<std::string> bounds;
  for (const StepScorer::CompiledBound& bound : scorer.compiled_bounds())
    bounds.push_back(c_braces(bound.is_one_state ? 1 : 0, bound.index, bound.sign, bound.limit, bound.unit));
  return c_array("struct monitor_neuron", "neurons", neurons) + c_array("struct monitor_band", "bands", bands, "{0}") +
         c_array("long", "roots", roots) + c_array("struct monitor_node", "nodes", nodes, "{0}") +
         c_array("struct monitor_bound", "bounds", bounds, "{0}") +
         c_array("double", "directions", c_numbers(scorer.directions()));
}

std::string distance_tables(const Covariance& covariance, const Detector& detector) {
  std::vector<std::string> columns;
  for (const std::vector<std::size_t>* positions : {&covariance.neurons, &covariance.states}) {
    for (const std::size_t position : *positions)
      columns.push_back(c_braces(position, covariance.centres[columns.size()], covariance.scales[columns.size()]));
  }
  return fmt::format(
             "#define MONITOR_NEURON_COLUMNS {}\n#define MONITOR_COLUMNS {}\n#define MONITOR_LANES {}\n"
             "#define MONITOR_FURTHEST {}\n",
             covariance.neurons.size(), covariance.columns(), Distance::kLanes, c_number(Distance::kFurthest)) +
         c_array("struct monitor_column", "columns", columns) +
         c_array("float", "weights", c_numbers(detector.distance(true).weights())) +
         c_array("float", "response_weights", c_numbers(detector.distance(false).weights()));
}

std::string conflict_table(std::span<const Bits> earlier_conflicts) {
  std::vector<unsigned> bytes(triangle_start(earlier_conflicts.size()) / CHAR_BIT + 1);
  for (std::size_t rule = 0; rule < earlier_conflicts.size(); ++rule) {
    earlier_conflicts[rule].for_each([&](std::size_t earlier) {
      const std::size_t bit = triangle_start(rule) + earlier;
      bytes[bit / CHAR_BIT] |= 1U << (bit % CHAR_BIT);
    });
  }
  return "#define MONITOR_HAS_PAIRS\n" + c_array("unsigned char", "conflicts", c_numbers(bytes));
}

std::string test_tables(const Detector& detector) {
  std::vector<std::string> tests;
  for (const bool has_states : {false, true}) {
    const TestSettings& test = detector.settings(has_states);
    const Reference::Scores scores =
        detector.reference() ? detector.reference()->scores(has_states) : Reference::Scores();
    tests.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}}}", c_number(scores.floor), c_number(scores.mean),
                                c_number(scores.deviation), c_number(test.high_level), c_number(test.allowed_share),
                                c_number(test.most_repeats), c_braces(test.limits[0], test.limits[1], test.limits[2])));
  }
  std::string text;
  for (const auto& [name, value] : {std::pair("JUMP_ALLOWANCE", kJumpRule.allowance),
                                    {"JUMP_CAP", kJumpRule.cap},
                                    {"SHIFT_ALLOWANCE", kShiftRule.allowance},
                                    {"SHIFT_CAP", kShiftRule.cap},
                                    {"DATING_ALLOWANCE", kDatingRule.allowance},
                                    {"DATING_CAP", kDatingRule.cap},
                                    {"SHARE_FOR_DATING", kLeastShareForDating},
                                    {"STEPS_IN_MEAN", kStepsInRunningMean},
                                    {"RESTING_MOTION", kRestingMotion},
                                    {"WEIGHT_STEP", kFingerprintWeightStep}})
    text += fmt::format("#define MONITOR_{} {}\n", name, c_number(value));
  return text + c_array("struct monitor_test", "tests", tests);
}

std::string c_heading(const Program& program, const Detector& detector) {
  std::string text;
  if (detector.basis() != Detector::Basis::kPlainRules) {
    text += fmt::format("   Its limits are for --false-alarms-per-hour {:g}, with a step every {:g} s.\n",
                        detector.rate().false_alarms_per_hour, detector.rate().period);
  }
  if (const std::optional<std::string> shortfall = detector.shortfall())
    text += fmt::format("   A warning about its program: {}.\n", *shortfall);
  return text + c_comment_on_assumptions() + c_comment_on("responses", program.neuron_names()) +
         c_comment_on("state", detector.rules().states());
}

}  // namespace

std::string c_monitor(const Program& program, const Detector& detector, std::span<const Bits> earlier_conflicts) {
  std::string tables = test_tables(detector) + rule_tables(program, detector.rules());
  if (detector.reference()) tables += distance_tables(detector.reference()->covariance, detector);
  if (!earlier_conflicts.empty()) tables += conflict_table(earlier_conflicts);
  const std::string sizes = fmt::format("#define MONITOR_NEURONS {}\n#define MONITOR_STATES {}\n",
                                        program.neurons.size(), detector.rules().states().size());
  // From the bottom up, so that no user's name is searched for a mark.
  std::string text = assets::monitor_c_in;
  for (const auto& [mark, part] : {std::pair<std::string_view, std::string>("@TABLES@\n", tables),
                                   {"@SIZES@\n", sizes},
                                   {"@HEADING@\n", c_heading(program, detector)}})
    text.replace(text.find(mark), mark.size(), part);
  return text;
}

}  // namespace lpcheck

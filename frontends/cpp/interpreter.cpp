#include "lpcheck/interpreter.hpp"

#include "frontends/cpp/access.hpp"
#include "lib/monitor/scorer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck::api {

struct Interpreter::Tables {
  Tables(RuleJudge& judge, std::string_view file)
      : numbering(judge.program()),
        scorer(judge.program(), file),
        widened_state(scorer.states().size()),
        pairs_suffice(judge.joint_checks() == ConflictJudge::JointChecks::kNone),
        alone(judge.pairs().alone),
        clashes(alone.size(), Bits(alone.size())),
        domain(ranges_of(judge.domain().ranges, judge.domain().variables)),
        numbers(numbering.neurons()),
        rules(numbering.neurons(), kUncovered),
        ranges(domain) {
    for (const auto& [a, b] : judge.pairs().conflicting) clashes[b].set(a);
    for (RuleNumber rule = 0; rule < alone.size(); ++rule) {
      const Box box = Box::implied_by(judge.reduced(rule).value_or(judge.formula(rule)));
      claimed.push_back(ranges_of(box, judge.domain().variables));
    }
  }

  static std::vector<Range> ranges_of(const Box& box, const std::vector<std::string>& states) {
    std::vector<Range> all;
    for (const std::string& name : states) {
      const Interval side = box.side(name);
      all.push_back({side.low ? enclose(side.low->value).low : Enclosure::whole().low,
                     side.high ? enclose(side.high->value).high : Enclosure::whole().high});
    }
    return all;
  }

  template <typename Response>
  Verdict step(std::size_t count, const Response& response) {
    if (count != rules.size()) throw Error(fmt::format("expected {} responses, found {}", rules.size(), count));
    std::ranges::copy(domain, ranges.begin());
    bool certain = pairs_suffice;
    bool conflict = false;
    for (std::size_t n = 0; n < count; ++n) {
      const double value = response(n);
      const RuleNumber rule = numbers[n] = std::isfinite(value) ? numbering.infer(n, value) : kNoRule;
      rules[n] = rule == kNoRule ? kUncovered : static_cast<int>(rule - numbering.first_rule(n));
      certain = certain && rule != kNoRule && alone[rule] == lpcheck::Verdict::kSat;
      if (rule == kNoRule) continue;
      const auto excluded = [&](RuleNumber earlier) { return earlier != kNoRule && clashes[rule].test(earlier); };
      conflict = conflict || alone[rule] == lpcheck::Verdict::kUnsat ||
                 std::ranges::any_of(std::span(numbers).first(n), excluded);
      for (std::size_t s = 0; s < ranges.size(); ++s)
        ranges[s] = {std::max(ranges[s].low, claimed[rule][s].low), std::min(ranges[s].high, claimed[rule][s].high)};
    }
    return conflict ? Verdict::kConflict : certain ? Verdict::kConsistent : Verdict::kUnknown;
  }

  template <typename Number>
  double score(std::span<const Number> responses, std::span<const Number> state) {
    if (responses.size() != rules.size() || state.size() != widened_state.size()) {
      throw Error(fmt::format("expected {} responses and {} states, found {} and {}", rules.size(),
                              widened_state.size(), responses.size(), state.size()));
    }
    const auto is_finite = [](Number value) { return std::isfinite(value); };
    if (!std::ranges::all_of(responses, is_finite) || !std::ranges::all_of(state, is_finite)) return HUGE_VAL;
    std::ranges::copy(state, widened_state.begin());
    return scorer.score(responses, widened_state).value;
  }

  lpcheck::Interpreter numbering;
  StepScorer scorer;
  std::vector<double> widened_state;
  bool pairs_suffice;
  // By rule number. A rule's clashes are those with earlier neurons' rules.
  std::vector<lpcheck::Verdict> alone;
  std::vector<Bits> clashes;
  std::vector<std::vector<Range>> claimed;
  std::vector<Range> domain;
  // Of the last step.
  std::vector<RuleNumber> numbers;
  std::vector<int> rules;
  std::vector<Range> ranges;
};

Interpreter::Interpreter(const Program& program)
    : tables_(with_public_errors([&] {
        const ProgramFile& file = Access::data(program).file;
        require_interpreter(file.program, file.name);
        Analysis analysis(file, {});
        return std::make_unique<Tables>(analysis.judge(), file.name);
      })) {}

Interpreter::~Interpreter() = default;
Interpreter::Interpreter(Interpreter&& other) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&& other) noexcept = default;

Interpreter::Verdict Interpreter::step(std::span<const double> responses) {
  return tables_->step(responses.size(), [&](std::size_t n) { return responses[n]; });
}

Interpreter::Verdict Interpreter::step(std::span<const float> responses) {
  return tables_->step(responses.size(), [&](std::size_t n) { return widen_by_decimal(responses[n]); });
}

double Interpreter::score(std::span<const double> responses, std::span<const double> state) {
  return tables_->score(responses, state);
}

double Interpreter::score(std::span<const float> responses, std::span<const float> state) {
  return tables_->score(responses, state);
}

std::span<const int> Interpreter::rules() const { return tables_->rules; }
std::span<const Interpreter::Range> Interpreter::ranges() const { return tables_->ranges; }

}  // namespace lpcheck::api

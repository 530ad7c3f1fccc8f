// DAgger (Ross, Gordon and Bagnell, 2011): the rules drive, the teacher says what it would have done, and the rules are
// fitted again to all that it has said. Rounds are judged by return, since a close fit can still drive badly.
#include "frontends/jobs/distill/distill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/stored_path.hpp"
#include "frontends/jobs/learning/round_file.hpp"
#include "frontends/render/layout.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "lib/distill/teacher.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Scoring a cut costs the cube of this.
constexpr std::size_t kMostStatesOfLinearRules = 256;
constexpr std::size_t kMostDemonstrations = 200'000;

double mean_return_of(const std::vector<double>& returns) { return mean_of(returns, std::nullopt).value.value_or(0); }

class Distiller {
 public:
  explicit Distiller(DistillRequest request)
      : request_(std::move(request)),
        source_(request_.network, request_.simulator, request_.trace, request_.episodes, request_.seed),
        teacher_(request_.network.policy.policy),
        actions_(ActionSpace::of(teacher_, source_.simulator(), known_task(teacher_))) {
    if (request_.tree.is_linear && !actions_.discrete && source_.state_names().size() > kMostStatesOfLinearRules)
      refuse("linear rules can have at most {} states, and there are {}; give --constant", kMostStatesOfLinearRules,
             source_.state_names().size());
  }

  DistillResult run() && {
    // Without a gate nothing can fail, and the output is replaced as any other is.
    std::optional<RoundFile> guarded;
    if (request_.output && request_.min_return) guarded.emplace(*request_.output);
    if (request_.output) std::ignore = OutputFile(*request_.output);
    DistillResult result{.output = guarded ? guarded->path() : request_.output,
                         .binding = source_.binding(),
                         .source = source_.name(),
                         .discrete = actions_.discrete,
                         .min_return = request_.min_return,
                         .warnings = source_.binding().warnings(),
                         .notes = source_.notes()};
    learn(result);
    measure(result);
    const bool earns_too_little = request_.min_return && !(mean_return_of(result.returns) >= *request_.min_return);
    result.status = earns_too_little ? Status::kFail : Status::kPass;
    if (!guarded) return result;
    if (!earns_too_little && !AssumptionLog::any_open()) guarded->promote();
    result.output = guarded->path();
    if (!guarded->note().empty()) result.notes.push_back(guarded->note());
    return result;
  }

 private:
  [[nodiscard]] RulePolicy blank_policy() const {
    const auto end = [](double limit) {
      return std::isfinite(limit) ? std::optional(Bound{Rational::of_decimal(limit)}) : std::nullopt;
    };
    RulePolicy policy{.states = source_.state_names(), .choices = actions_.discrete ? actions_.outputs.size() : 0};
    for (const Enclosure limits : actions_.limits) policy.limits.push_back({end(limits.low), end(limits.high)});
    return policy;
  }

  /// As its text reads back.
  [[nodiscard]] ProgramFile file_of(const RulePolicy& policy) const {
    Program program = program_of(policy);
    program.meta.push_back({"teacher", stored_path(request_.network.policy.name)});
    if (!source_.observation().empty() && source_.observation() != join(policy.states, ","))
      program.meta.push_back({"observation", source_.observation()});
    keep_open(program);
    const Simulator* simulator = source_.simulator();
    const Task* task = simulator == nullptr ? known_task(teacher_) : simulator->is_callers ? nullptr : &simulator->task;
    if (task != nullptr && task->state_names == policy.states) {
      program.meta.push_back({"task", task->name});
      for (const auto& [key, value] : task->variant) program.meta.push_back({key, value});
    }
    const std::string name = printable(request_.output.value_or("the distilled rules"));
    return {name, parse_program(print(program), name)};
  }

  /// With constant actions the cuts do all the steering, and those that fit best often steer badly. So several trees
  /// are grown, and a few episodes choose among them.
  [[nodiscard]] ProgramFile fit(const Demonstrations& shown, std::size_t round) const {
    constexpr std::size_t kVariants = 8;
    ModelTreeOptions options = request_.tree;
    ProgramFile best = file_of(fit_model_tree(blank_policy(), shown, options));
    if (source_.simulator() == nullptr || (options.is_linear && !actions_.discrete)) return best;
    const auto screen = [&](const ProgramFile& file) {
      return mean_return_of(source_.steps(policy_of(file).policy, StepSource::Use::kScreening).returns);
    };
    double most = screen(best);
    for (std::size_t variant = 1; variant < kVariants; ++variant) {
      options.variant = round * kVariants + variant;
      ProgramFile other = file_of(fit_model_tree(blank_policy(), shown, options));
      if (const double earned = screen(other); earned > most) {
        best = std::move(other);
        most = earned;
      }
    }
    return best;
  }

  void learn(DistillResult& result) const {
    using enum StepSource::Use;
    const bool has_simulator = source_.simulator() != nullptr;
    const std::size_t rounds = has_simulator ? request_.rounds : 1;
    const double teacher_return = mean_return_of(source_.steps(teacher_, kChoosing).returns);
    Steps steps = source_.steps(teacher_, kTraining);
    const Teacher teacher(teacher_, actions_, steps);
    Demonstrations shown;
    double best = 0;
    for (std::size_t round = 1;; ++round) {
      teacher.demonstrate(steps, kMostDemonstrations / std::min<std::size_t>(rounds, 100), shown);
      const ProgramFile file = fit(shown, round);
      const Policy student = policy_of(file).policy;
      const double earned = mean_return_of(source_.steps(student, kChoosing).returns);
      const bool is_best = round == 1 || earned > best;
      if (is_best) {
        if (result.output) save_program(file.program, *result.output);
        best = earned;
        result.file = file;
        result.best_round = round;
      }
      if (request_.note && has_simulator) {
        request_.note(fmt::format("round {} of {}: return {}, the teacher's {}{}", round, rounds, decimals(earned, 1),
                                  decimals(teacher_return, 1), is_best && request_.output ? " (saved)" : ""));
      }
      result.rounds = round;
      if (round == rounds || best >= teacher_return) return;
      steps = source_.steps(student, kTraining, round);
    }
  }

  void measure(DistillResult& result) const {
    const PolicyFile student = policy_of(result.file);
    const Steps steps = source_.steps(student.policy, StepSource::Use::kReporting);
    result.leaves = student.rules->rules.size();
    result.steps = steps.size();
    result.returns = steps.returns;
    result.teacher_returns = source_.steps(teacher_, StepSource::Use::kReporting).returns;

    const ActionGaps gaps = actions_.gaps(
        evaluate_slots(teacher_.graph, actions_.outputs, steps.observations),
        evaluate_slots(student.policy.graph, ActionSpace::of(student.policy, nullptr, nullptr).outputs, steps.states));
    result.largest_gap = gaps.largest;
    result.mean_gap = gaps.mean;
    if (source_.simulator() == nullptr)
      result.notes.emplace_back(
          "Without a simulator the return is unknown: rules that fit a trace well can still drive badly.");
  }

  DistillRequest request_;
  StepSource source_;
  const Policy& teacher_;
  ActionSpace actions_;
};

}  // namespace

DistillResult distill(DistillRequest request) {
  if (request.tree.leaves == 0 || request.tree.leaves > kMostPolicyRules)
    refuse("--leaves must be from 1 to {}", kMostPolicyRules);
  if (request.rounds == 0) refuse("--rounds must be at least 1");
  if (request.min_return && !request.simulator)
    refuse("--min-return needs --env: a trace does not tell what the rules would earn");
  if (request.output == "-") refuse("distill saves each better round, so --output must be a file");
  if (request.output) require_program_path(*request.output);
  return Distiller(std::move(request)).run();
}

}  // namespace lpcheck

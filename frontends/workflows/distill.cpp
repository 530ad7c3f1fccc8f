#include "frontends/workflows/distill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/stored_path.hpp"
#include "frontends/workflows/round_file.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "lib/learning/dagger.hpp"
#include "lib/support/error.hpp"
#include "lib/support/figures.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Scoring a cut costs the cube of this.
constexpr std::size_t kMostStatesOfLinearRules = 256;

class Distiller {
 public:
  explicit Distiller(DistillRequest request)
      : request_(std::move(request)),
        source_(step_source(request_)),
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
  /// As its text reads back.
  [[nodiscard]] ProgramFile file_of(const RulePolicy& policy) const {
    Program program = program_of(policy);
    program.meta.push_back({"teacher", stored_path(request_.network.policy.name)});
    if (!source_.observation().empty() && source_.observation() != join(policy.states, ","))
      program.meta.push_back({"observation", source_.observation()});
    keep_open(program);
    const Task* simulator = source_.simulator();
    const Task* task = simulator == nullptr ? known_task(teacher_) : simulator->is_bundled ? simulator : nullptr;
    if (task != nullptr && task->state_names == policy.states) {
      program.meta.push_back({"task", task->name});
      for (const auto& [key, value] : task->variant) program.meta.push_back({key, value});
    }
    const std::string name = printable(request_.output.value_or("the distilled rules"));
    return {name, parse_program(print(program), name)};
  }

  void learn(DistillResult& result) const {
    const auto keep = [&](const DaggerRound& round, const RulePolicy& rules) {
      if (round.is_best) {
        result.file = file_of(rules);
        result.best_round = round.number;
        if (result.output) save_program(result.file.program, *result.output);
      }
      result.rounds = round.number;
      if (!request_.note || source_.simulator() == nullptr) return;
      request_.note(fmt::format("round {} of {}: return {}, the network's {}{}", round.number, request_.rounds,
                                decimals(round.earned, 1), decimals(round.teacher_earned, 1),
                                round.is_best && request_.output ? " (saved)" : ""));
    };
    const auto build = [&](const RulePolicy& rules) { return policy_of(file_of(rules)).policy; };
    imitate_with_rules(teacher_, actions_, source_, {request_.tree, request_.rounds, build, keep});
  }

  void measure(DistillResult& result) const {
    const PolicyFile student = policy_of(result.file);
    const Steps steps = source_.steps(student.policy, StepSource::Use::kReporting);
    result.leaves = student.rules->rules.size();
    result.steps = steps.size();
    result.returns = steps.returns;
    const Steps taught = source_.steps(teacher_, StepSource::Use::kReporting);
    result.teacher_returns = taught.returns;
    if (source_.tells_failures()) result.failures = {taught.failures(), steps.failures()};

    const ActionGaps gaps = actions_.gaps(
        evaluate_slots(teacher_.graph, actions_.outputs, steps.observations, Numbers::kOwn),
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
  if (request.min_return && !(request.simulator && request.simulator->has_rewards))
    refuse("--min-return needs --env, with rewards: a trace does not tell what the rules would earn");
  if (request.output == "-") refuse("distill saves each better round, so --output must be a file");
  if (request.output) require_program_path(*request.output);
  return Distiller(std::move(request)).run();
}

}  // namespace lpcheck

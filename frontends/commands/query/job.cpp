#include <fmt/format.h>

#include "frontends/commands/declaration/plant_option.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/query/output.hpp"
#include "frontends/commands/query/reachable.hpp"
#include "frontends/formats/traces/csv_writer.hpp"
#include "frontends/io/output_file.hpp"

namespace lpcheck {
namespace {

class QueryJob : public Job {
 public:
  QueryJob()
      : Job({"query", "Ask which states satisfy a formula over rules and variables",
             "policy.lp 'z0[1] and not z3[2] and theta > -1'", kVerdictFormats}) {
    program_.declare(options());
    options().add("formula", "FORMULA", request_.formula, "z0[1] stands for rule 1 of neuron z0").positional();
    options().add("implies", "FORMULA", request_.implies,
                  "Prove that every such state satisfies this too, or refute it");
    options().add("witnesses", "N", request_.witnesses, "Show up to N varied example states");
    add_trace(options(), request_.trace, "Count the recorded steps that match");
    options().add("rows", "OUT.csv", rows_, "Write the matching rows; - is standard output").as(Option::Type::kOutput);
    policy_.declare(options(), "A network, whose responses (z0) and actions (a0) the formulas may then name");
    policy_.declare_states(options());
    policy_.declare_history(options());
    plant_.declare(options());
    add_timeout(options(), request_.timeout,
                fmt::format("Past it, answers are unknown (default: none, or {} with --policy)", kSecondsForNetwork));
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override {
    std::optional<OutputFile> rows;
    if (rows_) {
      request_.rows = [&file = rows.emplace(*rows_)](std::span<const std::string> fields) {
        file.write(csv_line(fields));
      };
    }
    request_.plant = plant_.load();
    request_.network = policy_.load();
    const auto found = std::make_shared<QueryResult>(query(program_.load(), request_));
    if (rows) rows->commit();

    JobResult result = judged(described(found), found->status(), found->file.name);
    if (found->reachable && found->reachable->scope.binding)
      result.warnings = found->reachable->scope.binding->warnings();
    if (found->scope) result.warnings = found->scope->binding.warnings();
    result.is_aside = rows_ == "-";
    return result;
  }

  ProgramOption program_;
  PolicyOption policy_;
  PlantOption plant_;
  QueryRequest request_;
  std::optional<std::string> rows_;
};

}  // namespace

std::unique_ptr<Job> query_job() { return std::make_unique<QueryJob>(); }

}  // namespace lpcheck

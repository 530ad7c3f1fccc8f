#include <fmt/format.h>

#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/formats/stored/proof_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/recurrent.hpp"
#include "frontends/report/verify/simulation.hpp"
#include "frontends/workflows/verify.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void write_proofs(const VerifyResult& result, OutputFile& file) {
  file.write(proof_file_header());
  for (const RequirementResult& requirement : result.requirements) {
    if (requirement.proof && requirement.proof->saved) file.write(proof_lines(*requirement.proof->saved));
  }
}

class VerifyJob : public Job {
 public:
  VerifyJob()
      : Job({"verify",
             "Decide a file of requirements for a network, or check them on a trace",
             "requirements.lp --policy policy.onnx -o report.html",
             {"text", "json", "junit", "sarif", "markdown", "vnncomp"}}) {
    specification_.declare(options(), "spec", "SPEC", "A .lp or .lpb file with require lines, or a VNN-LIB file")
        .positional();
    policy_.declare(options(), "The network to decide them for");
    policy_.declare_states(options());
    policy_.declare_history(options());
    add_trace(options(), request_.trace, "Recorded steps to check them on, and to search from");
    rules_.declare(options(), "program", "RULES.lp", "The rules that requirements name, as in z0[1]");
    add_environment(options(), environment_, "What gives the states and the observation, and a plant if it has one");
    add_timeout(options(), timeout_,
                fmt::format("For each requirement; past it, its verdict is unknown (default: {})", kSecondsForNetwork));
    options().add("gap", "G", request_.gap, "Bracket the share of each premise that fails, to within this");
    add_output(options(), "REPORT.html", output_,
               "Write a page with a picture of each failure; with --format vnncomp, the result file");
    options()
        .add("violations", "OUT.csv", violations_, "Write states that break a requirement")
        .as(Option::Type::kOutput);
    options()
        .add("trajectory", "OUT.csv", trajectory_, "Write the trajectories that break a requirement, as a trace")
        .as(Option::Type::kOutput);
    options()
        .add("proofs", "OUT.jsonl", proofs_, "Save a proof of each requirement that is proved")
        .as(Option::Type::kOutput);
    options()
        .add("check-proofs", "PROOFS.jsonl", saved_proofs_,
             "Have a small, separate checker confirm saved proofs, in place of a search")
        .as(Option::Type::kPath);
    options().add("runs", "N", simulation_.runs,
                  "For a simulated robot: the runs that measure a rate (default: 1000, or more for a small one)");
    options().add("seed", "N", simulation_.seed, "The seed of those runs");
    options()
        .add("envelope", "OUT.lp", envelope_, "For a simulated robot: write rules for where it seldom fails")
        .as(Option::Type::kOutput);
    options().flag("verbose", verbose_, "Show every requirement and state, however many there are");
    options().find("spec")->from_project(nullptr, "requirements");
    for (const char* name : {"policy", "box"}) options().find(name)->from_project();
    take_projects_log(options());
  }

 private:
  JobResult run(const Console& console) override {
    const Specification specification = specification_.path() != nullptr
                                            ? load_specification(*specification_.path())
                                            : Specification(specification_.load_with_or_without_neurons());
    const auto* file = std::get_if<ProgramFile>(&specification);
    if (const std::optional<ProgramFile> robot = file != nullptr ? robot_for(*file, environment_) : std::nullopt)
      return simulate(*robot, *file, console);
    refuse_given({"runs", "envelope"}, "a plant with a model");
    prepare_request(console);
    if (is_only_of_trajectories(specification)) {
      // A project's log and box are there for its other work.
      if (options().find("trace")->config_line) request_.trace = {};
      if (options().find("box")->config_line && request_.network) request_.network->box.reset();
    }
    use_environment(environment_, file, simulation_.seed, request_);
    const bool has_result_file = std::holds_alternative<VnnLibFile>(specification) && request_.network;
    if (console.format == "vnncomp" && !has_result_file) refuse("--format vnncomp is for a VNN-LIB file with --policy");
    // They are opened first, so that a bad path does not cost the work.
    const std::shared_ptr<OutputFile> output = output_ ? std::make_shared<OutputFile>(*output_) : nullptr;
    std::optional<OutputFile> violations;
    if (violations_) violations.emplace(*violations_);
    std::optional<OutputFile> proofs;
    if (proofs_) proofs.emplace(*proofs_);
    std::optional<OutputFile> trajectory;
    if (trajectory_) trajectory.emplace(*trajectory_);

    const auto found = std::make_shared<const VerifyResult>(verify(specification, request_));
    std::string result_file = has_result_file ? to_vnncomp(*found, std::get<VnnLibFile>(specification).property) : "";
    if (output && !writes_page(console)) {
      output->write(result_file);
      output->commit();
    }
    if (proofs) {
      write_proofs(*found, *proofs);
      proofs->commit();
    }
    if (violations) {
      violations->write(violations_csv(*found));
      violations->commit();
    }

    if (trajectory) {
      if (!found->loop_scope && !(found->scope && found->scope->memory))
        refuse("--trajectory needs a requirement that says always or eventually, or a recurrent policy");
      const bool has_trajectory = std::ranges::any_of(
          found->requirements, [](const RequirementResult& each) { return each.loop && each.witness; });
      trajectory->write(has_trajectory || !found->scope ? trajectories_csv(*found) : histories_csv(*found));
      trajectory->commit();
    }

    JobResult result{document_of(found, verbose_)};
    result.text = [text = result.text, wrote = wrote_line(output_) + wrote_line(proofs_) + wrote_line(violations_) +
                                               wrote_line(trajectory_)](TextStyle style) {
      return text(style) + wrote;
    };
    if (writes_page(console)) result.page = output;
    if (has_result_file) result.other_formats["vnncomp"] = [result_file] { return result_file; };
    result.is_aside = takes_standard_output();
    return result;
  }

  void refuse_given(std::initializer_list<const char*> names, std::string_view needed) {
    for (const char* name : names) {
      if (options().find(name)->is_from_caller()) refuse("--{} is for {}", name, needed);
    }
  }

  JobResult simulate(const ProgramFile& robot, const ProgramFile& specification, const Console& console) {
    refuse_given({"trace", "where", "program", "state", "observation", "box", "history", "gap", "violations", "proofs",
                  "check-proofs"},
                 "proofs and logs, and " + robot.name + " is simulated");
    if (envelope_) require_program_path(*envelope_);
    const std::optional<NetworkRequest> network = policy_.load();
    const std::shared_ptr<OutputFile> page = output_ ? std::make_shared<OutputFile>(*output_) : nullptr;
    std::optional<CsvSink> trajectory;
    if (trajectory_) trajectory.emplace(*trajectory_);
    if (envelope_) std::ignore = OutputFile(*envelope_);
    simulation_.wants_envelopes = envelope_.has_value();
    simulation_.timeout = timeout_;
    simulation_.progress = console.progress;
    simulation_.catch_interrupt = console.catch_interrupt;
    const auto found = std::make_shared<const SimulationResult>(
        verify_by_simulation(robot, specification, network ? &network->policy : nullptr, simulation_));

    JobResult result{document_of(found)};
    if (trajectory) {
      record_failing_runs(*found, *trajectory);
      trajectory->commit();
    }
    if (Program envelope = envelope_program(*found); !envelope.neurons.empty()) {
      save_program(envelope, envelope_.value());
      result.program = {printable(*envelope_), std::move(envelope)};
    } else if (envelope_) {
      result.warnings.push_back(printable(*envelope_) + " was not written, since no envelope was found");
    }
    result.text = [text = result.text, wrote = wrote_line(output_) + wrote_line(trajectory_) +
                                               (result.program ? wrote_line(envelope_) : "")](TextStyle style) {
      return text(style) + wrote;
    };
    result.page = page;
    result.is_aside = takes_standard_output();
    return result;
  }

  [[nodiscard]] bool writes_page(const Console& console) const {
    return output_ && (console.format != "vnncomp" || has_extension(*output_, ".html"));
  }

  void prepare_request(const Console& console) {
    request_.network = policy_.load();
    request_.note = console.note;
    request_.catch_interrupt = console.catch_interrupt;
    request_.makes_proofs = proofs_.has_value();
    if (saved_proofs_) request_.proofs = std::make_shared<const ProofFile>(load_proof_file(*saved_proofs_));
    if (rules_.given()) request_.rules = rules_.load();
    request_.timeout = timeout_.value_or(kSecondsForNetwork);
    if (console.format == "vnncomp") request_.detail = VerifyRequest::Detail::kWitness;
    if (writes_page(console) || violations_) request_.detail = VerifyRequest::Detail::kStates;
  }

  ProgramOption specification_;
  ProgramOption rules_;
  PolicyOption policy_;
  VerifyRequest request_;
  EnvironmentRequest environment_;
  SimulationRequest simulation_;
  std::optional<std::string> envelope_;
  std::optional<double> timeout_;
  std::optional<std::string> output_;
  std::optional<std::string> proofs_;
  std::optional<std::string> saved_proofs_;
  std::optional<std::string> violations_;
  std::optional<std::string> trajectory_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> verify_job() { return std::make_unique<VerifyJob>(); }

}  // namespace lpcheck

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/environment.hpp"
#include "frontends/binding/recording.hpp"
#include "frontends/commands/declaration/job.hpp"
#include "lib/interpret/extraction.hpp"

/// Groups of options that several jobs take.
namespace lpcheck {

/// A program that is given as a path, or as it is.
class ProgramOption {
 public:
  Option& declare(Options& options, const std::string& name, std::string placeholder, std::string help);
  /// The usual first argument.
  void declare(Options& options) { declare(options, "program", "PROGRAM", "A .lp or .lpb file").positional(); }

  [[nodiscard]] bool given() const { return value_.has_value(); }
  /// Null if it is not given as a path.
  [[nodiscard]] const std::string* path() const { return value_ ? std::get_if<std::string>(&*value_) : nullptr; }
  /// It is an InputError if it has no neurons.
  [[nodiscard]] ProgramFile load() const;
  [[nodiscard]] ProgramFile load_with_or_without_neurons() const;

 private:
  std::optional<Argument> value_;
};

/// A policy, with the options that bind its roles and tie it to states.
class PolicyOption {
 public:
  /// `policy`, and the options on its layer, action, inputs and memory.
  Option& declare(Options& options, std::string help);
  /// Those options alone, for a job that takes its policies otherwise.
  void declare_binding(Options& options);
  void declare_action_columns(Options& options);
  void declare_box(Options& options, const std::string& help);
  /// `state`, `observation` and `box`, for proofs over a program's states.
  void declare_states(Options& options);
  /// `history`, for proofs that take a recurrent policy.
  void declare_history(Options& options);

  /// Nothing if no policy is given, in which case its other options are an InputError.
  [[nodiscard]] std::optional<NetworkRequest> load() const;
  /// The same for a policy that is to act in an environment. Twice the outputs that the task needs are taken as a mean
  /// and its spread.
  [[nodiscard]] std::optional<NetworkRequest> load_for(const EnvironmentRequest& environment) const;
  /// For a path, or a network that a caller of the library holds.
  [[nodiscard]] NetworkRequest request_for(const Argument& value) const;
  [[nodiscard]] NetworkRequest request_for(PolicyFile file) const;
  [[nodiscard]] const BindingOptions& binding() const { return binding_; }

  StateMapping mapping;
  std::optional<std::string> box;

 private:
  void complete(NetworkRequest& request) const;

  std::optional<Argument> value_;
  BindingOptions binding_;
  std::optional<std::string> action_columns_;
  std::optional<std::string> arithmetic_;
  const Option* box_option_ = nullptr;
  std::optional<std::size_t> history_;
};

/// A policy as the first argument, and the episodes to run it on.
struct EpisodeOptions {
  void declare(Options& options);
  [[nodiscard]] Task task_for(const NetworkRequest& network) const {
    return under_conditions(open_environment(environment, &network), conditions);
  }

  PolicyOption policy;
  EnvironmentRequest environment;
  std::vector<std::string> conditions;
  EpisodePlan plan;
};

enum class Sharded : bool { kRefused, kAccepted };
/// `trace`, which may repeat, and the options on how it is read.
Option& add_trace(Options& options, TraceSource& source, std::string help, Sharded sharded = Sharded::kRefused);
/// For a job that runs a policy on a log of states: a project supplies its own log, and how to read it.
void take_projects_log(Options& options);
void add_where(Options& options, TraceSource& source);
/// `state`, with that help, and `observation`.
void add_state_mapping(Options& options, StateMapping& mapping, const std::string& placeholder,
                       const std::string& help);
/// `purpose` opens its help.
Option& add_environment(Options& options, EnvironmentRequest& environment, const std::string& purpose);
Option& add_model(Options& options, std::optional<std::string>& model);
Option& add_return_tolerance(Options& options, std::optional<double>& tolerance);
Option& add_output(Options& options, const std::string& placeholder, std::optional<std::string>& path,
                   const std::string& help);
void add_tree_options(Options& options, ExtractionOptions& extraction);
/// The kinds of finding to demote to notes.
void add_allow(Options& options, std::vector<std::string>& lists, const std::string& kinds);
void add_timeout(Options& options, std::optional<double>& timeout,
                 std::string help = "The time for the whole command; past it, answers are unknown (default: none)");
/// The timeout and the engine.
void add_solver_options(Options& options, SolverOptions& solver);
void add_resampling_seed(Options& options, std::uint64_t& seed);

}  // namespace lpcheck

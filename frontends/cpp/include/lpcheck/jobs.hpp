#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lpcheck/network.hpp"
#include "lpcheck/program.hpp"
#include "lpcheck/trace.hpp"

/// The commands of the same names as functions. Options are their flags, and what is left out has the same default.
/// run_command() in commands.hpp has every command and option.
/// Each throws an Error for bad input, and may be called from several threads at once.
namespace lpcheck::api {

/// The command's exit code.
enum class Status : std::uint8_t { kPass = 0, kFail = 1, kUndecided = 3 };

struct LPCHECK_PUBLIC Result {
  Status status = Status::kUndecided;
  /// What the command prints, by `--format`: `text` and `json`; from a check also `junit`, `sarif` and `markdown`; and
  /// from a report also `html`.
  std::map<std::string, std::string> formats;
  /// One that the command made. From certify(), the proved box of each `when` line.
  std::optional<Program> program = {};
  std::vector<std::string> warnings = {};

  [[nodiscard]] bool passed() const { return status == Status::kPass; }
  [[nodiscard]] const std::string& text() const { return formats.at("text"); }
  [[nodiscard]] const std::string& json() const { return formats.at("json"); }
  /// A number of the JSON by its pointer, as `/trace/conflict_rate`. Nothing if it is null; an Error if there is none.
  [[nodiscard]] std::optional<double> number(const std::string& pointer) const;
};

struct ExtractOptions {
  /// Names or globs, separated by commas.
  std::string state;
  std::string neurons;
  std::optional<std::size_t> max_depth = {};
  std::optional<double> min_leaf = {};
  std::optional<double> ccp_alpha = {};
  bool relative_alpha = false;
  bool ranges = false;
  /// Fits on a seeded sample of this many episodes. A trace of shards needs it.
  std::optional<std::size_t> episodes = {};
  std::uint64_t seed = 0;
  std::optional<double> timeout = {};
  /// Calibrates the rules for this share of conflicting steps. Above 16 neurons 0.05 is the default.
  std::optional<double> conflict_rate = {};
  /// `trees` asks for the paper's rules at any width.
  std::optional<std::string> shape = {};
};
LPCHECK_PUBLIC Result extract(const Trace& trace, const ExtractOptions& options);

struct CheckOptions {
  std::optional<Trace> trace = {};
  /// Limits by flag, as `{{"max-conflict-rate", 0.2}}`. An unknown name is an Error.
  std::map<std::string, double> gates = {};
  std::vector<std::string> allow = {};
  /// The paths of an earlier JSON result, and of a TOML file of gates.
  std::optional<std::string> baseline = {};
  std::optional<std::string> config = {};
  std::optional<std::size_t> top = {};
  std::uint64_t seed = 0;
  std::optional<double> timeout = {};
  /// `auto` or `z3`.
  std::string engine = "auto";
  /// A folder to write each obligation to, as an SMT-LIB script. Only check() takes it.
  std::optional<std::string> proofs = {};
};
LPCHECK_PUBLIC Result check(const Program& program, const CheckOptions& options = {});
/// It needs a trace.
LPCHECK_PUBLIC Result report(const Program& program, const CheckOptions& options,
                             const std::optional<Network>& network = {});

struct MetricsOptions {
  std::uint64_t seed = 0;
  std::optional<double> timeout = {};
  std::string engine = "auto";
};
LPCHECK_PUBLIC Result metrics(const Program& program, const Trace& trace, const MetricsOptions& options = {});

/// Limits a question to the states that a policy can reach.
struct Reachable {
  /// `pendulum` or `cartpole`.
  std::optional<std::string> env = {};
  /// A program with a plant or a start.
  std::optional<Program> plant = {};
  std::optional<double> horizon = {};
};

struct QueryOptions {
  std::optional<std::string> implies = {};
  std::optional<Trace> trace = {};
  std::optional<Network> network = {};
  std::size_t witnesses = 1;
  std::optional<double> timeout = {};
  /// A CSV file to write the trace's matching rows to.
  std::optional<std::string> rows = {};
  /// For a recurrent policy, the most steps after a reset.
  std::optional<std::size_t> history = {};
  Reachable reachable = {};
};
LPCHECK_PUBLIC Result query(const Program& program, const std::string& formula, const QueryOptions& options = {});

struct ExplainOptions {
  /// Both as `name=number,name=number`.
  std::optional<std::string> response = {};
  std::optional<std::string> at = {};
  /// In place of those two. The result then has the formats `text`, a summary, and `jsonl`, a line for each step.
  std::optional<Trace> trace = {};
  bool resolve = false;
  std::optional<double> timeout = {};
  /// With `resolve`, searches until no better choice of rules can exist.
  bool prove_best = false;
};
LPCHECK_PUBLIC Result explain(const Program& program, const ExplainOptions& options);

struct CertifyOptions {
  std::optional<Trace> trace = {};
  std::optional<double> gap = {};
  std::optional<double> timeout = {};
  std::optional<double> max_conflict_volume = {};
  std::vector<std::string> allow = {};
  std::optional<std::size_t> top = {};
  /// For a recurrent policy, the most steps after a reset.
  std::optional<std::size_t> history = {};
  Reachable reachable = {};
};
LPCHECK_PUBLIC Result certify(const Program& program, const Network& network, const CertifyOptions& options = {});

struct VerifyOptions {
  /// A requirement about one step needs at least one of these two.
  std::optional<Network> network = {};
  std::optional<Trace> trace = {};
  /// The rules that requirements name.
  std::optional<Program> program = {};
  /// For each requirement.
  std::optional<double> timeout = {};
  std::optional<double> gap = {};
  /// A CSV file to write violating states to.
  std::optional<std::string> violations = {};
  /// For a recurrent policy, the most steps after a reset.
  std::optional<std::size_t> history = {};
  /// As `--env`, which supplies the states, the observation and any plant.
  std::optional<std::string> env = {};
  /// A CSV file to write the trajectories that break a requirement to.
  std::optional<std::string> trajectory = {};
  /// A file to save proofs to, and one whose proofs are checked in place of a search.
  std::optional<std::string> proofs = {};
  std::optional<std::string> check_proofs = {};
  /// For a simulated robot: the runs that measure a rate, their seed, and a program to write the envelope to.
  std::optional<std::size_t> runs = {};
  std::optional<std::uint64_t> seed = {};
  std::optional<std::string> envelope = {};
};
/// The result has the formats of a report, and for VNN-LIB also `vnncomp`.
LPCHECK_PUBLIC Result verify(const Program& specification, const VerifyOptions& options);
/// For the path of a program or a VNN-LIB file.
LPCHECK_PUBLIC Result verify(const std::string& specification, const VerifyOptions& options);

}  // namespace lpcheck::api

// A program written against release 5df79bc. It is never edited: if it fails, lpcheck has broken its users.
// It runs in tests/release/inputs, and its argument is a folder that it may write to.
#include <array>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <lpcheck/basics.hpp>
#include <lpcheck/interpreter.hpp>
#include <lpcheck/jobs.hpp>
#include <lpcheck/lpcheck.hpp>
#include <lpcheck/network.hpp>
#include <lpcheck/program.hpp>
#include <lpcheck/trace.hpp>
#include <source_location>
#include <type_traits>

namespace {

namespace lp = lpcheck::api;
using Names = std::vector<std::string>;
using Verdict = lp::Interpreter::Verdict;

static_assert(std::is_base_of_v<std::runtime_error, lp::Error>);
static_assert(std::is_base_of_v<std::logic_error, lp::InternalError>);
static_assert(static_cast<int>(lp::Status::kPass) == 0 && static_cast<int>(lp::Status::kFail) == 1 &&
              static_cast<int>(lp::Status::kUndecided) == 3);
static_assert(static_cast<int>(Verdict::kUnknown) == 0 && static_cast<int>(Verdict::kConsistent) == 1 &&
              static_cast<int>(Verdict::kConflict) == 2);
static_assert(lp::Interpreter::kUncovered == -1);
static_assert(std::is_nothrow_move_constructible_v<lp::Interpreter> &&
              std::is_nothrow_move_assignable_v<lp::Interpreter>);
static_assert(std::is_copy_assignable_v<lp::Program> && std::is_copy_assignable_v<lp::Trace> &&
              std::is_copy_assignable_v<lp::Network>);

constexpr const char* kPolicy = "../../../examples/pendulum/policy.onnx";
constexpr const char* kPendulumSteps = "../../../examples/pendulum/test.csv";
constexpr const char* kLayer = "/policy/mlp_extractor/policy_net/policy_net.3/Tanh_output_0";
constexpr const char* kAngles = "cos(theta),sin(theta),theta_dot";
constexpr const char* kBox = "theta=-1:1,theta_dot=-2:2";

int failures = 0;

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::cerr << place.file_name() << ':' << place.line() << ": this no longer holds\n";
  ++failures;
}

template <typename Action>
bool is_refused(const Action& action) {
  try {
    action();
  } catch (const lp::Error&) {
    return true;
  }
  return false;
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

void programs(const lp::Program& signs, const std::string& folder) {
  expect(has(lp::version(), "."));
  expect(signs.name() == "signs.lp" && signs.states() == Names{"x"} && signs.neurons() == Names{"z0", "z1"});
  const lp::Rule rule = signs.rules(1).at(1);
  const lp::Rule named{.label = "high", .formula = "x > 0"};
  const lp::Rule ordered{"high", "x > 0"};
  expect(rule.label == named.label && rule.formula == named.formula && rule.formula == ordered.formula);
  expect(lp::Program::parse(signs.text()).name() == "program" && lp::Program::parse(signs.text(), "a").name() == "a");
  signs.save(folder + "/signs.lpb");
  expect(lp::Program::load(folder + "/signs.lpb").text() == signs.text());
  expect(is_refused([] { lp::Program::parse("neuron {"); }));
  expect(std::string(lp::Error("a").what()) == lp::InternalError("a").what());
}

void traces(const lp::Program& signs, const lp::Trace& steps) {
  const auto count = [&](const lp::Trace& trace, const std::string& key) {
    return lp::check(signs, {.trace = trace}).number("/trace/" + key);
  };
  expect(steps.files() == Names{"signs.csv"} && count(steps, "conflict_rate") == 0.125);
  const lp::TraceOptions named{.where = "x > 0", .drop_missing = true, .decimal_mark = ','};
  for (const lp::TraceOptions& options : {named, lp::TraceOptions{"x > 0", true, ','}}) {
    const auto commas = lp::Trace::from_files({"comma.csv"}, options);
    expect(count(commas, "steps") == 1 && count(commas, "dropped_rows") == 1);
  }
  const std::vector<lp::Column> columns{{.name = "episode", .values = {0, 1}, .float32 = false, .labels = {"a", "b"}},
                                        {"x", {-0.5, 0.5}, true, {}},
                                        {"z0", {-1, 1}},
                                        {"z1", {1, 1}}};
  expect(count(lp::Trace::from_columns(columns), "conflict_rate") == 0.5);
  expect(count(lp::Trace::from_columns(columns, "mine", {.where = "x > 0"}), "conflict_rate") == 0);
  const lp::ShardRunner runner = [&](const Names& jobs, const std::function<void(const std::string&)>& accept) {
    for (const std::string& job : jobs) accept(steps.run_job(job));
  };
  expect(count(lp::Trace::from_shards(1, runner), "steps") == 8);
  expect(count(lp::Trace::from_shards(1, runner, {.where = "x > 0"}), "steps") == 4);
}

void extraction(const lp::Trace& steps) {
  const lp::ExtractOptions named{.state = "x",
                                 .neurons = "z*",
                                 .max_depth = 1,
                                 .min_leaf = 0.25,
                                 .ccp_alpha = 0.01,
                                 .relative_alpha = false,
                                 .ranges = true,
                                 .episodes = 1,
                                 .seed = 2,
                                 .timeout = 600};
  for (const auto& options : {named, lp::ExtractOptions{"x", "z*", 1, 0.25, 0.01, false, true, 1, 2, 600}}) {
    const lp::Result found = lp::extract(steps, options);
    expect(found.number("/steps") == 4 && found.program->rules(0).size() == 2);
    expect(has(found.program->text(), "state x in ["));
  }
  expect(lp::extract(steps, {"x", "z*"}).number("/steps") == 8);
}

void checks(const lp::Program& signs, const lp::Trace& steps) {
  const lp::CheckOptions named{.trace = steps,
                               .gates = {{"max-conflict-rate", 0.1}},
                               .allow = {"gap"},
                               .baseline = "baseline.json",
                               .config = "gates.toml",
                               .top = 1,
                               .seed = 2,
                               .timeout = 600,
                               .engine = "z3"};
  const lp::CheckOptions ordered{steps, {{"max-conflict-rate", 0.1}}, {"gap"}, "baseline.json", "gates.toml", 1, 2, 600,
                                 "z3"};
  for (const lp::CheckOptions& options : {named, ordered}) {
    const lp::Result result = lp::check(signs, options);
    expect(result.status == lp::Status::kFail && !result.passed() && has(result.text(), "FAIL"));
    expect(has(result.json(), "max-increase") && !result.program);
    for (const char* format : {"text", "json", "junit", "sarif", "markdown"}) expect(result.formats.contains(format));
    expect(has(lp::report(signs, options).formats.at("html"), "<html"));
  }
  expect(lp::check(signs).passed() && !lp::check(signs).number("/trace"));
  expect(lp::check(signs, {.timeout = 0}).status == lp::Status::kUndecided);
  expect(is_refused([&] { return lp::check(signs).number("/absent"); }));
  expect(is_refused([&] { lp::check(signs, {.trace = steps, .gates = {{"max-nonsense", 1}}}); }));

  expect(lp::metrics(signs, steps).number("/episodes/1/return") == 8);
  expect(lp::metrics(signs, steps, {.seed = 2, .timeout = 600, .engine = "z3"}).passed());
  expect(lp::metrics(signs, steps, {2, 600, "z3"}).passed());

  const lp::Result made{.status = lp::Status::kPass, .formats = {{"text", "a"}}, .program = signs, .warnings = {"b"}};
  const lp::Result same{lp::Status::kPass, {{"text", "a"}}, signs, {"b"}};
  expect(made.text() == same.text() && made.warnings == same.warnings && !lp::Result().passed());
}

void explanations(const lp::Program& signs, const lp::Trace& steps) {
  const lp::ExplainOptions named{.response = "z0=1,z1=-1", .at = "x=0.5", .trace = {}, .resolve = true, .timeout = 600};
  for (const auto& options : {named, lp::ExplainOptions{"z0=1,z1=-1", "x=0.5", {}, true, 600}})
    expect(lp::explain(signs, options).number("/dropped/0/line").has_value());
  expect(lp::explain(signs, {.response = "z0=1,z1=-1"}).status == lp::Status::kFail);
  expect(has(lp::explain(signs, {.trace = steps}).formats.at("jsonl"), R"("verdict":"conflict")"));
  expect(lp::query(signs, "z0[low]").passed() && !lp::query(signs, "z0[low] and z1[high]").passed());
}

void networks() {
  const auto program = lp::Program::load("pendulum.lp");
  const auto steps = lp::Trace::from_files({kPendulumSteps});
  std::ifstream file(kPolicy, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto loaded = lp::Network::load(
      kPolicy, {.layer = kLayer, .action = "53", .state = "theta,theta_dot", .observation = kAngles, .box = kBox});
  const auto copied = lp::Network::from_bytes(bytes, "mine", {kLayer, "53", "theta,theta_dot", kAngles, kBox});

  const lp::QueryOptions asked{.implies = "a0 < 0", .trace = steps, .network = loaded, .witnesses = 2, .timeout = 600};
  for (const auto& options : {asked, lp::QueryOptions{"a0 < 0", steps, copied, 2, 600}})
    expect(has(lp::query(program, "0.1 <= theta <= 0.3 and theta_dot > 0", options).json(), R"("proved")"));

  const lp::CertifyOptions limits{
      .trace = steps, .gap = 0.05, .timeout = 600, .max_conflict_volume = 0.99, .allow = {"uncovered"}, .top = 1};
  for (const auto& options : {limits, lp::CertifyOptions{steps, 0.05, 600, 0.99, {"uncovered"}, 1}}) {
    const lp::Result proof = lp::certify(program, copied, options);
    expect(proof.passed() && proof.number("/network/reproduced_steps") == 10000 && proof.number("/gate/limit") == 0.99);
    expect(proof.program->neurons() == program.neurons());
  }
  expect(lp::certify(program, loaded).number("/conflict_volume/upper") < 0.99);
  expect(lp::report(program, {.trace = steps}, loaded).formats.contains("html"));
  expect(is_refused([] { lp::Network::load("absent.onnx"); }));
  expect(is_refused([] { lp::Network::from_bytes("no model", "mine"); }));
}

void control_loop(const lp::Program& signs) {
  lp::Interpreter first(signs);
  lp::Interpreter interpreter(std::move(first));
  expect(interpreter.step(std::array{1.0, 1.0}) == Verdict::kConsistent && interpreter.rules()[1] == 1);
  const lp::Interpreter::Range range = interpreter.ranges()[0];
  const lp::Interpreter::Range named{.low = 0, .high = 1};
  const lp::Interpreter::Range ordered{0, 1};
  expect(range.low == named.low && range.high == named.high && range.high == ordered.high);
  expect(interpreter.step(std::array{1.0F, -1.0F}) == Verdict::kConflict);
  interpreter = lp::Interpreter(signs);
  expect(interpreter.step(std::array{1.0, std::nan("")}) == Verdict::kUnknown);
  expect(interpreter.rules()[1] == lp::Interpreter::kUncovered);
  expect(is_refused([&] { interpreter.step(std::array{1.0}); }));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  const auto signs = lp::Program::load("signs.lp");
  const auto steps = lp::Trace::from_files({"signs.csv"});
  programs(signs, arguments[1]);
  traces(signs, steps);
  extraction(steps);
  checks(signs, steps);
  explanations(signs, steps);
  networks();
  control_loop(signs);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

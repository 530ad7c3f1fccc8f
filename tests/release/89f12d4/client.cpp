// What the manual of release 89f12d4 shows in C++. It is never edited: if it fails, lpcheck has broken its users.
// It runs in tests/release/inputs, and its argument is a folder that it may write to.
#include <array>
#include <cmath>
#include <iostream>
#include <lpcheck/lpcheck.hpp>
#include <source_location>

namespace {

namespace lp = lpcheck::api;
using Verdict = lp::Interpreter::Verdict;

const std::string kPendulum = "../../../examples/pendulum/";

int failures = 0;

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::cerr << place.file_name() << ':' << place.line() << ": this no longer holds\n";
  ++failures;
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

void rules(const lp::Program& program, const std::string& folder) {
  const auto trace = lp::Trace::from_files({"signs.csv"});
  const lp::Result result = lp::check(program, {.trace = trace, .gates = {{"max-conflict-rate", 0.2}}});
  expect(result.passed() && has(result.text(), "PASS") && *result.number("/trace/conflict_rate") == 0.125);
  expect(lp::check(program).passed() && program.states().size() == 1 && program.neurons().size() == 2);

  const std::string paper = folder + "/paper.lp";
  expect(lp::run_command("reduce", {{"program", program}, {"digits", 2}, {"output", paper}}).passed());
  expect(lp::run_command("check", {{"program", paper}, {"trace", trace}}).number("/trace/steps") == 8);

  expect(lp::extract(trace, {.state = "x", .neurons = "z*", .max_depth = 1}).number("/steps") == 8);
  expect(lp::metrics(program, trace, {.seed = 2}).number("/trace/steps") == 8);
  expect(lp::query(program, "z0[low]").passed() && !lp::query(program, "z0[low]", {.implies = "z1[high]"}).passed());
  expect(!lp::explain(program, {.response = "z0=1,z1=-1"}).passed());
  expect(lp::report(program, {.trace = trace}).passed());
}

void networks() {
  const auto network = lp::Network::load(kPendulum + "policy.onnx");
  expect(has(lp::verify(kPendulum + "requirements.lp", {.network = network}).text(), "refuted"));
  const auto boxed = lp::Network::load(kPendulum + "policy.onnx", {.observation = "cos(theta),sin(theta),theta_dot",
                                                                   .box = "theta=-1:1,theta_dot=-2:2"});
  expect(lp::certify(lp::Program::load("pendulum.lp"), boxed, {.gap = 0.05}).number("/conflict_volume/upper") < 0.99);
}

void control_loop(const lp::Program& program) {
  lp::Interpreter interpreter(program);
  expect(interpreter.step(std::array{1.0F, 1.0F}) == Verdict::kConsistent);
  const auto [low, high] = interpreter.ranges()[0];
  expect(low == 0 && high == 1);
  expect(interpreter.step(std::array{1.0F, -1.0F}) == Verdict::kConflict);
  expect(interpreter.step(std::array{1.0F, std::nanf("")}) == Verdict::kUnknown);

  lp::Interpreter calibrated(lp::Program::load("../89f12d4/stored/calibrated.lp"));
  expect(calibrated.score(std::array{0.0F, 0.0F, 0.0F, 0.0F}, std::array{3.0F, 50.0F}) > 0);
}

bool refuses_bad_input() {
  try {
    lp::Program::load("absent.lp");
  } catch (const lp::Error&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  const auto program = lp::Program::load("signs.lp");
  rules(program, arguments[1]);
  networks();
  control_loop(program);
  expect(refuses_bad_input());
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

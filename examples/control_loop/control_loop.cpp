// Watches a policy's neurons inside a control loop. Standard input stands in for the policy: a line of responses for
// each tick, followed by the state if the second argument is `--with-state`. The allocations of the whole process are
// counted, to show that a step makes none. control_loop.c does the same with an exported monitor, and no library.
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <lpcheck/lpcheck.hpp>
#include <string_view>
#include <vector>

namespace {

std::atomic<std::size_t> allocations = 0;

bool read_values(std::vector<float>& values) {
  for (float& value : values) std::cin >> value;
  return static_cast<bool>(std::cin);
}

int watch(const lpcheck::api::Program& program) {
  using lpcheck::api::Interpreter;
  Interpreter interpreter(program);
  std::vector<float> responses(program.neurons().size());
  std::size_t ticks = 0;
  std::size_t conflicts = 0;
  std::size_t allocated = 0;
  auto verdict = Interpreter::Verdict::kUnknown;
  for (; read_values(responses); ++ticks) {
    const std::size_t before = allocations;
    verdict = interpreter.step(responses);
    allocated += allocations - before;
    // A controller might slow down here, or hand over to a fallback.
    if (verdict == Interpreter::Verdict::kConflict) ++conflicts;
  }
  std::cout << ticks << " ticks, " << conflicts << " in conflict, " << allocated << " allocations\n";
  const std::vector<std::string> states = program.states();
  for (std::size_t s = 0; s < states.size() && verdict == Interpreter::Verdict::kConsistent; ++s) {
    const auto [low, high] = interpreter.ranges()[s];
    std::cout << "the neurons last put " << states[s] << " in [" << low << ", " << high << "]\n";
  }
  return allocated == 0 ? 0 : 1;
}

/// With the state at hand, a calibrated program says at each tick whether the robot is still the one that it knows.
int watch_with_state(const lpcheck::api::Program& program) {
  lpcheck::api::Monitor monitor(program, {.false_alarms_per_hour = 1, .period = 0.02});
  if (const auto warning = monitor.warning()) std::cerr << "About the program: " << *warning << '\n';
  std::vector<float> responses(program.neurons().size());
  std::vector<float> state(program.states().size());
  std::size_t ticks = 0;
  std::size_t alarms = 0;
  std::size_t allocated = 0;
  for (; read_values(responses) && read_values(state); ++ticks) {
    const std::size_t before = allocations;
    if (monitor.step(responses, state)) ++alarms;
    allocated += allocations - before;
  }
  std::cout << ticks << " ticks, " << alarms << " alarms, " << allocated << " allocations\n";
  return allocated == 0 ? 0 : 1;
}

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int main(int count, char** arguments) {
  try {
    const bool with_state = count == 3 && std::string_view(arguments[2]) == "--with-state";
    if (count != 2 && !with_state) throw lpcheck::api::Error("usage: control_loop PROGRAM [--with-state] < ticks");
    const auto program = lpcheck::api::Program::load(arguments[1]);
    const lpcheck::api::Result verified = lpcheck::api::check(program);
    if (verified.passed()) return with_state ? watch_with_state(program) : watch(program);
    std::cerr << verified.text();
    return 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

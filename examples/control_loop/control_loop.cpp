// Watches a policy's neurons inside a control loop. Standard input stands in for the policy: a line of responses for
// each tick. The allocations of the whole process are counted, to show that a step makes none.
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <lpcheck/lpcheck.hpp>
#include <vector>

namespace {

std::atomic<std::size_t> allocations = 0;

bool read_responses(std::vector<float>& responses) {
  for (float& response : responses) std::cin >> response;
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
  for (; read_responses(responses); ++ticks) {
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
    if (count != 2) throw lpcheck::api::Error("usage: control_loop PROGRAM < responses");
    const auto program = lpcheck::api::Program::load(arguments[1]);
    const lpcheck::api::Result verified = lpcheck::api::check(program);
    if (verified.passed()) return watch(program);
    std::cerr << verified.text();
    return 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

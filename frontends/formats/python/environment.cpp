#include "frontends/formats/python/environment.hpp"

#include <algorithm>
#include <charconv>

#include "frontends/formats/python/process.hpp"
#include "lib/env/outside.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/pool.hpp"
#include "lib/support/text.hpp"
#include "python_scripts.hpp"

namespace lpcheck {
namespace {

/// A process that runs simulate.py.
class EnvironmentProcess {
 public:
  EnvironmentProcess(const std::string& python, const std::string& name)
      : process_(python, {assets::simulate_py, name}, printable(name)), spaces_{printable(name)} {
    if (!process_.has_started() || process_.next_message() == 'M') {
      lacks_ = process_.has_started() ? join(process_.next_array().texts(), " ") : "it cannot be run";
      return;
    }
    const std::vector<double> sizes = next_texts_as_numbers();
    if (!(sizes.at(0) <= limits::kColumns))
      refuse("{}: an observation has more than {} values", spaces_.name, limits::kColumns);
    spaces_.observations = static_cast<std::size_t>(sizes[0]);
    spaces_.choices = static_cast<std::size_t>(sizes.at(1));
    spaces_.low = next_texts_as_numbers();
    spaces_.high = next_texts_as_numbers();
    for (std::size_t s = 0; s < spaces_.observations; ++s) spaces_.states.push_back(fmt::format("s{}", s));
  }

  /// Why this Python will not do, if it will not.
  [[nodiscard]] const std::optional<std::string>& lacks() const { return lacks_; }
  [[nodiscard]] const OutsideSpaces& spaces() const { return spaces_; }

  OutsideStep ask(double seed, std::vector<double> action) {
    constexpr std::size_t kOutcomeNumbers = 3;
    action.resize(std::max<std::size_t>(spaces_.low.size(), 1));
    action.insert(action.begin(), seed);
    process_.send(std::as_bytes(std::span(action)));
    if (process_.next_message() != 'B')
      refuse("{}: {}", spaces_.name, printable(join(process_.next_array().texts(), " ")));
    const std::vector<double> answer = process_.next_numbers(kOutcomeNumbers + spaces_.observations);
    const std::vector<double> seen(answer.begin() + kOutcomeNumbers, answer.end());
    return {seen, seen, {answer[0], answer[1] != 0, answer[2] != 0}};
  }

 private:
  std::vector<double> next_texts_as_numbers() {
    std::vector<double> numbers;
    for (const std::string& text : process_.next_array().texts())
      std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    return numbers;
  }

  PythonProcess process_;
  OutsideSpaces spaces_;
  std::optional<std::string> lacks_;
};

/// A loan must not outlive its pool.
struct BorrowedProcess {
  std::shared_ptr<Pool<EnvironmentProcess>> pool;
  Pool<EnvironmentProcess>::Loan process;
};

}  // namespace

Task python_task(const std::string& name) {
  std::vector<std::string> failures;
  for (const std::string& python : python_candidates()) {
    const auto pool = std::make_shared<Pool<EnvironmentProcess>>();
    const Pool<EnvironmentProcess>::Loan first = pool->borrow(python, name);
    if (first->lacks()) {
      failures.push_back(python + ": " + *first->lacks());
      continue;
    }
    return outside_task(first->spaces(), [pool, python, name]() -> OutsideSimulator {
      const auto own = std::make_shared<BorrowedProcess>(BorrowedProcess{pool, pool->borrow(python, name)});
      return {[own](std::uint32_t seed) { return own->process->ask(seed, {}); },
              [own](const std::vector<double>& action) { return own->process->ask(-1, action); }};
    });
  }
  refuse(
      "{}: lpcheck runs this environment in Python. Install what is missing, or set LPCHECK_PYTHON to a Python that "
      "has it ({})",
      printable(name), printable(join(failures, "; ")));
}

}  // namespace lpcheck

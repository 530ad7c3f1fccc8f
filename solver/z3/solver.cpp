#include "solver/z3/solver.hpp"

#include <z3++.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <limits>
#include <thread>
#include <utility>

#include "lib/support/cache.hpp"
#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/memory.hpp"

namespace lpcheck {

namespace {

Verdict verdict_of(z3::check_result result) {
  return result == z3::sat ? Verdict::kSat : result == z3::unsat ? Verdict::kUnsat : Verdict::kUnknown;
}

struct FormulaSize {
  std::size_t atoms = 0;
  /// About the length of its text.
  std::size_t digits = 0;
};

FormulaSize written_size(const Formula& formula) {
  FormulaSize size;
  for_each_atom(formula, [&](const Atom& atom) {
    ++size.atoms;
    for (const Linear* side : {&atom.left, &atom.right}) {
      size.digits += side->constant.to_fraction().size();
      for (const Term& term : side->terms) size.digits += term.coefficient.to_fraction().size();
    }
  });
  return size;
}

}  // namespace

/// A Z3 context and all that lives in it. One thread at a time may use it, but any may interrupt it.
class Z3Context {
 public:
  Answer solve(const Formula& formula, const Deadline& deadline) {
    const z3::expr question = translate(formula);
    z3::solver& solver = ready(scratch_, deadline);
    solver.push();
    solver.add(question);
    Answer answer{verdict_of(solver.check())};
    if (answer.verdict == Verdict::kSat) answer.witness = read(solver.get_model(), variables(formula));
    solver.pop();
    return answer;
  }

  /// Remembers the new formulas, and checks some of all those remembered.
  Answer check_together(const std::vector<Formula>& added, const std::vector<std::size_t>& chosen,
                        const Deadline& deadline) {
    z3::solver& solver = ready(incremental_, deadline);
    for (const Formula& formula : added) {
      switches_.push_back(context_.bool_const(fmt::format("on{}", switches_.size()).c_str()));
      solver.add(z3::implies(switches_.back(), translate(formula)));
    }
    z3::expr_vector assumed(context_);
    for (const std::size_t index : chosen) assumed.push_back(switches_.at(index));
    return {verdict_of(solver.check(assumed))};
  }

  Answer maximise(const Formula& closed, const Linear& objective, const Deadline& deadline) {
    z3::optimize optimiser(context_);
    z3::params parameters(context_);
    parameters.set("timeout", milliseconds_until(deadline));
    parameters.set("ctrl_c", false);
    optimiser.set(parameters);
    optimiser.add(translate(closed));
    optimiser.maximize(translate(objective));
    Answer answer;
    try {
      answer.verdict = verdict_of(optimiser.check());
    } catch (const z3::exception&) {
      return {};  // the optimiser reports some timeouts this way
    }
    if (answer.verdict == Verdict::kSat)
      answer.witness = read(optimiser.get_model(), variables(conjunction({closed, comparison({objective})})));
    return answer;
  }

  void interrupt() { context_.interrupt(); }

 private:
  /// Z3 misreads exponents, so numbers reach it only as fractions of integers. It reads those slowly, and the questions
  /// about one neuron repeat its thresholds.
  z3::expr number(const Rational& value) {
    constexpr std::size_t kMostKept = 256;
    return cached(numbers_, value, kMostKept, [&] { return context_.real_val(value.to_fraction().c_str()); });
  }

  /// Variables are numbered, so no name of a user's can mean anything to Z3.
  z3::expr variable(const std::string& name) {
    const auto known = variables_.find(name);
    if (known != variables_.end()) return known->second;
    return variables_.emplace(name, context_.real_const(fmt::format("x{}", variables_.size()).c_str())).first->second;
  }

  z3::expr translate(const Linear& sum) {
    z3::expr_vector parts(context_);
    for (const Term& term : sum.terms) {
      parts.push_back(term.coefficient == 1 ? variable(term.variable)
                                            : number(term.coefficient) * variable(term.variable));
    }
    if (parts.empty() || sum.constant.sign() != 0) parts.push_back(number(sum.constant));
    return parts.size() == 1 ? parts[0] : z3::sum(parts);
  }

  z3::expr translate(const Atom& atom) {
    const z3::expr left = translate(atom.left);
    const z3::expr right = translate(atom.right);
    switch (atom.relation) {
      case Relation::kLess: return left < right;
      case Relation::kLessEqual: return left <= right;
      case Relation::kGreater: return left > right;
      case Relation::kGreaterEqual: return left >= right;
      case Relation::kEqual: return left <= right && left >= right;
      case Relation::kNotEqual: break;
    }
    return left < right || left > right;
  }

  z3::expr translate(const Formula& formula) {
    z3::expr_vector operands(context_);
    for (const Formula& operand : formula.operands) operands.push_back(translate(operand));
    switch (formula.kind) {
      case Formula::Kind::kTrue: return context_.bool_val(true);
      case Formula::Kind::kFalse: return context_.bool_val(false);
      case Formula::Kind::kAtom: return translate(formula.atom);
      case Formula::Kind::kNot: return !operands[0];
      case Formula::Kind::kAnd: return z3::mk_and(operands);
      case Formula::Kind::kOr: break;
    }
    return z3::mk_or(operands);
  }

  Point read(const z3::model& model, const std::vector<std::string>& names) {
    Point point;
    for (const std::string& name : names) {
      std::string text;
      const bool is_number = model.eval(variable(name), true).is_numeral(text);
      // Every point is checked against its formula, so a value that cannot be read needs no check of its own.
      point[name] = is_number ? Rational::parse(text).value_or(0) : 0;
    }
    return point;
  }

  static unsigned milliseconds_until(const Deadline& deadline) {
    return static_cast<unsigned>(
        std::clamp<double>(std::ceil(deadline.seconds_left() * 1000), 1, std::numeric_limits<unsigned>::max()));
  }

  /// A solver that is made on first use, since most commands need only one of the two.
  struct Lazy {
    std::optional<z3::solver> solver;
    double limit = 0;  ///< the seconds that were left when its timeout was set
  };

  z3::solver& ready(Lazy& lazy, const Deadline& deadline) {
    // Setting parameters costs more than a small check, so the timeout is renewed only when it is a tenth too long.
    if (lazy.solver && deadline.seconds_left() >= 0.9 * lazy.limit) return *lazy.solver;
    z3::params parameters(context_);
    parameters.set("timeout", milliseconds_until(deadline));
    // Z3 would catch Ctrl-C and turn it into an unknown.
    parameters.set("ctrl_c", false);
    // The older simplex is three times as fast on many small checks.
    parameters.set("smt.arith.solver", 2U);
    z3::solver& solver = lazy.solver ? *lazy.solver : lazy.solver.emplace(context_, z3::solver::simple());
    solver.set(parameters);
    lazy.limit = deadline.seconds_left();
    return solver;
  }

  z3::context context_;
  std::map<std::string, z3::expr> variables_;
  std::map<Rational, z3::expr> numbers_;
  Lazy scratch_;
  Lazy incremental_;
  std::vector<z3::expr> switches_;
};

namespace {

/// Z3 crashes if memory runs out while a context is made, so more than that takes is first asked for and given back.
std::shared_ptr<Z3Context> new_context() {
  constexpr std::size_t kContextBytes = std::size_t{24} << 20U;
  void* volatile room = ::operator new(kContextBytes);
  // Where the allocator keeps it, the context's large tables are then cleared in a fraction of the time.
  prefer_huge_pages(room, kContextBytes);
  ::operator delete(room);
  return std::make_shared<Z3Context>();
}

}  // namespace

struct Solver::Z3 {
  [[nodiscard]] bool is_limited() const { return std::isfinite(budget); }

  /// Z3 looks at its timeout only between steps, and one step on a large formula can take minutes. It never looks for
  /// the caller's interruption, and a few dozen atoms can make a hard question. So such a question is put on a thread
  /// of its own, which is left to end by itself once the wait is over. The question must therefore own all that it
  /// uses.
  template <typename Question>
  Answer ask(FormulaSize size, Question question) {
    constexpr FormulaSize kLarge{.atoms = 48, .digits = 2000};
    const Deadline deadline = running.value_or(Deadline(0));
    Answer answer;
    if (size.digits < kLarge.digits && (size.atoms < kLarge.atoms || !InterruptScope::is_active())) {
      answer = question(*context, deadline);
    } else {
      // The budget counts as spent until the thread has let go of the context, even if the wait is interrupted.
      running = Deadline(0);
      std::packaged_task<Answer()> task(
          [own = context, asked = std::move(question), deadline] { return asked(*own, deadline); });
      std::future<Answer> result = task.get_future();
      std::thread(std::move(task)).detach();
      if (!arrives(result, deadline)) return {};
      running = deadline;
      answer = result.get();
    }
    // Z3 gives up on linear arithmetic only when its time is out.
    if (answer.verdict == Verdict::kUnknown) running = Deadline(0);
    return answer;
  }

  /// Unless it does, Z3 is told to stop.
  [[nodiscard]] bool arrives(const std::future<Answer>& result, const Deadline& deadline) const {
    try {
      while (result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
        if (!deadline.passed()) continue;
        context->interrupt();
        return false;
      }
    } catch (...) {
      context->interrupt();
      throw;
    }
    return true;
  }

  /// Where nothing needs watching, every formula counts as small.
  [[nodiscard]] FormulaSize size_of(const Formula& formula) const {
    return is_limited() || InterruptScope::is_active() ? written_size(formula) : FormulaSize();
  }

  /// The seconds that were left when the last Timer ended.
  double budget = 0;
  /// Set while a Timer lives.
  std::optional<Deadline> running;
  std::shared_ptr<Z3Context> context = new_context();
  /// The size of each remembered formula, and those that the context does not have yet.
  std::vector<FormulaSize> remembered_sizes;
  std::vector<Formula> pending;
};

Solver::Solver(std::optional<double> seconds) {
  if (seconds && !(*seconds >= 0)) refuse("a timeout is a number of seconds, 0 or more");
  z3_ = std::make_unique<Z3>();
  z3_->budget = seconds.value_or(std::numeric_limits<double>::infinity());
}

Solver::~Solver() = default;

Solver::Timer::Timer(Solver& solver) : solver_(solver), outermost_(!solver.z3_->running) {
  solver.z3_->running = solver.deadline();
}

Solver::Timer::~Timer() {
  if (!outermost_) return;
  solver_.z3_->budget = solver_.deadline().seconds_left();
  solver_.z3_->running.reset();
}

Deadline Solver::deadline() const { return z3_->running.value_or(Deadline(z3_->budget)); }

Answer Solver::unchecked_answer(const Formula& formula) {
  return z3_->ask(z3_->size_of(formula),
                  [formula](Z3Context& context, const Deadline& until) { return context.solve(formula, until); });
}

Answer Solver::solve(const Formula& formula) {
  const Timer timer(*this);
  if (!in_budget()) return {};
  Answer answer = unchecked_answer(formula);
  if (answer.verdict == Verdict::kSat && !holds(formula, answer.witness)) {
    throw SelfCheckError("Z3's witness does not satisfy its formula");
  }
  return answer;
}

std::size_t Solver::remember(const Formula& formula) {
  z3_->pending.push_back(formula);
  z3_->remembered_sizes.push_back(z3_->size_of(formula));
  return z3_->remembered_sizes.size() - 1;
}

Verdict Solver::check_together(std::span<const std::size_t> remembered) {
  const Timer timer(*this);
  if (!in_budget()) return Verdict::kUnknown;
  FormulaSize size;
  for (const std::size_t index : remembered) {
    size.atoms += z3_->remembered_sizes.at(index).atoms;
    size.digits += z3_->remembered_sizes.at(index).digits;
  }
  auto question = [added = std::exchange(z3_->pending, {}), chosen = std::vector(remembered.begin(), remembered.end())](
                      Z3Context& context, const Deadline& until) {
    return context.check_together(added, chosen, until);
  };
  return z3_->ask(size, std::move(question)).verdict;
}

std::optional<Rational> Solver::maximum(const Formula& closed, const Linear& objective) {
  const Timer timer(*this);
  if (!in_budget()) return std::nullopt;
  const Answer best = z3_->ask(z3_->size_of(closed), [closed, objective](Z3Context& context, const Deadline& until) {
    return context.maximise(closed, objective, until);
  });
  if (best.verdict != Verdict::kSat) return std::nullopt;
  const Rational value = objective.at(best.witness);
  const Verdict improvable =
      check(conjunction({closed, comparison({objective, Relation::kGreater, Linear::of(value)})}));
  return holds(closed, best.witness) && improvable == Verdict::kUnsat ? std::optional(value) : std::nullopt;
}

}  // namespace lpcheck

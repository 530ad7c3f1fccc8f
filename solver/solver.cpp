#include "solver/solver.hpp"

#include <z3++.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"

namespace lpcheck {

struct Solver::Z3 {
  explicit Z3(double seconds) : remaining(seconds) {}

  /// Z3 misreads exponents, so numbers reach it only as fractions of integers.
  z3::expr number(const Rational& value) { return context.real_val(value.to_fraction().c_str()); }

  /// Variables are numbered, so no name of a user's can mean anything to Z3.
  z3::expr variable(const std::string& name) {
    const auto known = variables.find(name);
    if (known != variables.end()) return known->second;
    return variables.emplace(name, context.real_const(fmt::format("x{}", variables.size()).c_str())).first->second;
  }

  z3::expr translate(const Linear& sum) {
    z3::expr_vector parts(context);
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
      default: return left < right || left > right;
    }
  }

  z3::expr translate(const Formula& formula) {
    z3::expr_vector operands(context);
    for (const Formula& operand : formula.operands) operands.push_back(translate(operand));
    switch (formula.kind) {
      case Formula::Kind::kTrue: return context.bool_val(true);
      case Formula::Kind::kFalse: return context.bool_val(false);
      case Formula::Kind::kAtom: return translate(formula.atom);
      case Formula::Kind::kNot: return !operands[0];
      case Formula::Kind::kAnd: return z3::mk_and(operands);
      default: return z3::mk_or(operands);
    }
  }

  Point read(const z3::model& model, const std::vector<std::string>& names) {
    Point point;
    for (const std::string& name : names) {
      std::string text;
      const bool is_number = model.eval(variable(name), true).is_numeral(text);
      const auto value = is_number ? Rational::parse(text) : std::nullopt;
      if (!value) throw SelfCheckError("Z3's model has a value that is not rational");
      point[name] = *value;
    }
    return point;
  }

  [[nodiscard]] unsigned milliseconds_left() const {
    return static_cast<unsigned>(
        std::clamp<double>(std::ceil(remaining * 1000), 1, std::numeric_limits<unsigned>::max()));
  }

  /// A solver that is made on first use, since most commands need only one of the two.
  struct Lazy {
    std::optional<z3::solver> solver;
    double limit = 0;  ///< the seconds that were left when its timeout was set
  };

  z3::solver& ready(Lazy& lazy) {
    // Setting parameters costs more than a small check, so the timeout is renewed only when it is a tenth too long.
    if (lazy.solver && remaining >= 0.9 * lazy.limit) return *lazy.solver;
    z3::params parameters(context);
    parameters.set("timeout", milliseconds_left());
    // Z3 would catch Ctrl-C and turn it into an unknown.
    parameters.set("ctrl_c", false);
    // The older simplex is three times as fast on many small checks.
    parameters.set("smt.arith.solver", 2U);
    z3::solver& solver = lazy.solver ? *lazy.solver : lazy.solver.emplace(context, z3::solver::simple());
    solver.set(parameters);
    lazy.limit = remaining;
    return solver;
  }

  template <typename Check>
  Verdict timed(const Check& check) {
    const auto start = std::chrono::steady_clock::now();
    const z3::check_result result = check();
    remaining -= std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (result == z3::unknown) remaining = 0;
    return result == z3::sat ? Verdict::kSat : result == z3::unsat ? Verdict::kUnsat : Verdict::kUnknown;
  }

  double remaining;
  z3::context context;
  std::map<std::string, z3::expr> variables;
  Lazy scratch;
  Lazy incremental;
  std::vector<z3::expr> switches;
};

Solver::Solver(std::optional<double> seconds) {
  if (seconds && !(*seconds >= 0)) refuse("--timeout is a number of seconds, 0 or more");
  z3_ = std::make_unique<Z3>(seconds.value_or(std::numeric_limits<double>::infinity()));
}

Solver::~Solver() = default;

Answer Solver::solve(const Formula& formula) {
  if (!spend(0)) return {};
  z3::solver& solver = z3_->ready(z3_->scratch);
  solver.push();
  solver.add(z3_->translate(formula));
  Answer answer{z3_->timed([&] { return solver.check(); })};
  if (answer.verdict == Verdict::kSat) answer.witness = z3_->read(solver.get_model(), variables(formula));
  solver.pop();
  if (answer.verdict == Verdict::kSat && !holds(formula, answer.witness)) {
    throw SelfCheckError("Z3's witness does not satisfy its formula");
  }
  return answer;
}

std::size_t Solver::remember(const Formula& formula) {
  const z3::expr on = z3_->context.bool_const(fmt::format("on{}", z3_->switches.size()).c_str());
  z3_->switches.push_back(on);
  if (spend(0)) z3_->ready(z3_->incremental).add(z3::implies(on, z3_->translate(formula)));
  return z3_->switches.size() - 1;
}

Verdict Solver::check_together(std::span<const std::size_t> remembered) {
  if (!spend(0)) return Verdict::kUnknown;
  z3::expr_vector assumed(z3_->context);
  for (const std::size_t index : remembered) assumed.push_back(z3_->switches.at(index));
  z3::solver& solver = z3_->ready(z3_->incremental);
  return z3_->timed([&] { return solver.check(assumed); });
}

std::optional<Rational> Solver::maximum(const Formula& closed, const Linear& objective) {
  if (!spend(0)) return std::nullopt;
  z3::optimize optimiser(z3_->context);
  z3::params parameters(z3_->context);
  parameters.set("timeout", z3_->milliseconds_left());
  optimiser.set(parameters);
  optimiser.add(z3_->translate(closed));
  optimiser.maximize(z3_->translate(objective));
  const Verdict verdict = z3_->timed([&] {
    try {
      return optimiser.check();
    } catch (const z3::exception&) {
      return z3::unknown;  // the optimiser reports some timeouts this way
    }
  });
  if (verdict != Verdict::kSat) return std::nullopt;
  const Point best = z3_->read(optimiser.get_model(), variables(conjunction({closed, comparison({objective})})));
  const Rational value = objective.at(best);
  const Verdict improvable =
      check(conjunction({closed, comparison({objective, Relation::kGreater, Linear::of(value)})}));
  return holds(closed, best) && improvable == Verdict::kUnsat ? std::optional(value) : std::nullopt;
}

bool Solver::spend(double seconds) {
  InterruptScope::poll();
  z3_->remaining -= seconds;
  return z3_->remaining > 0;
}

}  // namespace lpcheck

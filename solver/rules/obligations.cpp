#include "solver/rules/obligations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/support/text.hpp"
#include "solver/z3/smtlib.hpp"

namespace lpcheck {
namespace {

using smtlib::call;
using smtlib::symbol_part;

/// A wide layer has millions of pairs, and nearly all of them hold together.
constexpr std::size_t kMostRulesForEveryPair = 200;

class ScriptWriter {
 public:
  ScriptWriter(RuleJudge& judge, const std::function<void(const Obligation&)>& visit) : judge_(judge), visit_(visit) {
    for (const std::string& name : judge.domain().variables) {
      const std::string symbol = "state." + symbol_part(name, symbols_.size());
      symbols_[name] = symbol;
      preamble_ += fmt::format("(declare-const {} Real) ; {}\n", symbol, quote(name));
    }
    preamble_ += fmt::format("(define-fun domain () Bool {})\n", term(judge.domain().formula));
    for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
      definitions_.push_back(
          fmt::format("(define-fun {} () Bool {}) ; {}\n", symbol(r), term(judge.formula(r)), title(r)));
    }
  }

  [[nodiscard]] std::string symbol(RuleNumber rule) const {
    const RuleRef ref = judge_.refs()[rule];
    return fmt::format("rule.{}.{}", symbol_part(judge_.program().neurons[ref.neuron].name, ref.neuron),
                       symbol_part(judge_.program().rule(ref).label, ref.rule));
  }

  [[nodiscard]] std::string title(RuleNumber rule) const {
    const RuleRef ref = judge_.refs()[rule];
    return fmt::format("rule {} of neuron {}", quote(judge_.program().rule(ref).label),
                       quote(judge_.program().neurons[ref.neuron].name));
  }

  [[nodiscard]] std::string term(const Formula& formula) const { return smtlib::term(formula, symbols_); }

  void write(const std::string& kind, const std::string& question, Verdict expected, const RuleSet& defined,
             const std::vector<std::string>& assertions) const {
    const char* status = expected == Verdict::kSat ? "sat" : expected == Verdict::kUnsat ? "unsat" : "unknown";
    std::string script = fmt::format(
        "; Is there a state in the domain{}?\n(set-info :smt-lib-version 2.6)\n"
        "(set-logic QF_LRA)\n(set-info :status {})\n{}",
        question, status, preamble_);
    for (const RuleNumber rule : defined) script += definitions_[rule];
    script += "(assert domain)\n";
    for (const std::string& assertion : assertions) script += call("assert", {assertion}) + "\n";
    visit_({kind, expected, script + "(check-sat)\n"});
  }

  void write_together(const std::string& kind, Verdict expected, const RuleSet& rules) const {
    std::vector<std::string> titles;
    std::vector<std::string> symbols;
    for (const RuleNumber rule : rules) {
      titles.push_back(title(rule));
      symbols.push_back(symbol(rule));
    }
    write(kind, " that satisfies " + join(titles, " and "), expected, rules, symbols);
  }

 private:
  RuleJudge& judge_;
  const std::function<void(const Obligation&)>& visit_;
  smtlib::Symbols symbols_;
  std::string preamble_;
  std::vector<std::string> definitions_;
};

Verdict pair_verdict(RuleJudge& judge, RuleNumber a, RuleNumber b) {
  if (std::ranges::binary_search(judge.pairs().unknown, std::pair(a, b))) return Verdict::kUnknown;
  return judge.clash(a, b) ? Verdict::kUnsat : Verdict::kSat;
}

}  // namespace

void for_each_obligation(RuleJudge& judge, const std::vector<Partition>& partitions,
                         const std::vector<RuleSet>& larger_conflicts,
                         const std::function<void(const Obligation&)>& visit) {
  const ScriptWriter writer(judge, visit);
  const std::vector<RuleRef>& refs = judge.refs();
  RuleSet all(refs.size());
  std::iota(all.begin(), all.end(), 0);
  writer.write("domain", "", judge.solver().check(judge.domain().formula), all, {});

  for (const RuleNumber a : all) {
    writer.write_together("rule", judge.alone(a), {a});
    if (const auto& reduced = judge.reduced(a)) {
      writer.write("reduction", fmt::format(" where {} differs from its reduced form", writer.title(a)),
                   Verdict::kUnsat, {a}, {call("distinct", {writer.symbol(a), writer.term(*reduced)})});
    }
    for (RuleNumber b = a + 1; b < refs.size() && judge.alone(a) != Verdict::kUnsat; ++b) {
      if (judge.alone(b) == Verdict::kUnsat) continue;
      const bool same_neuron = refs[a].neuron == refs[b].neuron;
      const Verdict verdict = same_neuron ? judge.both(a, b) : pair_verdict(judge, a, b);
      if (verdict != Verdict::kSat || refs.size() <= kMostRulesForEveryPair)
        writer.write_together(same_neuron ? "overlap" : "pair", verdict, {a, b});
    }
  }
  for (std::size_t n = 0; n < partitions.size(); ++n) {
    RuleSet own;
    std::vector<std::string> none_holds;
    for (const RuleNumber rule : all) {
      if (refs[rule].neuron != n) continue;
      own.push_back(rule);
      none_holds.push_back(call("not", {writer.symbol(rule)}));
    }
    writer.write("gap", " that satisfies no rule of neuron " + quote(judge.program().neurons[n].name),
                 partitions[n].gap.verdict, own, none_holds);
  }
  for (const RuleSet& conflict : larger_conflicts) writer.write_together("conflict", Verdict::kUnsat, conflict);
}

}  // namespace lpcheck

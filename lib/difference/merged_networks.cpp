#include "lib/difference/merged_networks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace lpcheck {
namespace {

using InstructionKind = Instruction::Kind;
using Sharing = MergedNetworks::Sharing;

bool are_same_function(const Activation& a, const Activation& b) {
  const auto parts = [](const LinearPiece& piece) {
    return std::tuple(piece.start, piece.line.slope, piece.line.offset);
  };
  return a.smooth() == b.smooth() &&
         std::ranges::equal(a.pieces_over(Enclosure::whole()), b.pieces_over(Enclosure::whole()), {}, parts, parts);
}

/// Turns elements into instructions, and gives an instruction that is already there in place of an equal one.
class InstructionWriter {
 public:
  InstructionWriter(MergedNetworks& merged, std::size_t values, Sharing sharing)
      : merged_(merged), of_value_(values), sharing_(sharing) {
    merged.instructions.resize(merged.states);
    for (InstructionId state = 0; state < merged.states; ++state) of_value_[state] = state;
  }

  void write(const Element& element) { of_value_[element.id] = instruction_for(element); }
  [[nodiscard]] InstructionId operator[](ValueId value) const { return of_value_[value]; }

 private:
  InstructionId instruction_for(const Element& element) {
    const auto operand = [&](std::size_t i) { return of_value_[element.operands[i]]; };
    const auto excess = [&] { return sum({{operand(0), 1}, {operand(1), -1}}); };
    switch (element.kind) {
      case Element::Kind::kConstant:
      case Element::Kind::kAffine: return affine(element);
      case Element::Kind::kActivation: return activated(*element.activation, operand(0), element.rounding);
      case Element::Kind::kProduct: return product(operand(0), operand(1), element.rounding);
      case Element::Kind::kQuotient:
        return product(operand(0), activated(Operator::kReciprocal, operand(1)), element.rounding);
      case Element::Kind::kMin: return sum({{operand(0), 1}, {activated(Operator::kRelu, excess()), -1}});
      case Element::Kind::kMax: return sum({{operand(1), 1}, {activated(Operator::kRelu, excess()), 1}});
      case Element::Kind::kGreater: return add({InstructionKind::kIsPositive, {{excess()}}});
      case Element::Kind::kSelect:
        return add({InstructionKind::kSelect, {{is_positive(operand(0))}, {operand(1)}, {operand(2)}}});
      case Element::Kind::kArgMax: break;
    }
    return arg_max(element);
  }

  InstructionId affine(const Element& element) {
    std::vector<Summand> terms;
    for (std::size_t i = 0; i < element.operands.size(); ++i) {
      terms.push_back({of_value_[element.operands[i]], element.weights[i]});
    }
    if (terms.size() == 1 && terms.front().weight == 1 && element.divisor == 1) {
      const InstructionId only = terms.front().value;
      const Rounding& own = element.rounding;
      if (element.constant == 0 && !own.rounds()) return only;
      const Instruction& inner = merged_.instructions[only];
      // The rounding of a row of a matrix allows for a bias.
      const bool rounds_alike =
          inner.rounding.precision == own.precision &&
          (!own.rounds() || (rows_.contains(only) && own.absolute == 0 && sharing_ != Sharing::kSameSteps));
      if (inner.kind == InstructionKind::kSum && inner.constant == 0 && !divisors_.contains(only) && rounds_alike)
        return sum(inner.operands, element.constant, 1, inner.rounding);
    }
    const InstructionId id = sum(std::move(terms), element.constant, element.divisor, element.rounding);
    if (element.is_row && element.rounding.relative > 1) rows_.insert(id);
    return id;
  }

  InstructionId sum(std::vector<Summand> terms, double constant = 0, double divisor = 1, Rounding rounding = {}) {
    if (sharing_ != Sharing::kSameSteps) std::ranges::sort(terms);
    const InstructionId id = add({InstructionKind::kSum, std::move(terms), constant, nullptr, rounding}, divisor);
    if (divisor != 1) divisors_[id] = divisor;
    return id;
  }

  InstructionId activated(Operator op, InstructionId x) { return activated(operator_info(op).activation(), x); }
  InstructionId activated(const Activation& activation, InstructionId x, Rounding rounding = {}) {
    std::deque<Activation>& known = merged_.activations;
    const auto same = std::ranges::find_if(known, [&](const auto& one) { return are_same_function(one, activation); });
    const bool rounds = activation.smooth() != nullptr && activation.smooth()->rounds;
    return add({rounds ? InstructionKind::kRound : InstructionKind::kActivation,
                {{x}},
                0,
                same != known.end() ? &*same : &known.emplace_back(activation),
                rounding});
  }

  InstructionId product(InstructionId a, InstructionId b, Rounding rounding) {
    return add({InstructionKind::kProduct, {{std::min(a, b)}, {std::max(a, b)}}, 0, nullptr, rounding});
  }

  InstructionId is_positive(InstructionId x) {
    return merged_.instructions[x].kind == InstructionKind::kIsPositive ? x
                                                                        : add({InstructionKind::kIsPositive, {{x}}});
  }

  /// A function that rises strictly keeps the order of the scores, so the exponential of a softmax is taken off them.
  /// One that rounds does not.
  InstructionId arg_max(const Element& element) {
    std::vector<Summand> scores;
    for (const ValueId score : element.operands) scores.push_back({of_value_[score]});
    for (const Operator op : {Operator::kExp, Operator::kTanh, Operator::kSigmoid}) {
      const auto applies_it = [&](const Summand& score) {
        const Activation* activation = merged_.instructions[score.value].activation;
        return activation != nullptr && !merged_.instructions[score.value].rounding.rounds() &&
               are_same_function(*activation, operator_info(op).activation());
      };
      if (!std::ranges::all_of(scores, applies_it)) continue;
      for (Summand& score : scores) score.value = merged_.instructions[score.value].operand(0);
    }
    while (drop_common_summand(scores)) {
    }
    return add({InstructionKind::kArgMax, std::move(scores)});
  }

  /// Nor does the order change when the same is added to all, as a softmax does. False if they are not such sums.
  bool drop_common_summand(std::vector<Summand>& scores) const {
    const auto terms = [&](const Summand& score) { return merged_.instructions[score.value].operands; };
    const auto is_plain_difference = [&](const Summand& score) {
      const Instruction& sum = merged_.instructions[score.value];
      return sum.kind == InstructionKind::kSum && !sum.rounding.rounds() && sum.constant == 0 &&
             sum.operands.size() == 2 && sum.operands[0].weight == 1 && sum.operands[1] == terms(scores.front()).back();
    };
    if (!std::ranges::all_of(scores, is_plain_difference)) return false;
    for (Summand& score : scores) score = terms(score).front();
    return true;
  }

  InstructionId add(Instruction instruction, double divisor = 1) {
    const auto next = static_cast<InstructionId>(merged_.instructions.size());
    if (sharing_ == Sharing::kCasts && instruction.rounding.rounds() && !instruction.is_cast()) {
      merged_.instructions.push_back(std::move(instruction));
      return next;
    }
    const auto [entry, is_new] =
        known_.try_emplace({instruction.kind, instruction.activation, instruction.constant, divisor,
                            instruction.rounding.precision, instruction.rounding.absolute, instruction.operands},
                           next);
    if (is_new) merged_.instructions.push_back(std::move(instruction));
    return entry->second;
  }

  MergedNetworks& merged_;
  std::vector<InstructionId> of_value_;
  Sharing sharing_;
  std::map<std::tuple<InstructionKind, const Activation*, double, double, Precision, float, std::vector<Summand>>,
           InstructionId>
      known_;
  /// Of the sums whose weight is only the nearest double to a reciprocal.
  std::map<InstructionId, double> divisors_;
  std::set<InstructionId> rows_;
};

void drop_unused(MergedNetworks& merged) {
  std::vector<InstructionId> actions = merged.old_actions;
  actions.insert(actions.end(), merged.new_actions.begin(), merged.new_actions.end());
  const std::vector<bool> used = merged.ancestors_of(actions);
  std::vector<InstructionId> moved_to(used.size());
  std::vector<Instruction> kept;
  for (std::size_t id = 0; id < used.size(); ++id) {
    if (!used[id] && id >= merged.states) continue;
    moved_to[id] = static_cast<InstructionId>(kept.size());
    for (Summand& operand : kept.emplace_back(std::move(merged.instructions[id])).operands)
      operand.value = moved_to[operand.value];
  }
  merged.instructions = std::move(kept);
  for (InstructionId& action : merged.old_actions) action = moved_to[action];
  for (InstructionId& action : merged.new_actions) action = moved_to[action];
}

}  // namespace

MergedNetworks::MergedNetworks(const NetworkPair& pair, Sharing sharing) : states(pair.graph.inputs()) {
  const Elements elements(pair.graph, pair.action_values());
  InstructionWriter writer(*this, pair.graph.value_count(), sharing);
  for (const Element& element : elements.in_order()) writer.write(element);
  for (const ValueId value : pair.graph.values_of(pair.old_action)) old_actions.push_back(writer[value]);
  for (const ValueId value : pair.graph.values_of(pair.new_action)) new_actions.push_back(writer[value]);
  drop_unused(*this);
}

std::vector<bool> MergedNetworks::ancestors_of(const std::vector<InstructionId>& values) const {
  std::vector<bool> marked(instructions.size());
  for (const InstructionId value : values) marked[value] = true;
  for (std::size_t id = instructions.size(); id-- > 0;) {
    if (!marked[id]) continue;
    for (const Summand& operand : instructions[id].operands) marked[operand.value] = true;
  }
  return marked;
}

}  // namespace lpcheck

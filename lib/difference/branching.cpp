#include "lib/difference/branching.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

/// Shares `amount` out among the states, as they move the operands of an instruction.
void blame_states(const PairBounder& bounder, InstructionId id, double amount, std::vector<double>& blame) {
  const std::vector<Instruction>& instructions = bounder.networks().instructions;
  if (instructions[id].kind == Instruction::Kind::kSelect) id = instructions[id].operand(0);
  for (const Summand& operand : instructions[id].operands) {
    const AffineForm& form = bounder.form(operand.value);
    double total = 0;
    for (std::size_t s = 0; s < blame.size(); ++s) total += std::abs(form.coefficient(s));
    if (!(total > 0 && std::isfinite(total))) continue;
    for (std::size_t s = 0; s < blame.size(); ++s) blame[s] += amount * std::abs(form.coefficient(s)) / total;
  }
}

/// The instructions that an action still varies with.
std::vector<bool> live_instructions(const PairBounder& bounder) {
  const MergedNetworks& networks = bounder.networks();
  std::vector<bool> live(networks.instructions.size());
  for (const InstructionId action : networks.old_actions) live[action] = true;
  for (const InstructionId action : networks.new_actions) live[action] = true;
  for (auto id = static_cast<InstructionId>(live.size()); id-- > 0;) {
    const Instruction& instruction = networks.instructions[id];
    live[id] = live[id] && bounder.range(id).width() != 0;
    if (!live[id]) continue;
    if (instruction.kind == Instruction::Kind::kSelect && bounder.range(instruction.operand(0)).width() == 0) {
      live[instruction.operand(bounder.range(instruction.operand(0)).low > 0 ? 1 : 2)] = true;
    } else {
      for (const Summand& operand : instruction.operands) live[operand.value] = true;
    }
  }
  return live;
}

}  // namespace

std::optional<std::size_t> side_to_halve(const PairBounder& bounder, std::span<const AffineForm> forms,
                                         const IntervalBox& box, const IntervalBox& whole) {
  // Blame can miss a state that acts only through a flat relaxation, so no side may fall further behind than this.
  constexpr double kMostUneven = 32;
  const std::vector<InstructionId>& sources = bounder.symbol_sources();
  std::vector<double> blame(box.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    double amount = 0;
    for (const AffineForm& form : forms) amount += std::abs(form.coefficient(box.size() + i));
    if (amount > 0 && std::isfinite(amount)) blame_states(bounder, sources[i], amount, blame);
  }
  const auto share = [&](std::size_t side) { return box[side].width() / whole[side].width(); };
  std::optional<std::size_t> blamed;
  std::optional<std::size_t> widest;
  for (std::size_t side = 0; side < box.size(); ++side) {
    if (box[side].width() <= 64 * kRounding * whole[side].magnitude()) continue;
    if (blame[side] > (blamed ? blame[*blamed] : 0)) blamed = side;
    if (!widest || share(side) > share(*widest)) widest = side;
  }
  return blamed && widest && share(*blamed) * kMostUneven > share(*widest) ? blamed : widest;
}

std::optional<InstructionId> jump_to_split(const PairBounder& bounder) {
  constexpr std::size_t kMostJumps = 3;
  const std::vector<Instruction>& instructions = bounder.networks().instructions;
  const std::vector<bool> live = live_instructions(bounder);
  // A jump that follows an open one is open however small the box is, so only the first ones count.
  std::vector<bool> follows_jump(live.size());
  std::vector<InstructionId> first_jumps;
  for (InstructionId id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    const bool follows = std::ranges::any_of(instructions[id].operands,
                                             [&](const Summand& operand) { return follows_jump[operand.value]; });
    follows_jump[id] = follows || instructions[id].jumps();
    if (follows || !instructions[id].jumps()) continue;
    if (bounder.range(id).width() != 1 || first_jumps.size() == kMostJumps) return std::nullopt;
    first_jumps.push_back(id);
  }
  return first_jumps.empty() ? std::nullopt : std::optional(first_jumps.front());
}

std::array<Branch, 2> halves(const Branch& branch, std::size_t side) {
  auto [lower, upper] = halves_of(branch.box, side);
  return {{{std::move(lower), branch.cases}, {std::move(upper), branch.cases}}};
}

}  // namespace lpcheck

#include "lib/search/samples.hpp"

#include "lib/support/parallel.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

Samples::Samples(const Network& network, const StateBox& box, const Event& event, const Deadline& deadline) {
  constexpr double kSamplingWork = 3e8;
  constexpr std::size_t kBlocks = 100;
  std::vector<ValueId> values;
  for (const auto& [name, value] : network.names) {
    names_.push_back(name);
    values.push_back(value);
  }
  const auto in_a_block = static_cast<std::size_t>(
      std::clamp(kSamplingWork / kBlocks / Bounder(network.graph, values).rough_work(), 1.0, 1000.0));

  struct Sample {
    IntervalBox state;
    std::vector<double> values;
    bool happens;
  };
  std::vector<std::vector<Sample>> blocks(kBlocks);
  parallel_for(kBlocks, [&](std::size_t block) {
    if (deadline.passed()) return;
    Bounder bounder(network.graph, values);
    Random random(0, block);
    std::vector<double> shares(box.names().size());
    for (std::size_t i = 0; i < in_a_block && !deadline.passed(); ++i) {
      for (double& share : shares) share = random.uniform();
      bounder.bound_state(box.at_shares(shares));
      Sample sample{bounder.box(), {}, event.holds_throughout(bounder)};
      for (const ValueId value : values) sample.values.push_back(bounder.range(value).middle());
      if (std::ranges::all_of(sample.values, [](double value) { return std::isfinite(value); }))
        blocks[block].push_back(std::move(sample));
    }
  });

  std::size_t count = 0;
  for (const std::vector<Sample>& block : blocks) count += block.size();
  happening_ = Bits(count);
  columns_.resize(values.size());
  for (std::vector<Sample>& block : blocks) {
    for (Sample& sample : block) {
      if (sample.happens) happening_.set(states_.size());
      states_.push_back(std::move(sample.state));
      for (std::size_t c = 0; c < values.size(); ++c) columns_[c].push_back(sample.values[c]);
    }
  }
}

const std::vector<double>& Samples::column(const std::string& name) const {
  return columns_.at(static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin()));
}

Bits Samples::satisfying(const Atom& atom) const {
  const Atom scaled = atom.normalised();
  const std::vector<Term>& terms = scaled.left.terms;
  // A single term has a coefficient of 1, so its column serves as it is.
  std::vector<double> sums(terms.size() == 1 ? 0 : size());
  for (std::size_t t = 0; !sums.empty() && t < terms.size(); ++t) {
    const double coefficient = terms[t].coefficient.to_double();
    const std::vector<double>& values = column(terms[t].variable);
    for (std::size_t sample = 0; sample < size(); ++sample) sums[sample] += coefficient * values[sample];
  }
  const std::span<const double> values = terms.size() == 1 ? column(terms.front().variable) : sums;
  const double level = scaled.right.constant.to_double();
  // A relation that leaves out the level itself is the opposite of one that holds on a closed range.
  const bool is_closed = holds(scaled.relation, 0);
  const Relation closed = is_closed ? scaled.relation : negated(scaled.relation);
  const double low = holds(closed, -1) ? std::numeric_limits<double>::lowest() : level;
  const double high = holds(closed, 1) ? std::numeric_limits<double>::max() : level;
  const Bits found = Bits::within(values, low, high);
  return is_closed ? found : ~found;
}

Bits Samples::satisfying(const Formula& formula, const Deadline& deadline) const {
  using Kind = Formula::Kind;
  const Formula flat = flattened(formula);
  if (flat.kind == Kind::kAtom) return satisfying(flat.atom);
  const bool needs_all = flat.kind == Kind::kAnd || flat.kind == Kind::kTrue;
  Bits found = needs_all ? ~Bits(size()) : Bits(size());
  for (const Formula& operand : flat.operands) {
    if (deadline.passed()) return Bits(size());
    if (needs_all) {
      found &= satisfying(operand, deadline);
    } else {
      found |= satisfying(operand, deadline);
    }
  }
  return found;
}

std::optional<Enclosure> Samples::extent(const std::string& name, const Bits& among) const {
  const std::vector<double>& values = column(name);
  std::optional<Enclosure> seen;
  among.for_each([&](std::size_t sample) {
    const Enclosure value = Enclosure::at(values[sample]);
    seen = seen.value_or(value).hull(value);
  });
  return seen;
}

}  // namespace lpcheck

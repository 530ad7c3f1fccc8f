#include "lib/bounds/samples.hpp"

#include "lib/support/parallel.hpp"
#include "lib/support/random.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {

Samples::Samples(const Network& network, const StateBox& box, const Event& event, const Deadline& deadline) {
  constexpr double kSamplingWork = 3e8;
  constexpr std::size_t kBlocks = 100;
  std::vector<ValueId> values;
  for (const auto& [name, value] : network.names) names_.push_back(name), values.push_back(value);
  const auto in_a_block = static_cast<std::size_t>(
      std::clamp(kSamplingWork / kBlocks / Bounder(network.circuit, values).rough_work(), 1.0, 1000.0));

  struct Sample {
    Cell state;
    std::vector<double> values;
    bool happens;
  };
  std::vector<std::vector<Sample>> blocks(kBlocks);
  parallel_for(kBlocks, [&](std::size_t block) {
    if (deadline.passed()) return;
    Bounder bounder(network.circuit, values);
    Random random(0, block);
    std::vector<double> shares(box.names().size());
    for (std::size_t i = 0; i < in_a_block; ++i) {
      for (double& share : shares) share = random.uniform();
      bounder.bound_roughly(box.at_shares(shares));
      Sample sample{bounder.cell(), {}, event.holds_throughout(bounder)};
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

Bits Samples::satisfying(const Formula& formula) const {
  Predicates predicates(names_);
  const std::size_t position = predicates.add(formula);
  return predicates.evaluate(columns_, size())[position];
}

std::optional<Enclosure> Samples::extent(const std::string& name, const Bits& among) const {
  const std::vector<double>& column =
      columns_.at(static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin()));
  std::optional<Enclosure> seen;
  among.for_each([&](std::size_t sample) {
    const Enclosure value = Enclosure::at(column[sample]);
    seen = seen.value_or(value).hull(value);
  });
  return seen;
}

}  // namespace lpcheck

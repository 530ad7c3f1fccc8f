#include "solver/network/proved_bounds.hpp"

#include <fmt/core.h>

#include "lib/search/extremes.hpp"

namespace lpcheck {
namespace {

/// The ranges of some named values over the states that satisfy a formula. Nothing if there are none.
std::optional<Box> ranges_where(const NetworkProblem& problem, const Samples& samples, const Formula& condition,
                                const std::vector<std::string>& names, const Deadline& deadline) {
  const Formula formula = conjunction({problem.assumed, condition});
  const std::optional<StateBox> box = problem.box.narrowed_by(formula);
  if (!box) return std::nullopt;
  Box ranges = box->exact();
  if (deadline.passed()) return ranges;
  const FormulaEvent event(problem.network, box->simplified(formula));
  std::vector<ValueId> values;
  for (const std::string& name : names) values.push_back(problem.network.names.at(name));
  ExtremeFinder finder(problem.network.graph, *box, event, values);
  const Bits sampled = samples.satisfying(formula);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::optional<Enclosure> range = finder.range(values[i], samples.extent(names[i], sampled), deadline);
    if (!range) return std::nullopt;
    ranges.intersect(names[i], decimals_around(*range));
  }
  return ranges.empty() ? std::nullopt : std::optional(ranges);
}

/// By neuron. A rule that time leaves no turn for still gets these.
std::vector<Interval> responses_over_box(const Program& program, const NetworkProblem& problem) {
  std::vector<ValueId> responses;
  for (const Neuron& neuron : program.neurons) responses.push_back(problem.network.names.at(neuron.name));
  Bounder bounder(problem.network.graph, responses);
  bounder.bound(problem.box.enclosure());
  std::vector<Interval> ranges;
  for (const ValueId response : responses) ranges.push_back(decimals_around(bounder.range(response)));
  return ranges;
}

}  // namespace

std::vector<NeuronBounds> prove_bounds(const Program& program, const NetworkProblem& problem, const Samples& samples,
                                       const Deadline& deadline) {
  const std::vector<Interval> overall = responses_over_box(program, problem);
  std::vector<NeuronBounds> bounds(program.neurons.size());
  std::vector<std::function<void(const Deadline&)>> jobs;
  for (std::size_t n = 0; n < bounds.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    bounds[n].responses.resize(neuron.rules.size());
    bounds[n].preimages.resize(neuron.whens.size());
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      jobs.emplace_back([&, n, r](const Deadline& own) {
        const std::optional<Box> ranges = ranges_where(problem, samples, neuron.rules[r].formula, {neuron.name}, own);
        if (ranges) bounds[n].responses[r].emplace(ranges->side(neuron.name)).intersect(overall[n]);
      });
    }
    for (std::size_t w = 0; w < neuron.whens.size(); ++w) {
      jobs.emplace_back([&, n, w](const Deadline& own) {
        bounds[n].preimages[w] =
            ranges_where(problem, samples, neuron.whens[w].response.to_formula(neuron.name), problem.box.names(), own);
      });
    }
  }
  parallel_for_until(jobs.size(), deadline, [&](std::size_t job, const Deadline& own) { jobs[job](own); });
  return bounds;
}

}  // namespace lpcheck

// A reference is stored as `meta` lines that hold lists of numbers, which every version of the language keeps whole.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "lib/monitor/reference.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// It covers the constants of the score and of the sums, under which the stored peaks were measured.
constexpr int kReferenceVersion = 1;
constexpr std::string_view kReferenceKey = "monitor";
constexpr std::size_t kNumbersOfTerm = 6;
constexpr std::size_t kNumbersBeforeTerms = 5;
constexpr double kGreatestCount = 1e15;

std::string reference_key(std::string_view part) { return fmt::format("{}_{}", kReferenceKey, part); }

void store_numbers(Program& program, std::string_view part, const std::vector<double>& numbers) {
  program.meta.push_back({reference_key(part), fmt::format("{:.10g}", fmt::join(numbers, " "))});
}

void store_scores(Program& program, const std::string& name, const Reference::Scores& scores) {
  store_numbers(program, name + "_score",
                {scores.floor, scores.mean, scores.deviation, scores.high_level, scores.most_repeats});
  std::vector<double> numbers;
  for (const PeakTail& tail : scores.peaks) numbers.insert(numbers.end(), {tail.threshold, tail.excess});
  store_numbers(program, name + "_peaks", numbers);
  if (!scores.reward) return;
  const RewardModel& model = *scores.reward;
  numbers = {model.r2, model.healthy_mean, model.low, model.high, model.constant};
  for (const RewardModel::Term& term : model.terms) {
    numbers.insert(numbers.end(),
                   {static_cast<double>(term.form), static_cast<double>(term.first), static_cast<double>(term.second),
                    term.first_centre, term.second_centre, term.weight});
  }
  store_numbers(program, name + "_reward", numbers);
}

class ReferenceReader {
 public:
  ReferenceReader(const Program& program, std::string_view file) : program_(program), file_(file) {}

  [[nodiscard]] bool has(std::string_view part) const {
    return std::ranges::count(program_.meta, reference_key(part), &Meta::key) > 0;
  }

  /// Finite numbers, and `count` of them if that is given.
  std::vector<double> numbers(std::string_view part, std::optional<std::size_t> count = std::nullopt) {
    const auto entry = std::ranges::find(program_.meta, reference_key(part), &Meta::key);
    if (entry == program_.meta.end())
      refuse("{}: its monitor lacks the line meta {}; extract the program again", file_, reference_key(part));
    last_ = &*entry;
    const auto* text = std::get_if<std::string>(&entry->value);
    require(text != nullptr);
    std::vector<double> found;
    const char* const end = text->data() + text->size();
    for (const char* next = text->data(); next != end;) {
      double& number = found.emplace_back();
      const auto [stop, error] = std::from_chars(next, end, number);
      require(error == std::errc() && std::isfinite(number) && (stop == end || *stop == ' '));
      next = std::find_if(stop, end, [](char letter) { return letter != ' '; });
    }
    require(found.size() == count.value_or(found.size()));
    return found;
  }

  /// Of the line that was read last.
  void require(bool holds) const {
    if (!holds) refuse("{}:{}: {} is damaged; extract the program again", file_, last_->source.line, last_->key);
  }

  [[nodiscard]] std::size_t below(double number, double end) const {
    require(number >= 0 && number < end && number == std::floor(number));
    return static_cast<std::size_t>(number);
  }

  Reference::Scores scores(const std::string& name, std::size_t values) {
    std::vector<double> read = numbers(name + "_score", 5);
    Reference::Scores found{read[0], read[1], read[2], read[3], read[4]};
    require(found.floor > 0 && found.deviation > 0 && found.most_repeats >= 0);
    read = numbers(name + "_peaks", 2 * kSums);
    require(std::ranges::min(read) >= 0 && std::ranges::max(read) < kGreatestCount);
    for (std::size_t k = 0; k < kSums; ++k) found.peaks[k] = {read[2 * k], read[2 * k + 1]};
    if (has("return")) found.reward = reward(name + "_reward", static_cast<double>(values));
    return found;
  }

 private:
  RewardModel reward(const std::string& part, double values) {
    using Form = RewardModel::Term::Form;
    const std::vector<double> read = numbers(part);
    require(read.size() % kNumbersOfTerm == kNumbersBeforeTerms && read[2] <= read[3]);
    RewardModel model{.constant = read[4], .low = read[2], .high = read[3], .healthy_mean = read[1], .r2 = read[0]};
    for (std::size_t i = kNumbersBeforeTerms; i < read.size(); i += kNumbersOfTerm) {
      model.terms.push_back({static_cast<Form>(below(read[i], static_cast<double>(Form::kSquaredGap) + 1)),
                             below(read[i + 1], values), below(read[i + 2], values), read[i + 3], read[i + 4],
                             read[i + 5]});
    }
    return model;
  }

  const Program& program_;
  std::string_view file_;
  const Meta* last_ = nullptr;
};

}  // namespace

void Reference::store(Program& program) const {
  program.meta.push_back({std::string(kReferenceKey), Rational(kReferenceVersion)});
  store_numbers(program, "size",
                {static_cast<double>(steps), static_cast<double>(neuron_count), static_cast<double>(state_count)});
  store_numbers(program, "held_states", {held_states.begin(), held_states.end()});
  if (const auto& earned = healthy_return) {
    store_numbers(program, "return",
                  {earned->mean_reward, earned->is_episodic ? 1.0 : 0.0, earned->stretches, earned->stretch_steps,
                   earned->deviation});
  }
  store_scores(program, "joint", with_states);
  store_scores(program, "responses", of_responses);
  store_numbers(program, "centres", covariance.centres);
  store_numbers(program, "scales", covariance.scales);
  // The least ridge dwarfs what five places lose.
  std::vector<double> rounded = covariance.correlations;
  for (double& correlation : rounded) correlation = std::round(1e5 * correlation) / 1e5 + 0.0;
  store_numbers(program, "correlations", rounded);
}

std::optional<Reference> Reference::of(const Program& program, std::string_view file) {
  ReferenceReader reader(program, file);
  if (!reader.has("size")) return std::nullopt;
  if (meta_number(program.meta, kReferenceKey) != Rational(kReferenceVersion))
    refuse("{}: its monitor is not of version {}, which this lpcheck reads; upgrade lpcheck", file, kReferenceVersion);
  std::vector<double> read = reader.numbers("size", 3);
  Reference reference{reader.below(read[0], kGreatestCount), reader.below(read[1], kGreatestCount),
                      reader.below(read[2], kGreatestCount)};
  reader.require(reference.steps > 0 && reference.neuron_count > 0 && reference.state_count > 0);
  if (reference.neuron_count != program.neurons.size() || reference.state_count != program.states.size()) {
    refuse(
        "{}: it was calibrated with {} neurons and {} states, but has {} and {}; is its file cut short? To monitor "
        "fewer, extract it again",
        file, reference.neuron_count, reference.state_count, program.neurons.size(), program.states.size());
  }
  for (const double state : reader.numbers("held_states"))
    reference.held_states.push_back(reader.below(state, static_cast<double>(reference.state_count)));
  if (reader.has("return")) {
    read = reader.numbers("return", 5);
    reader.require(read[2] >= 1 && read[3] > 0 && read[4] >= 0);
    reference.healthy_return = {read[0], read[1] != 0, read[2], read[3], read[4]};
  }
  reference.with_states = reader.scores("joint", reference.state_count);
  reference.of_responses = reader.scores("responses", reference.neuron_count);
  Covariance& covariance = reference.covariance = Covariance::over(reference.neuron_count, reference.state_count);
  covariance.centres = reader.numbers("centres", covariance.columns());
  covariance.scales = reader.numbers("scales", covariance.columns());
  reader.require(std::ranges::min(covariance.scales) > 0);
  covariance.correlations = reader.numbers("correlations", triangle_start(covariance.columns()));
  reader.require(!whitening_of(covariance).empty() && !whitening_of(covariance.of_responses()).empty());
  return reference;
}

}  // namespace lpcheck

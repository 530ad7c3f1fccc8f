#include "frontends/formats/traces/numpy/numpy_layout.hpp"

#include <algorithm>

#include "frontends/formats/traces/episode_flags.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

/// `episode`, `step` or `reward`, if the array has that name or its plural; otherwise "".
std::string bookkeeping_name(const std::string& array) {
  std::string name = lower_case(array);
  if (array == name && name.ends_with('s')) name.pop_back();
  return is_bookkeeping_column(name) ? name : "";
}

class NumpySurvey {
 public:
  explicit NumpySurvey(const NumpyArchive& archive) : archive_(archive) {
    for (const std::string& name : archive.arrays()) headers_[name] = archive.header(name);
  }

  NumpyLayout run(std::optional<std::size_t> time_axis) && {
    const std::vector<std::size_t>& steps = layout_.steps_shape = find_steps_shape(archive_, headers_);
    if (steps.size() == 2) layout_.time_axis = time_axis ? *time_axis : guess_time_axis(archive_, headers_, steps);
    if (steps.size() == 1 && time_axis == 1U)
      refuse("{}: --time-axis 1 is for arrays of E×T×D, but these have one row for each of {}", archive_.name(),
             counted(steps[0], "step"));
    for (const std::string& name : archive_.arrays()) add_array(name, headers_.at(name));
    if (!longer_.empty()) {
      layout_.notes.push_back(fmt::format(
          "{}: the last of the {} steps of {} was left out, since other arrays have {}.", archive_.name(),
          with_commas(steps[layout_.time_axis] + 1), abridge(longer_), with_commas(steps[layout_.time_axis])));
    }
    if (steps.size() == 2) add_counting_columns(!time_axis);
    return std::move(layout_);
  }

 private:
  [[nodiscard]] bool has_column(const std::string& name) const {
    return std::ranges::count(layout_.names, name, lower_case) > 0;
  }

  void add_counting_column(const std::string& name, NumpyLayout::Column::Kind kind) {
    if (has_column(name)) return;
    layout_.names.push_back(name);
    layout_.columns.push_back({kind});
  }

  /// An environment that resets has several episodes, which its flags then tell apart.
  void add_counting_columns(bool is_guess) {
    using Kind = NumpyLayout::Column::Kind;
    const std::vector<std::size_t>& shape = layout_.steps_shape;
    const bool has_own_episodes = has_column(kEpisodeColumn);
    const bool resets = !has_own_episodes && has_inner_resets(archive_, headers_, shape, layout_.time_axis);
    add_counting_column(resets ? "env" : kEpisodeColumn, Kind::kLane);
    if (!resets) add_counting_column(kStepColumn, Kind::kTime);
    const bool is_documented = layout_.time_axis == 1 && shape[0] <= shape[1] &&
                               (headers_.contains("states") || headers_.contains("responses"));
    if (!is_guess || has_own_episodes || is_documented) return;
    const std::size_t lanes = shape[1 - layout_.time_axis];
    layout_.notes.push_back(
        fmt::format("{}: the arrays were read as {} of {}.{}", archive_.name(),
                    counted(lanes, resets ? "environment" : "episode"), counted(shape[layout_.time_axis], "step"),
                    lanes == 1 ? ""
                               : fmt::format(" If time is their {} axis, the returns are wrong: give --time-axis {}.",
                                             layout_.time_axis == 0 ? "second" : "first", 1 - layout_.time_axis)));
  }

  void add_array(const std::string& name, const NpyHeader& header) {
    std::optional<StepFit> fit = fit_to_steps(header, layout_.steps_shape);
    if (fit && fit->longer_axis.value_or(layout_.time_axis) != layout_.time_axis) fit.reset();
    constexpr std::size_t kLongestLabelBytes = 4096;
    const bool holds_labels = bookkeeping_name(name) == kEpisodeColumn && header.holds_text() && fit &&
                              fit->width == 1 && header.item_bytes <= kLongestLabelBytes;
    if (!fit || !(header.holds_numbers() || holds_labels)) {
      if ((bookkeeping_name(name).empty() && !episode_flag(name)) || header.items() <= 1) return;
      layout_.notes.push_back(fmt::format(
          "{}: it was not read, since it {}.", archive_.place(name),
          fit ? "holds neither floats, integers nor plain strings" : "does not have one entry for each step"));
      return;
    }
    if (layout_.names.size() + fit->width > limits::kColumns)
      refuse("{}: more than {} columns", archive_.name(), limits::kColumns);
    const std::vector<std::string> names = column_names(name, *fit);
    for (std::size_t i = 0; i < fit->width; ++i) {
      layout_.names.push_back(names[i]);
      layout_.columns.push_back({NumpyLayout::Column::Kind::kStored, layout_.arrays.size(), i});
    }
    if (fit->longer_axis) longer_.push_back(quote(name));
    layout_.arrays.push_back({name, header, *fit});
  }

  [[nodiscard]] std::vector<std::string> column_names(const std::string& array, const StepFit& fit) const {
    static const std::map<std::string, std::string> kShortNames{{"states", "s"}, {"responses", "z"}, {"actions", "a"}};
    static const std::multimap<std::string, std::string> kLists{{"states", "state_names"},
                                                                {"responses", "neuron_names"},
                                                                {"responses", "response_names"},
                                                                {"actions", "action_names"}};
    for (auto [list, end] = kLists.equal_range(array); list != end; ++list) {
      if (headers_.contains(list->second)) return read_names(list->second, fit.width);
    }
    if (const auto list = headers_.find(array + "_names");
        list != headers_.end() && list->second.holds_text() && list->second.items() == fit.width)
      return read_names(list->first, fit.width);
    for (const std::string& singular : {kEpisodeColumn, kStepColumn, kRewardColumn}) {
      if (fit.width == 1 && (array == singular || array == singular + "s")) return {singular};
    }
    if ((!fit.is_matrix && !kShortNames.contains(array)) || (fit.width == 1 && episode_flag(array))) return {array};
    std::vector<std::string> names;
    for (std::size_t i = 0; i < fit.width; ++i)
      names.push_back((kShortNames.contains(array) ? kShortNames.at(array) : array) + std::to_string(i));
    return names;
  }

  [[nodiscard]] std::vector<std::string> read_names(const std::string& list, std::size_t width) const {
    const std::string place = archive_.place(list);
    const NpyHeader& header = headers_.at(list);
    if (!header.holds_text())
      refuse("{}: names must be plain strings, as np.array(names, dtype=str) makes them", place);
    if (header.items() != width)
      refuse("{}: {} for {}", place, counted(header.items(), "name"), counted(width, "column"));
    if (width * header.item_bytes > limits::kLineBytes)
      refuse("{}: larger than the limit of {} MiB", place, limits::kLineBytes >> 20U);
    const ByteStream items = archive_.items(list);
    const std::string data = read_exactly(items, width * header.item_bytes, place);
    expect_end(items, place);
    std::vector<std::string> names;
    for (std::size_t i = 0; i < width; ++i) names.push_back(header.text(data.data() + i * header.item_bytes));
    return names;
  }

  const NumpyArchive& archive_;
  NpyHeaders headers_;
  NumpyLayout layout_;
  /// The arrays that have a step too many.
  std::vector<std::string> longer_;
};

}  // namespace

NumpyLayout NumpyLayout::of(const NumpyArchive& archive, std::optional<std::size_t> time_axis) {
  return NumpySurvey(archive).run(time_axis);
}

}  // namespace lpcheck

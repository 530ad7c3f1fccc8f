#include "frontends/formats/traces/numpy/numpy_layout.hpp"

#include <algorithm>
#include <array>

#include "frontends/formats/traces/episode_columns.hpp"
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

NpyHeaders headers_of(const NumpyArchive& archive) {
  NpyHeaders headers;
  for (const std::string& name : archive.arrays()) headers[name] = archive.header(name);
  return headers;
}

/// Whether an array of this name would show where episodes start or end, if it could be read.
bool marks_episodes(const std::string& array) {
  const std::string name = lower_case(array);
  const bool is_of_episodes = name.starts_with("ep") || name.starts_with("traj");
  const auto has_ending = [&](const char* ending) { return name.ends_with(ending); };
  return episode_flag(name) || name == "indices" || bookkeeping_name(name) == kEpisodeColumn ||
         (is_of_episodes &&
          std::ranges::any_of(std::array{"ends", "starts", "lengths", "lens", "indices", "ids"}, has_ending));
}

class NumpySurvey {
 public:
  NumpySurvey(const NumpyArchive& archive, const TraceFiles& options)
      : archive_(archive), options_(options), headers_(headers_of(archive)) {}

  NumpyLayout run() && {
    find_listed_episodes();
    const std::vector<std::size_t>& steps = layout_.steps_shape;
    if (steps.empty()) layout_.steps_shape = find_steps_shape(archive_, headers_);
    AxisGuess time{options_.time_axis.value_or(0)};
    if (steps.size() == 2 && !options_.time_axis) time = guess_time_axis(archive_, headers_, steps);
    if (steps.size() == 2) layout_.time_axis = time.axis;
    for (const std::string& name : archive_.arrays()) {
      if (headers_.contains(name)) add_array(name, headers_.at(name));
    }
    if (!longer_.empty()) {
      layout_.notes.push_back(
          fmt::format("{}: the last row of {} follows the last action, so it is a last observation and no step.",
                      archive_.name(), abridge(longer_)));
    }
    if (steps.size() == 2) add_counting_columns(time);
    if (!layout_.episode_ends.empty()) {
      add_counting_column(kEpisodeColumn, NumpyLayout::Column::Kind::kLane);
      add_counting_column(kStepColumn, NumpyLayout::Column::Kind::kTime);
    }
    doubt_episodes();
    return std::move(layout_);
  }

 private:
  void find_listed_episodes() {
    for (const std::string& name : archive_.arrays()) {
      const std::vector<std::size_t>& ends = layout_.episode_ends = listed_episode_ends(archive_, headers_, name);
      if (ends.empty()) continue;
      layout_.notes.push_back(fmt::format("{}: it gives {}.", archive_.place(name), counted(ends.size(), "episode")));
      layout_.steps_shape = {ends.back()};
      headers_.erase(name);
      // So that an array fits as a longer one if it has a last entry for each episode, and not if it has just one.
      for (auto& [array, header] : headers_) {
        if (header.shape.empty() || header.shape[0] <= ends.back()) continue;
        header.shape[0] = ends.back() + (header.shape[0] == ends.back() + ends.size() ? 1 : 2);
      }
      return;
    }
  }

  void doubt_episodes() {
    if (!unread_marker_ || options_.names_episodes() || has_column(kEpisodeColumn)) return;
    if (std::ranges::any_of(layout_.names, [](const std::string& name) { return episode_flag(name).has_value(); }))
      return;
    layout_.assumptions.push_back(
        {Assumption::Kind::kEpisodes, "--episode-column",
         fmt::format("{}: it may mark episodes, but does not fit the steps; save an array \"episode\" with a label for "
                     "each step, or go without with --episode-column none",
                     archive_.place(*unread_marker_))});
  }

  [[nodiscard]] bool has_column(const std::string& name) const {
    return std::ranges::count(layout_.names, name, lower_case) > 0;
  }

  void add_counting_column(const std::string& name, NumpyLayout::Column::Kind kind) {
    if (has_column(name)) return;
    layout_.names.push_back(name);
    layout_.columns.push_back({kind});
  }

  /// An environment that resets has several episodes, which its flags then tell apart.
  void add_counting_columns(AxisGuess time) {
    using Kind = NumpyLayout::Column::Kind;
    const std::vector<std::size_t>& shape = layout_.steps_shape;
    const bool has_own_episodes = has_column(kEpisodeColumn);
    const bool resets = !has_own_episodes && has_inner_resets(archive_, headers_, shape, layout_.time_axis);
    add_counting_column(resets ? "env" : kEpisodeColumn, Kind::kLane);
    if (!resets) add_counting_column(kStepColumn, Kind::kTime);
    const bool is_documented = layout_.time_axis == 1 && shape[0] <= shape[1] &&
                               (headers_.contains("states") || headers_.contains("responses"));
    if (options_.time_axis || has_own_episodes || (is_documented && time.is_evident)) return;
    const std::string reading = fmt::format("{}: the arrays were read as {} of {}", archive_.name(),
                                            counted(shape[1 - time.axis], resets ? "environment" : "episode"),
                                            counted(shape[time.axis], "step"));
    if (time.is_evident) return layout_.notes.push_back(reading + " (see --time-axis).");
    layout_.assumptions.push_back(
        {Assumption::Kind::kTimeAxis, "--time-axis",
         fmt::format("{}, but nothing shows which axis is time; confirm it with --time-axis {}, or give --time-axis {}",
                     reading, time.axis, 1 - time.axis)});
  }

  void leave_out(const std::string& name, const NpyHeader& header, bool fits) {
    if (name.ends_with("_names") && header.holds_text()) return;
    const char* reason =
        fits ? "holds neither floats, integers nor episodes' labels" : "does not have one entry for each step";
    layout_.left_out.push_back(fmt::format("{} (it {})", printable(name), reason));
    if (header.items() <= 1) return;
    if (marks_episodes(name)) unread_marker_ = name;
    const bool is_of_steps = !bookkeeping_name(name).empty() || lower_case(name).starts_with("act") ||
                             (episode_flag(name) && header.items() != layout_.episode_ends.size());
    if (is_of_steps)
      layout_.notes.push_back(fmt::format("{}: it was not read, since it {}.", archive_.place(name), reason));
  }

  void add_array(const std::string& name, const NpyHeader& header) {
    std::optional<StepFit> fit = fit_to_steps(header, layout_.steps_shape);
    if (fit && fit->longer_axis.value_or(layout_.time_axis) != layout_.time_axis) fit.reset();
    constexpr std::size_t kLongestLabelBytes = 4096;
    const bool is_label =
        options_.episode_column == name || bookkeeping_name(name) == kEpisodeColumn || is_episode_label(name);
    const bool holds_labels =
        is_label && header.holds_text() && fit && fit->width == 1 && header.item_bytes <= kLongestLabelBytes;
    if (!fit || !(header.holds_numbers() || holds_labels)) return leave_out(name, header, fit.has_value());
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
    if (fit.width == 1 && array == "rews") return {kRewardColumn};
    if (fit.width == 1 && is_episode_label(array)) return {array};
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
  const TraceFiles& options_;
  NpyHeaders headers_;
  NumpyLayout layout_;
  /// The arrays that have a step too many.
  std::vector<std::string> longer_;
  std::optional<std::string> unread_marker_;
};

}  // namespace

NumpyLayout NumpyLayout::of(const InputFile& file, const TraceFiles& options) {
  const NumpyArchive stored(file);
  const NpyHeaders headers = headers_of(stored);
  const bool has_three_axes =
      std::ranges::any_of(headers, [](const auto& entry) { return entry.second.shape.size() > 2; });
  AxisGuess time;
  if (!has_three_axes) time = options.time_axis ? AxisGuess{*options.time_axis} : guess_matrix_time_axis(headers);
  NumpyLayout layout = NumpySurvey(time.axis == 1 ? NumpyArchive(file, true) : stored, options).run();
  layout.is_transposed = time.axis == 1;
  if (has_three_axes && layout.steps_shape.size() == 1 && options.time_axis == 1U) {
    refuse("{}: --time-axis 1 is for arrays of D×T or E×T×D, but these have one row for each of {}", stored.name(),
           counted(layout.rows(), "step"));
  }
  if (time.is_evident) return layout;
  layout.assumptions.push_back(
      {Assumption::Kind::kTimeAxis, "--time-axis",
       fmt::format("{}: each {} of its arrays was taken for a step, which gives {}; confirm it with --time-axis {}, or "
                   "give --time-axis {}",
                   stored.name(), time.axis == 0 ? "row" : "column", counted(layout.rows(), "step"), time.axis,
                   1 - time.axis)});
  return layout;
}

}  // namespace lpcheck

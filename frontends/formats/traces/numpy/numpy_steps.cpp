#include "frontends/formats/traces/numpy/numpy_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "frontends/formats/traces/episode_flags.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using Extents = std::vector<std::size_t>;

bool is_main_array(const std::string& name) { return name == "states" || name == "responses"; }

bool has_usual_name(const std::string& array) {
  static const std::set<std::string> kUsual{"state",   "response", "ob",     "observation", "action",
                                            "episode", "step",     "reward", "act",         "rew"};
  std::string name = lower_case(array);
  if (name.ends_with('s')) name.pop_back();
  return kUsual.contains(name) || episode_flag(array);
}

bool is_observation(const std::string& array) {
  const std::string name = lower_case(array);
  return name.starts_with("ob") || name.starts_with("state");
}

/// Greater for extents that are likelier to be the steps'.
auto merit_as_steps(const Extents& steps, const NpyHeaders& headers) {
  std::size_t main_arrays = 0;
  std::size_t usual_arrays = 0;
  bool usual_one_is_exact = false;
  bool cuts_only_observations = true;
  std::size_t arrays = 0;
  std::size_t items = 0;
  for (const auto& [name, header] : headers) {
    const std::optional<StepFit> fit = header.holds_numbers() ? fit_to_steps(header, steps) : std::nullopt;
    if (!fit) continue;
    main_arrays += is_main_array(name) ? 1 : 0;
    usual_arrays += has_usual_name(name) ? 1 : 0;
    usual_one_is_exact = usual_one_is_exact || (has_usual_name(name) && !fit->longer_axis);
    cuts_only_observations = cuts_only_observations && (!fit->longer_axis || is_observation(name));
    ++arrays;
    items += header.items();
  }
  // A lone array of weights or terrain may be larger than the whole log.
  return std::tuple(main_arrays, usual_arrays, usual_one_is_exact || (usual_arrays > 0 && cuts_only_observations),
                    arrays > 1, items, steps.size());
}

/// The first values of an array with axes for time and environments. Counting which of two others is nearer to each is
/// blind to each column's units, and to the jumps at resets.
class RolloutSample {
 public:
  RolloutSample(const NumpyArchive& archive, const std::string& array, const NpyHeader& header) {
    constexpr std::size_t kMostItems = std::size_t{1} << 22U;
    constexpr std::size_t kMostSlices = 32;
    strides_ = {header.shape[1] * header.shape.back(), header.shape.back()};
    extents_ = {std::min({header.shape[0], kMostSlices, kMostItems / std::max<std::size_t>(strides_[0], 1)}),
                header.shape[1]};
    values_.resize(extents_[0] * strides_[0]);
    const std::string data =
        read_exactly(archive.items(array), values_.size() * header.item_bytes, archive.place(array));
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = header.binary_value(&data[i * header.item_bytes]);
  }

  /// The axis along which values change far less than along the other, if there is one.
  [[nodiscard]] std::optional<std::size_t> smoother_axis() const {
    constexpr double kClearRatio = 2;
    constexpr double kLeastLead = 20;
    const std::array<double, 2> nearer = count_nearer({{{0, 1}, {1, 1}}});
    for (const std::size_t axis : {0U, 1U}) {
      if (nearer.at(axis) > kClearRatio * nearer.at(1 - axis) + kLeastLead) return axis;
    }
    return std::nullopt;
  }

  /// Whether neighbours along the axis are nearer than entries further apart. That holds of time, and not of
  /// environments, however alike they are.
  [[nodiscard]] bool is_ordered_along(std::size_t axis) const {
    constexpr std::size_t kFarLag = 4;
    constexpr double kClearRatio = 1.5;
    constexpr double kLeastLead = 10;
    const auto [near, far] = count_nearer({{{axis, 1}, {axis, kFarLag}}});
    return near > kClearRatio * far + kLeastLead;
  }

 private:
  struct Offset {
    std::size_t axis;
    std::size_t lag;
  };

  [[nodiscard]] std::array<double, 2> count_nearer(const std::array<Offset, 2>& offsets) const {
    std::array<double, 2> nearer{};
    for (std::size_t item = 0; item < values_.size(); ++item) {
      const auto distance = [&](const Offset& to) {
        const std::size_t stride = strides_.at(to.axis);
        if (item / stride % extents_.at(to.axis) < to.lag) return std::nan("");
        return std::abs(values_[item] - values_[item - to.lag * stride]);
      };
      const double first = distance(offsets[0]);
      const double second = distance(offsets[1]);
      nearer[0] += first < second ? 1 : 0;
      nearer[1] += second < first ? 1 : 0;
    }
    return nearer;
  }

  std::array<std::size_t, 2> strides_{};
  std::array<std::size_t, 2> extents_{};
  std::vector<double> values_;
};

/// What an array's shape counts for, as a sign of the number of steps.
int weight_as_sign(const std::string& array, const NpyHeader& header) {
  constexpr int kOfUsualName = 4;
  if (header.holds_text() || has_usual_name(array) || array == "t" || lower_case(array).starts_with("time"))
    return kOfUsualName;
  return static_cast<int>(header.shape.size());
}

}  // namespace

std::optional<StepFit> fit_to_steps(const NpyHeader& header, const std::vector<std::size_t>& steps) {
  const Extents& shape = header.shape;
  if (shape.size() < steps.size()) return std::nullopt;
  StepFit fit{.is_matrix = shape.size() > steps.size()};
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (shape[axis] == steps[axis]) continue;
    const bool may_be_longer = steps[axis] > 1 && !fit.longer_axis && (fit.is_matrix || steps.size() == 1);
    if (shape[axis] != steps[axis] + 1 || !may_be_longer) return std::nullopt;
    fit.longer_axis = axis;
  }
  // A batch of one may stand between the steps and the values.
  for (std::size_t axis = steps.size(); axis < shape.size(); ++axis) {
    if (fit.width != 1) return std::nullopt;
    fit.width = shape[axis];
  }
  return fit;
}

std::vector<std::size_t> find_steps_shape(const NumpyArchive& archive, const NpyHeaders& headers) {
  if (headers.empty()) refuse("{}: this zip archive holds no NumPy array (save a spreadsheet as CSV)", archive.name());
  std::set<Extents> candidates;
  for (const auto& [name, header] : headers) {
    if (is_main_array(name) && !header.holds_numbers()) {
      refuse("{}: it must hold floats or integers; save a dictionary or records as np.savez(file, name=array, ...)",
             archive.place(name));
    }
    if (!header.holds_numbers() || header.shape.empty()) continue;
    candidates.insert({header.shape[0]});
    if (header.shape.size() > 2) candidates.insert({header.shape[0], header.shape[1]});
  }
  if (candidates.empty())
    refuse("{}: no array holds numbers for each step; there are {}", archive.name(), abridge(archive.arrays()));
  Extents steps =
      std::ranges::max(candidates, {}, [&](const Extents& extents) { return merit_as_steps(extents, headers); });
  for (const auto& [name, header] : headers) {
    if (!is_main_array(name) || fit_to_steps(header, steps)) continue;
    if (header.shape.empty() || header.shape.size() > 3)
      refuse("{}: its shape must be T×D or E×T×D", archive.place(name));
    refuse("{}: \"states\" and \"responses\" differ in their number of steps", archive.name());
  }
  return steps;
}

AxisGuess guess_matrix_time_axis(const NpyHeaders& headers) {
  const NpyHeader* wide = nullptr;
  for (const auto& [name, header] : headers) {
    const bool is_wide = header.holds_numbers() && header.shape.size() == 2 && header.shape[1] > header.shape[0];
    if (is_wide && (wide == nullptr || header.items() > wide->items())) wide = &header;
  }
  if (wide == nullptr) return {};
  const std::size_t rows = wide->shape[0];
  const std::size_t columns = wide->shape[1];
  const auto is_about = [](std::size_t a, std::size_t b) { return a <= b + 1 && b <= a + 1; };
  int for_rows = 0;
  int for_columns = 0;
  for (const auto& [name, header] : headers) {
    if (&header == wide || header.items() <= 1) continue;
    const Extents& shape = header.shape;
    const bool is_longer = shape.size() == 2 ? shape[0] >= columns : shape[0] > columns + 1;
    if (is_longer && header.holds_numbers()) return {};
    bool has_rows = is_about(shape.front(), rows);
    bool has_columns = is_about(shape.back(), columns);
    if (has_rows && has_columns)
      std::tie(has_rows, has_columns) = std::pair(shape.front() == rows, shape.back() == columns);
    // A list of names is as long as the axis that is not time.
    if (header.holds_text() && name.ends_with("_names")) std::swap(has_rows, has_columns);
    if (has_rows != has_columns) (has_rows ? for_rows : for_columns) += weight_as_sign(name, header);
  }
  if (for_rows > for_columns) return {};
  // One vector as long as a row may as well hold limits or means.
  return {for_columns > std::max(for_rows, 1) ? 1U : 0U, false};
}

std::vector<std::size_t> listed_episode_ends(const NumpyArchive& archive, const NpyHeaders& headers,
                                             const std::string& array) {
  static const std::set<std::string> kLengths{"episode_lengths", "ep_lengths", "ep_lens", "traj_lengths"};
  const NpyHeader& list = headers.at(array);
  const bool are_lengths = kLengths.contains(array);
  if (!(are_lengths || array == "episode_ends" || array == "indices") || !list.holds_integers() ||
      list.shape.size() != 1)
    return {};
  std::set<std::size_t> lengths;
  for (const auto& [name, header] : headers) {
    if (name != array && header.holds_numbers() && !header.shape.empty()) lengths.insert(header.shape[0]);
  }
  if (lengths.empty() || list.items() == 0 || list.items() >= *lengths.rbegin()) return {};
  const std::string data = read_exactly(archive.items(array), list.items() * list.item_bytes, archive.place(array));
  std::vector<std::size_t> ends;
  for (std::size_t i = 0; i < list.items(); ++i) {
    const double last = ends.empty() ? 0 : static_cast<double>(ends.back());
    const double end = list.binary_value(&data[i * list.item_bytes]) + (are_lengths ? last : 0);
    if (end <= last || end > static_cast<double>(*lengths.rbegin())) return {};
    ends.push_back(static_cast<std::size_t>(end));
  }
  // The imitation library lists the cuts, and has one more observation than steps in each episode.
  if (array == "indices") {
    const std::size_t steps = *lengths.rbegin() - (ends.size() + 1);
    if (steps <= ends.back()) return {};
    ends.push_back(steps);
  }
  return lengths.contains(ends.back()) ? ends : std::vector<std::size_t>();
}

AxisGuess guess_time_axis(const NumpyArchive& archive, const NpyHeaders& headers,
                          const std::vector<std::size_t>& steps) {
  if (steps[0] == 1 || steps[1] == 1) return {steps[1] == 1 ? 0U : 1U};
  std::optional<std::string> widest;
  bool is_own_layout = false;
  bool has_flags = false;
  for (const auto& [name, header] : headers) {
    const std::optional<StepFit> fit = header.holds_numbers() ? fit_to_steps(header, steps) : std::nullopt;
    if (!fit) continue;
    if (fit->longer_axis && has_usual_name(name)) return {*fit->longer_axis};
    is_own_layout = is_own_layout || is_main_array(name);
    has_flags = has_flags || episode_flag(name);
    if (fit->is_matrix && (!widest || fit->width > headers.at(*widest).shape.back())) widest = name;
  }
  const std::size_t longer = steps[0] > steps[1] ? 0 : 1;
  if (!widest) return {longer, false};
  const RolloutSample sample(archive, *widest, headers.at(*widest));
  const std::optional<std::size_t> smoother = sample.smoother_axis();
  // The documented layout of `states` and `responses` has episodes first.
  if (is_own_layout && longer == 1) return {1, sample.is_ordered_along(1) || !sample.is_ordered_along(0)};
  const auto guess = [&](std::size_t axis) {
    return AxisGuess{axis, smoother == axis && sample.is_ordered_along(axis)};
  };
  if (is_own_layout) return guess(smoother.value_or(has_flags ? 0 : 1));
  if (steps[0] == steps[1] ? smoother.has_value() : smoother.value_or(longer) == longer)
    return guess(smoother.value_or(longer));
  refuse(
      "{}: its arrays of {}×{} could have time or environments first; say which with --time-axis 0 or --time-axis 1{}",
      archive.name(), steps[0], steps[1],
      smoother ? fmt::format(" (the values change less along axis {})", *smoother) : "");
}

bool has_inner_resets(const NumpyArchive& archive, const NpyHeaders& headers, const std::vector<std::size_t>& steps,
                      std::size_t time_axis) {
  for (const auto& [name, header] : headers) {
    const std::optional<EpisodeFlag> flag = episode_flag(name);
    if (!flag || !header.holds_numbers() || !fit_to_steps(header, steps) || header.items() != steps[0] * steps[1])
      continue;
    const ByteStream items = archive.items(name);
    for (std::size_t first = 0; first < steps[0]; ++first) {
      const std::string data = read_exactly(items, steps[1] * header.item_bytes, archive.place(name));
      for (std::size_t second = 0; second < steps[1]; ++second) {
        const std::size_t time = time_axis == 0 ? first : second;
        const bool is_inner = time != (flag == EpisodeFlag::kEnd ? steps[time_axis] - 1 : 0);
        if (is_inner && header.binary_value(&data[second * header.item_bytes]) != 0) return true;
      }
    }
  }
  return false;
}

}  // namespace lpcheck

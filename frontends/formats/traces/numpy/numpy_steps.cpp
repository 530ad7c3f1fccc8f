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
  static const std::set<std::string> kUsual{"state",  "response", "ob",   "observation",
                                            "action", "episode",  "step", "reward"};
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

/// The axis along which the first values of an array change far less than along the other, if there is one.
std::optional<std::size_t> smoother_axis(const NumpyArchive& archive, const std::string& array,
                                         const NpyHeader& header) {
  constexpr std::size_t kMostItems = std::size_t{1} << 22U;
  constexpr std::size_t kMostSlices = 8;
  constexpr double kClearRatio = 2;
  const std::size_t width = header.shape.back();
  const std::size_t slice = header.shape[1] * width;
  const std::size_t slices = std::min({header.shape[0], kMostSlices, kMostItems / std::max<std::size_t>(slice, 1)});
  const std::string data = read_exactly(archive.items(array), slices * slice * header.item_bytes, archive.place(array));
  const auto value = [&](std::size_t item) { return header.binary_value(&data[item * header.item_bytes]); };
  // Counting which neighbour is nearer is blind to each column's units, and to the jumps at resets.
  std::array<double, 2> nearer{};
  for (std::size_t item = slice; item < slices * slice; ++item) {
    if (item % slice < width) continue;
    const double along_first = std::abs(value(item) - value(item - slice));
    const double along_second = std::abs(value(item) - value(item - width));
    nearer[0] += along_first < along_second ? 1 : 0;
    nearer[1] += along_second < along_first ? 1 : 0;
  }
  constexpr double kLeastLead = 20;
  for (const std::size_t axis : {0U, 1U}) {
    if (nearer.at(axis) > kClearRatio * nearer.at(1 - axis) + kLeastLead) return axis;
  }
  return std::nullopt;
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

std::size_t guess_time_axis(const NumpyArchive& archive, const NpyHeaders& headers,
                            const std::vector<std::size_t>& steps) {
  if (steps[0] == 1 || steps[1] == 1) return steps[1] == 1 ? 0 : 1;
  std::optional<std::string> widest;
  bool is_own_layout = false;
  bool has_flags = false;
  for (const auto& [name, header] : headers) {
    const std::optional<StepFit> fit = header.holds_numbers() ? fit_to_steps(header, steps) : std::nullopt;
    if (!fit) continue;
    if (fit->longer_axis && has_usual_name(name)) return *fit->longer_axis;
    is_own_layout = is_own_layout || is_main_array(name);
    has_flags = has_flags || episode_flag(name);
    if (fit->is_matrix && (!widest || fit->width > headers.at(*widest).shape.back())) widest = name;
  }
  const std::size_t longer = steps[0] > steps[1] ? 0 : 1;
  // The documented layout of `states` and `responses` has episodes first.
  if (is_own_layout && longer == 1) return 1;
  const std::optional<std::size_t> smoother =
      widest ? smoother_axis(archive, *widest, headers.at(*widest)) : std::nullopt;
  if (is_own_layout) return smoother.value_or(has_flags ? 0 : 1);
  if (steps[0] == steps[1] ? smoother.has_value() : smoother.value_or(longer) == longer)
    return smoother.value_or(longer);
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

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/numpy/numpy_archive.hpp"

/// Which axes of an archive's arrays count the steps. Nothing in the file says so.
namespace lpcheck {

using NpyHeaders = std::map<std::string, NpyHeader>;

/// How an array's leading axes agree with those of the steps.
struct StepFit {
  /// The values at each step.
  std::size_t width = 1;
  bool is_matrix = false;
  /// The axis that has one entry too many, as observations do that include the one after the last step.
  std::optional<std::size_t> longer_axis;
};

/// `steps` is one extent, or two for time and environments in either order. Nothing for an unrelated array.
std::optional<StepFit> fit_to_steps(const NpyHeader& header, const std::vector<std::size_t>& steps);

/// The extents that the arrays with usual names share, or else those that hold most of the data.
std::vector<std::size_t> find_steps_shape(const NumpyArchive& archive, const NpyHeaders& headers);

struct AxisGuess {
  std::size_t axis = 0;
  /// The arrays' shapes or values show it.
  bool is_evident = true;
};

/// Whether a step is a row of each matrix (axis 0) or a column, as MATLAB and Julia store them (axis 1).
AxisGuess guess_matrix_time_axis(const NpyHeaders& headers);

/// The steps at which episodes end, if the array lists their lengths, their ends or the cuts between them.
std::vector<std::size_t> listed_episode_ends(const NumpyArchive& archive, const NpyHeaders& headers,
                                             const std::string& array);

/// Which of two axes is time. It is an InputError if the signs disagree.
AxisGuess guess_time_axis(const NumpyArchive& archive, const NpyHeaders& headers,
                          const std::vector<std::size_t>& steps);

/// Whether flags such as `dones` show that an episode ends or starts within the steps of one environment.
bool has_inner_resets(const NumpyArchive& archive, const NpyHeaders& headers, const std::vector<std::size_t>& steps,
                      std::size_t time_axis);

}  // namespace lpcheck

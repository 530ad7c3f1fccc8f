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

/// Which of two axes is time. It is an InputError if the signs disagree.
std::size_t guess_time_axis(const NumpyArchive& archive, const NpyHeaders& headers,
                            const std::vector<std::size_t>& steps);

/// Whether flags such as `dones` show that an episode ends or starts within the steps of one environment.
bool has_inner_resets(const NumpyArchive& archive, const NpyHeaders& headers, const std::vector<std::size_t>& steps,
                      std::size_t time_axis);

}  // namespace lpcheck

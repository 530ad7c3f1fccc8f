#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/numpy/numpy_steps.hpp"

namespace lpcheck {

/// The columns that an archive's arrays give. Rows follow the arrays' own order, so that they stream.
struct NumpyLayout {
  struct Array {
    std::string name;
    NpyHeader header;
    StepFit fit;
  };
  struct Column {
    /// The last two are a row's place along the axis of environments, and along that of time.
    enum class Kind : std::uint8_t { kStored, kLane, kTime };
    Kind kind = Kind::kStored;
    std::size_t array = 0;
    std::size_t index = 0;
  };

  std::vector<std::size_t> steps_shape;
  std::size_t time_axis = 0;
  std::vector<Array> arrays;
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::vector<std::string> notes;

  /// `time_axis` overrides the guess, for arrays with an axis of environments.
  static NumpyLayout of(const NumpyArchive& archive, std::optional<std::size_t> time_axis);

  [[nodiscard]] std::size_t rows() const { return NpyHeader{.shape = steps_shape}.items(); }
};

}  // namespace lpcheck

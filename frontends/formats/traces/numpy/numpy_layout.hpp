#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/numpy/numpy_steps.hpp"
#include "frontends/formats/traces/trace_files.hpp"

namespace lpcheck {

/// The columns that an archive's arrays give. Rows follow the arrays' own order, so that they stream.
struct NumpyLayout {
  struct Array {
    std::string name;
    NpyHeader header;
    StepFit fit;
  };
  struct Column {
    /// The last two are a row's environment or listed episode, and its step there.
    enum class Kind : std::uint8_t { kStored, kLane, kTime };
    Kind kind = Kind::kStored;
    std::size_t array = 0;
    std::size_t index = 0;
  };

  std::vector<std::size_t> steps_shape;
  std::size_t time_axis = 0;
  bool is_transposed = false;
  /// The step after each episode, if the archive lists them. A longer array then has one more entry for each.
  std::vector<std::size_t> episode_ends;
  std::vector<Array> arrays;
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::vector<std::string> notes;
  std::vector<std::string> left_out;
  std::vector<Assumption> assumptions;

  static NumpyLayout of(const InputFile& file, const TraceFiles& options);

  [[nodiscard]] std::size_t rows() const { return NpyHeader{.shape = steps_shape}.items(); }
};

}  // namespace lpcheck

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/network/enclosure.hpp"

namespace lpcheck {

struct SparseTerm {
  std::uint32_t variable = 0;
  double weight = 0;
};

/// Variables and sums of them, each within a bounded range. A *constraint* is a variable or, after those, a row.
struct LinearProgram {
  struct Row {
    std::vector<SparseTerm> terms;
    Enclosure range;
  };

  std::vector<Enclosure> variables;
  std::vector<Row> rows;
  /// The variable to maximise.
  std::uint32_t objective = 0;
};

/// The dual simplex method, for a program whose ranges change from one solution to the next. It pivots in plain
/// floating point, and calls a program infeasible only once outward rounding has confirmed the reason.
class Simplex {
 public:
  enum class Outcome : std::uint8_t { kFailed, kOptimal, kInfeasible };

  explicit Simplex(const LinearProgram& program);

  /// In place of any earlier call. The constraint keeps within its first range too.
  void restrict(std::size_t constraint, Enclosure range);
  Outcome solve();

  /// These are of an optimum, and only steer.
  [[nodiscard]] double value(std::size_t variable) const { return point_[variable] / scales_[variable]; }
  /// How much the objective would gain for each unit by which the constraint gave way.
  [[nodiscard]] double price(std::size_t constraint) const;
  /// Of an infeasible program: restrictions that make it so, without the others.
  [[nodiscard]] std::span<const std::size_t> conflict() const { return conflict_; }
  /// About how many multiplications it has taken.
  [[nodiscard]] double work() const { return work_; }

 private:
  /// One of the constraints that meet at the current vertex. There are as many as variables.
  struct Tight {
    std::size_t constraint = 0;
    bool is_at_top = false;
  };
  struct Violation {
    std::size_t constraint = 0;
    /// What its value lacks.
    double shortfall = 0;
  };

  [[nodiscard]] std::size_t size() const { return tight_.size(); }
  [[nodiscard]] std::span<double> inverse_row(std::size_t variable) { return {&inverse_[variable * size()], size()}; }
  [[nodiscard]] double level_of(const Tight& tight) const;
  void scale(const LinearProgram& program);
  void narrow_variables_by(std::size_t row);
  void start_afresh();
  void place_vertex();
  void move_vertex(std::size_t position, double by);
  [[nodiscard]] std::optional<Violation> worst_violation();
  void express(std::size_t constraint);
  [[nodiscard]] std::optional<std::size_t> choose_release(double& shortfall);
  void pivot(std::size_t position, std::size_t constraint, double shortfall);
  [[nodiscard]] bool confirm_conflict(const Violation& violation);
  Outcome iterate();

  /// Scaled, as all that follows is.
  std::vector<std::vector<SparseTerm>> rows_;
  std::uint32_t objective_;
  // By constraint.
  std::vector<double> scales_;
  std::vector<Enclosure> first_ranges_;
  std::vector<Enclosure> ranges_;
  /// Its position among the tight ones.
  std::vector<std::optional<std::uint32_t>> positions_;

  std::vector<Tight> tight_;
  /// A row for each variable: how it moves with the level of each tight constraint.
  std::vector<double> inverse_;
  /// The same for the objective, and for the constraint that is about to become tight.
  std::vector<double> prices_;
  std::vector<double> entering_;
  std::vector<double> point_;
  std::vector<std::pair<double, std::uint32_t>> breakpoints_;
  std::vector<std::size_t> conflict_;
  std::size_t pivots_since_start_ = 0;
  double work_ = 0;
};

}  // namespace lpcheck

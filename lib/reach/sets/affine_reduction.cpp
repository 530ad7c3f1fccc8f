// Order reduction. The smallest generators are replaced by a box along their own principal axes (Kopetzki, Schürmann
// and Althoff, CDC 2017). A box along the states' axes would undo the contraction of a slowly settling loop.
#include <Eigen/Eigenvalues>
#include <numeric>

#include "lib/reach/sets/affine.hpp"

namespace lpcheck::reach {
namespace {

/// Generators, one to a column, that together with `errors` hold all that the dropped ones do.
struct PrincipalBox {
  Eigen::MatrixXd generators;
  Eigen::VectorXd errors;
};

/// The axes need not be exactly orthogonal: what they fail to rebuild of each generator is measured.
PrincipalBox principal_box(const Eigen::MatrixXd& dropped) {
  const Eigen::MatrixXd moments = dropped.lazyProduct(dropped.transpose());
  const Eigen::MatrixXd axes = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(moments).eigenvectors();
  const Eigen::MatrixXd coordinates = axes.transpose().lazyProduct(dropped);
  const Eigen::MatrixXd missed = dropped - axes.lazyProduct(coordinates);
  const double rounding = kRounding * static_cast<double>(dropped.rows() + dropped.cols() + 4);
  PrincipalBox box{axes * coordinates.cwiseAbs().rowwise().sum().asDiagonal(), missed.cwiseAbs().rowwise().sum()};
  box.errors += rounding * (box.errors + 2 * box.generators.cwiseAbs().rowwise().sum());
  return box;
}

}  // namespace

void AffineArithmetic::reduce(std::span<Form> forms, std::size_t kept, std::size_t others) {
  std::vector<Form*> varying;
  for (Form& x : forms) {
    if (x.is_defined() && (x.length > 0 || x.error > 0)) varying.push_back(&(x = with_symbol(x)));
  }
  if (varying.empty()) symbols_ = kept;
  if (symbols_ <= kept + std::max(others, varying.size())) return;

  // Each form is divided by a power of two near its spread, which is exact and makes its unit irrelevant.
  const auto count = static_cast<Eigen::Index>(varying.size());
  Eigen::VectorXd units(count);
  Eigen::MatrixXd generators(count, symbols_);
  for (Eigen::Index i = 0; i < count; ++i) {
    units[i] = std::ldexp(1.0, std::ilogb(std::max(varying[i]->spread, 1e-90)));
    for (Eigen::Index j = 0; j < generators.cols(); ++j) generators(i, j) = coefficient(*varying[i], j) / units[i];
  }
  const Eigen::VectorXd sizes = generators.colwise().squaredNorm();
  std::vector<Eigen::Index> order(symbols_);
  std::iota(order.begin(), order.end(), 0);
  // A quarter of the room is left free, so that the next periods need no reduction.
  const std::size_t staying = kept + std::max(others - others / 4, varying.size()) - varying.size();
  const auto first_dropped = order.begin() + static_cast<std::ptrdiff_t>(staying);
  std::nth_element(order.begin() + static_cast<std::ptrdiff_t>(kept), first_dropped, order.end(),
                   [&](Eigen::Index a, Eigen::Index b) { return std::pair(sizes[a], a) > std::pair(sizes[b], b); });
  Eigen::MatrixXd dropped(count, order.end() - first_dropped);
  for (Eigen::Index j = 0; j < dropped.cols(); ++j) dropped.col(j) = generators.col(first_dropped[j]);
  const PrincipalBox box = principal_box(dropped);
  work_ += static_cast<double>(count * count * (20 * count + 2 * dropped.cols())) + 20 * static_cast<double>(symbols_);

  symbols_ = staying + varying.size();
  for (Eigen::Index i = 0; i < count; ++i) {
    Form& x = *varying[i];
    x.length = padded(symbols_);
    x.row = allocate(x.length);
    x.factor = 1;
    double* row = &rows_[x.row];
    std::fill_n(row, x.length, 0.0);
    for (std::size_t j = 0; j < staying; ++j) row[j] = generators(i, order[j]) * units[i];
    for (Eigen::Index j = 0; j < count; ++j) row[staying + j] = box.generators(i, j) * units[i];
    x.error = upper_sum(box.errors[i] * units[i] + kRounding * x.spread, 1);
    x.spread = upper_sum(sum_of_sizes(row_of(x)), x.length);
    x = finished(x, x.range);
  }
}

}  // namespace lpcheck::reach

// A cut is moved inwards until every vertex is surely on one side of it. So the polytope stays simple: each vertex lies
// on as many facets as there are dimensions, two vertices share an edge if they share all facets but one, and all of
// that is known exactly although the coordinates are rounded.
#include "lib/bounds/polytope.hpp"

#include <bit>
#include <span>

namespace lpcheck {

std::size_t Polytope::dimensions_of(const IntervalBox& box) {
  return box.size() - static_cast<std::size_t>(std::ranges::count_if(box, is_as_narrow_as_rounding));
}

Polytope::Polytope(const IntervalBox& box, std::size_t most_cuts)
    : frame_(std::make_shared<Frame>(Frame{box, dimensions_of(box), most_cuts})), facet_count_(2 * frame_->dimensions) {
  for (std::size_t corner = 0; corner < (std::size_t{1} << frame_->dimensions); ++corner) {
    Vertex& vertex = vertices_.emplace_back();
    for (std::size_t i = 0; i < frame_->dimensions; ++i) {
      const std::size_t end = (corner >> i) & 1U;
      vertex.place.at(i) = static_cast<double>(end);
      vertex.facets |= std::uint64_t{1} << (2 * i + end);
    }
  }
}

/// Of each vertex, above a plane that is a little higher than the given one. Each is further from zero than twice its
/// error. Empty if the numbers are too large.
std::vector<Polytope::Height> Polytope::heights_above(const HalfSpace& half_space) const {
  const IntervalBox& box = frame_->box;
  Coordinates rises{};
  double base = half_space.plane->offset - half_space.level;
  double magnitude = std::abs(half_space.plane->offset) + std::abs(half_space.level);
  double steepness = 0;
  for (std::size_t side = 0, dimension = 0; side < box.size(); ++side) {
    const double slope = half_space.plane->slopes[side];
    const bool is_flat = is_as_narrow_as_rounding(box[side]);
    base += slope * (is_flat && slope > 0 ? box[side].high : box[side].low);
    magnitude += 3 * std::abs(slope) * box[side].magnitude();
    if (!is_flat) steepness += std::abs(rises[dimension++] = slope * box[side].width());
  }
  if (!(magnitude <= kLargestValue)) return {};
  const double rounding = magnitude * kRounding * static_cast<double>(box.size() + 8) + kUnderflow;
  base += rounding;

  std::vector<Height> heights(vertices_.size());
  for (std::size_t v = 0; v < heights.size();) {
    Height& height = heights[v] = {base, steepness * vertices_[v].error + rounding + 8 * kRounding * std::abs(base)};
    for (std::size_t i = 0; i < kMostDimensions; ++i) height.value += rises[i] * vertices_[v].place[i];
    if (std::abs(height.value) > 2 * height.error) {
      ++v;
    } else {
      base += 5 * height.error;
      v = 0;
    }
  }
  return heights;
}

void Polytope::cut(const HalfSpace& half_space) {
  if (empty()) return;
  const std::vector<Height> heights = frame_->cuts_left > 0 ? heights_above(half_space) : std::vector<Height>();
  frame_->cuts_left -= frame_->cuts_left > 0 ? 1 : 0;
  const auto kept = static_cast<std::size_t>(std::ranges::count_if(heights, [](Height at) { return at.value < 0; }));
  if (kept == vertices_.size()) return;
  if (kept == 0 || facet_count_ == 64) return vertices_.clear();

  const std::uint64_t facet = std::uint64_t{1} << facet_count_++;
  std::vector<Vertex> remaining;
  remaining.reserve(2 * vertices_.size());
  for (std::size_t in = 0; in < vertices_.size(); ++in) {
    if (heights[in].value > 0) continue;
    const Vertex& from = vertices_[in];
    remaining.push_back(from);
    for (std::size_t out = 0; out < vertices_.size(); ++out) {
      const Vertex& to = vertices_[out];
      const std::uint64_t left = from.facets & ~to.facets;
      if ((left & (left - 1)) != 0 || heights[out].value < 0) continue;
      const double rise = heights[out].value - heights[in].value;
      const double along = -heights[in].value / rise;
      Vertex crossing{.facets = (from.facets & to.facets) | facet};
      double length = 0;
      for (std::size_t i = 0; i < kMostDimensions; ++i) {
        crossing.place[i] = from.place[i] + along * (to.place[i] - from.place[i]);
        length = std::max(length, std::abs(to.place[i] - from.place[i]));
      }
      // The errors make less than half of the rise, which bounds how far along the edge they can move the crossing.
      const double error_along = 2.001 * std::max(heights[in].error, heights[out].error) / rise;
      crossing.error = std::max(from.error, to.error) + error_along * length + 16 * kRounding;
      remaining.push_back(crossing);
    }
  }
  vertices_ = std::move(remaining);
}

/// A face is the cones from one of its vertices over those of its own facets that do not hold that vertex. Going down
/// to single vertices gives simplices, whose edges from the first vertex are multiplied out on the way.
class Polytope::Triangulation {
 public:
  explicit Triangulation(const Polytope& polytope)
      : origin_(polytope.vertices_.front()), dimensions_(polytope.frame_->dimensions) {
    for (const Vertex& vertex : polytope.vertices_) faces_[0].push_back(&vertex);
  }

  double share() && {
    add_cones(0, {.minors = {1}});
    for (std::size_t i = 2; i <= dimensions_; ++i) determinants_ /= static_cast<double>(i);
    return determinants_ * (1 - kRounding * static_cast<double>(simplices_ + 8));
  }

 private:
  /// Of a simplex's first few edges.
  struct Product {
    /// By the set of coordinates, as bits.
    std::array<double, 1U << kMostDimensions> minors{};
    /// The product of the edges' lengths, and at least how much their errors could add to it. By Hadamard's inequality
    /// that bounds what they could add to a determinant, too.
    double lengths = 1;
    double error = 0;
  };

  [[nodiscard]] Product extended(const Product& product, std::size_t edges, const Vertex& end) const {
    Product result;
    double length = 0;
    for (std::size_t i = 0; i < dimensions_; ++i) length += std::abs(end.place[i] - origin_.place[i]);
    for (const unsigned set : sets_of_size(edges)) {
      if (set >> dimensions_ != 0) break;
      double minor = product.minors[set];
      for (std::size_t i = dimensions_; i-- > 0;) {
        if (((set >> i) & 1U) != 0) {
          minor = -minor;
        } else {
          result.minors[set | (1U << i)] += minor * (end.place[i] - origin_.place[i]);
        }
      }
    }
    const double edge_error = static_cast<double>(dimensions_) * (end.error + origin_.error) + 8 * kRounding * length;
    result.lengths = product.lengths * length;
    result.error = product.error * (length + edge_error) + product.lengths * edge_error;
    return result;
  }

  static std::span<const unsigned> sets_of_size(std::size_t size) {
    static const auto kBySize = [] {
      std::array<std::vector<unsigned>, kMostDimensions + 1> sets;
      for (unsigned set = 0; set < 1U << kMostDimensions; ++set) sets.at(std::popcount(set)).push_back(set);
      return sets;
    }();
    return kBySize[size];
  }

  void add_cones(std::size_t depth, const Product& product) {
    if (depth == dimensions_) {
      const double determinant = std::abs(product.minors[(1U << dimensions_) - 1]);
      determinants_ += std::max(determinant - 1.001 * product.error - kUnderflow, 0.0);
      ++simplices_;
      return;
    }
    std::uint64_t facets = 0;
    for (const Vertex* vertex : faces_[depth]) facets |= vertex->facets;
    for (facets &= ~faces_[depth].front()->facets; facets != 0; facets &= facets - 1) {
      const std::uint64_t facet = facets & ~(facets - 1);
      std::vector<const Vertex*>& face = faces_[depth + 1];
      face.clear();
      for (const Vertex* vertex : faces_[depth]) {
        if ((vertex->facets & facet) != 0) face.push_back(vertex);
      }
      add_cones(depth + 1, extended(product, depth, *face.front()));
    }
  }

  const Vertex& origin_;
  std::size_t dimensions_;
  /// By depth, the vertices of the face at hand.
  std::array<std::vector<const Vertex*>, kMostDimensions + 1> faces_;
  double determinants_ = 0;
  std::size_t simplices_ = 0;
};

double Polytope::share() const { return empty() ? 0 : Triangulation(*this).share(); }

}  // namespace lpcheck

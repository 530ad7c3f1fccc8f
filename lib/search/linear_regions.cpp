#include "lib/search/linear_regions.hpp"

namespace lpcheck {
namespace {

/// Either keeps one box to about a tenth of a second.
constexpr double kMostRegionWork = 2e7;
constexpr std::size_t kMostCuts = 250'000;

/// The elements of a layer that may bend within the bounder's box.
std::vector<std::size_t> bending(const ElementLayer& layer, const Phases& phases) {
  std::vector<std::size_t> elements;
  for (std::size_t i = 0; i < layer.elements.size() && !layer.pieces.empty(); ++i) {
    if (!phases.piece(layer.first_phase + i)) elements.push_back(i);
  }
  return elements;
}

/// The most that so many planes can cut a space into.
double most_regions(std::size_t planes, std::size_t dimensions) {
  double regions = 1;
  double choices = 1;
  for (std::size_t i = 0; i < std::min(planes, dimensions); ++i)
    regions += choices *= static_cast<double>(planes - i) / static_cast<double>(i + 1);
  return regions;
}

class RegionWalk {
 public:
  RegionWalk(Bounder& bounder, const Event& event) : bounder_(bounder), event_(event), box_(bounder.box()) {}

  Enclosure share() && {
    visit(Polytope(box_, kMostCuts));
    return Enclosure{happening_, 1 - not_happening_}.widened(kRounding * static_cast<double>(cells_)).within({0, 1});
  }

 private:
  /// The bounder has the region's phases, so its bounds hold within the region, and only there.
  void visit(const Polytope& region) {
    for (const ElementLayer& layer : bounder_.layers().in_order()) {
      const std::vector<std::size_t> elements = bending(layer, bounder_.phases());
      if (elements.empty()) continue;
      std::vector<Weighted> operands;
      for (const std::size_t i : elements) operands.push_back({layer.elements[i].operands[0]});
      std::vector<std::span<const Weighted>> sums;
      for (const Weighted& operand : operands) sums.emplace_back(&operand, 1);
      return cut_at_bends(layer, elements, SumBounds::of(bounder_, sums), region, Phases(bounder_.phases()));
    }
    event_.partition(bounder_, region, [&](const Polytope& cell, bool happens) {
      (happens ? happening_ : not_happening_) += cell.share();
      ++cells_;
    });
  }

  void cut_at_bends(const ElementLayer& layer, std::span<const std::size_t> elements,
                    std::span<const SumBounds> operands, const Polytope& region, const Phases& phases) {
    if (elements.empty()) {
      bounder_.bound(box_, phases);
      // Rounding may leave no room for a phase, and its element would then be cut for ever.
      if (bending(layer, bounder_.phases()).empty()) visit(region);
      return;
    }
    for (std::size_t piece = 0; piece < layer.pieces.size(); ++piece) {
      const double end =
          piece + 1 < layer.pieces.size() ? std::nextafter(layer.pieces[piece + 1].start, -kInfinity) : kInfinity;
      const Polytope part = operands.front().part_in(Window(layer.pieces[piece].start, end), region);
      if (part.empty()) continue;
      Phases own = phases;
      own.set(layer.first_phase + elements.front(), piece);
      cut_at_bends(layer, elements.subspan(1), operands.subspan(1), part, own);
    }
  }

  Bounder& bounder_;
  const Event& event_;
  IntervalBox box_;
  double happening_ = 0;
  double not_happening_ = 0;
  std::size_t cells_ = 0;
};

}  // namespace

std::optional<Enclosure> share_by_linear_regions(Bounder& bounder, const Event& event) {
  const std::size_t dimensions = Polytope::dimensions_of(bounder.box());
  if (dimensions > Polytope::kMostDimensions) return std::nullopt;
  std::size_t bends = 0;
  for (const ElementLayer& layer : bounder.layers().in_order()) {
    const bool is_linear = layer.kind() == Element::Kind::kAffine || layer.kind() == Element::Kind::kConstant;
    if (!is_linear && (layer.pieces.empty() || layer.pieces.size() > Phases::kMostPieces)) return std::nullopt;
    bends += bending(layer, bounder.phases()).size();
  }
  if (most_regions(bends, dimensions) * bounder.work() > kMostRegionWork) return std::nullopt;
  return RegionWalk(bounder, event).share();
}

}  // namespace lpcheck

#include "lib/network/activation.hpp"

namespace lpcheck {

Enclosure SmoothFunction::at(double x) const {
  // 64 units in the last place. glibc lists at most 3 for the functions that the table uses.
  constexpr double kLibraryError = 0x1p-46;
  const double nearly = value(x);
  if (rounds) return Enclosure::at(nearly);
  return Enclosure::at(nearly).widened(std::abs(nearly) * kLibraryError);
}

Enclosure LinearPiece::at(double x) const {
  // Nothing rounds in these, so a ReLU's values are never below 0 and a clamp's never beyond its limits.
  if (line.slope == 0) return Enclosure::at(line.offset);
  if (std::isinf(x) || (std::abs(line.slope) == 1 && line.offset == 0)) return Enclosure::at(line.slope * x);
  return line.slope * Enclosure::at(x) + Enclosure::at(line.offset);
}

Activation::Activation(LinearPieces pieces) : pieces_(std::move(pieces)) {
  std::span<const LinearPiece> rest = pieces_;
  Enclosure limits = Enclosure::whole();
  if (rest.size() > 1 && rest.front().line.slope == 0) {
    limits.low = rest.front().line.offset;
    rest = rest.subspan(1);
  }
  if (rest.size() > 1 && rest.back().line.slope == 0) {
    limits.high = rest.back().line.offset;
    rest = rest.first(rest.size() - 1);
  }
  if (rest.size() == 1 && rest.front().line.slope == 1 && rest.front().line.offset == 0) limits_ = limits;
}

std::span<const LinearPiece> Activation::pieces_over(Enclosure x) const {
  std::span<const LinearPiece> reached = pieces_;
  while (reached.size() > 1 && reached[1].start <= x.low) reached = reached.subspan(1);
  while (reached.size() > 1 && reached.back().start >= x.high) reached = reached.first(reached.size() - 1);
  return reached;
}

Enclosure Activation::image(Enclosure x) const {
  if (!x.is_defined()) return Enclosure::undefined();
  if (limits_) {
    const auto limited = [&](double end) { return std::min(std::max(end, limits_->low), limits_->high); };
    return {limited(x.low), limited(x.high)};
  }
  if (smooth_ == nullptr) {
    const std::span<const LinearPiece> reached = pieces_over(x);
    Enclosure values = reached.front().at(x.low).hull(reached.back().at(x.high));
    for (const LinearPiece& piece : reached.subspan(1)) values = values.hull(piece.at(piece.start));
    return values;
  }
  const Enclosure first = smooth_->at(x.low);
  const Enclosure last = x.low == x.high ? first : smooth_->at(x.high);
  if (!first.is_bounded() || !last.is_bounded()) return Enclosure::undefined();
  const Enclosure values = smooth_->image(x, first.hull(last));
  return values.is_bounded() ? values : Enclosure::undefined();
}

}  // namespace lpcheck

#include "lib/reach/cover.hpp"

#include "lib/support/parallel.hpp"

namespace lpcheck::reach {
namespace {

constexpr int kMostEffort = 3;

IntervalBox middle_point(IntervalBox box) {
  for (Enclosure& side : box) {
    // A side that is only the rounding of one number has no middle of its own.
    if (side.width() > 4 * kRounding * side.magnitude()) side = Enclosure::at(side.middle());
  }
  return box;
}

}  // namespace

Cover::Cover(const ClosedLoop& loop, Flowpipes& flowpipes, FlowRequest whole)
    : flowpipes_(&flowpipes),
      has_steps_(loop.plant.period.has_value()),
      whole_(std::move(whole)),
      filter_(loop),
      open_{{whole_.box}} {}

FlowResult Cover::follow(const IntervalBox& box, int effort, bool with_tube) {
  FlowRequest request = whole_;
  request.box = box;
  request.effort = effort;
  if (!with_tube) request.slice.reset();
  return flowpipes_->follow(request);
}

std::optional<std::size_t> Cover::side_to_halve(const Piece& piece, std::span<const double> blame) const {
  std::optional<std::size_t> best;
  const auto promise = [&](std::size_t side) {
    // A side that has been halved less is favoured, so that none is passed over for ever.
    return (blame[side] + 1e-6) * std::sqrt(piece.box[side].width() / whole_.box[side].width());
  };
  for (std::size_t side = 0; side < piece.box.size(); ++side) {
    const double narrowest = std::max(1e-10 * whole_.box[side].width(), 1e-13 * piece.box[side].magnitude());
    if (piece.box[side].width() > narrowest && (!best || promise(side) > promise(*best))) best = side;
  }
  return best;
}

void Cover::settle(Piece piece, const FlowResult& result) {
  constexpr int kHalvingsWithOwnTube = 5;
  work_ += result.work;
  if (piece.halvings == 0) first_tube_ = result.tube;
  if (result.ending == Ending::kHolds) {
    proved_share_ += std::ldexp(1, -piece.halvings);
    ++pieces_;
    first_done_ = std::min(first_done_, result.first_done);
    if (whole_.slice) tubes_[piece.family].include(result.tube);
    return;
  }
  piece.reached = std::max(piece.reached, result.reached);
  if (result.ending == Ending::kStopped) return open_.push_front(std::move(piece));
  if (!hopeless_point_) obstacle_ = result.ending;
  const std::optional<std::size_t> side = side_to_halve(piece, result.blame);
  if (!side) return stuck_.push_back(std::move(piece));
  for (const unsigned upper : {0U, 1U}) {
    Piece half = piece;
    (upper == 1 ? half.box[*side].low : half.box[*side].high) = piece.box[*side].middle();
    if (++half.halvings <= kHalvingsWithOwnTube) half.family = 2 * piece.family + upper;
    if (!whole_.is_part_of_start || filter_.over(half.box) != Truth::kNowhere) open_.push_back(std::move(half));
  }
}

/// Halving shrinks the errors that come from the size of a set. If a single point fails too, the steps are too long.
void Cover::try_single_point() {
  const IntervalBox point = middle_point(stuck_.empty() ? open_.back().box : stuck_.back().box);
  const bool is_start = !whole_.is_part_of_start || filter_.over(point) == Truth::kEverywhere;
  if (!is_start && stuck_.empty()) return;
  FlowResult result;
  for (int effort = whole_.effort + (stuck_.empty() ? 0 : 1); effort <= kMostEffort; ++effort) {
    result = follow(point, effort, false);
    work_ += result.work;
    if (result.ending == Ending::kStopped) return;
    if (result.ending == Ending::kHolds) {
      whole_.effort = effort;
      open_.insert(open_.end(), stuck_.begin(), stuck_.end());
      return stuck_.clear();
    }
    obstacle_ = result.ending;
    if (!has_steps_) break;
  }
  hopeless_point_ = point;
}

void Cover::advance(double work, const std::function<void()>& after_batch) {
  constexpr std::size_t kLargestBatch = 128;
  const double enough = work_ + work;
  bool is_stopped = false;
  while (!open_.empty() && work_ < enough && !is_stopped) {
    std::vector<Piece> batch;
    for (; !open_.empty() && batch.size() < kLargestBatch; open_.pop_front()) batch.push_back(std::move(open_.front()));
    std::vector<FlowResult> results(batch.size());
    parallel_for(batch.size(), [&](std::size_t i) { results[i] = follow(batch[i].box, whole_.effort, true); });
    for (std::size_t i = 0; i < batch.size(); ++i) {
      is_stopped = is_stopped || results[i].ending == Ending::kStopped;
      settle(std::move(batch[i]), results[i]);
    }
    after_batch();
  }
  if (!is_complete() && !is_stopped && !hopeless_point_) try_single_point();
}

double Cover::reached() const {
  double earliest = kInfinity;
  for (const Piece& piece : open_) earliest = std::min(earliest, piece.reached);
  for (const Piece& piece : stuck_) earliest = std::min(earliest, piece.reached);
  return earliest;
}

std::vector<IntervalBox> Cover::suspects(std::size_t most) const {
  std::vector<IntervalBox> points;
  const std::size_t stride = open_.size() / most + 1;
  for (std::size_t i = 0; i < open_.size(); i += stride) points.push_back(middle_point(open_[i].box));
  return points;
}

std::vector<Tube> Cover::tubes() const {
  std::vector<Tube> all;
  for (const auto& [family, tube] : tubes_) all.push_back(tube);
  if (all.empty() && whole_.slice) all.push_back(first_tube_);
  return all;
}

}  // namespace lpcheck::reach

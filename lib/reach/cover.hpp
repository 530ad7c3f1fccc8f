#pragma once

#include <deque>
#include <map>

#include "lib/reach/flowpipe.hpp"
#include "lib/reach/start_filter.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck::reach {

/// Follows sets for one property, on any number of threads. Its arguments must outlive it.
class Flowpipes {
 public:
  Flowpipes(const ClosedLoop& loop, const Property& property, const StopTest& must_stop)
      : loop_(loop), property_(property), must_stop_(must_stop) {}

  FlowResult follow(const FlowRequest& request) { return pool_.borrow(loop_, property_, must_stop_)->follow(request); }

 private:
  const ClosedLoop& loop_;
  const Property& property_;
  const StopTest& must_stop_;
  Pool<Flowpipe> pool_;
};

/// A proof in the making, that a property holds from every point of a box. The box is halved until each piece can be
/// followed to the end. Pieces go in a fixed order and work is counted, not timed, so threads change no result.
class Cover {
 public:
  /// The pieces are followed as `whole` says. The other arguments must outlive it.
  Cover(const ClosedLoop& loop, Flowpipes& flowpipes, FlowRequest whole);

  /// Goes on for about so much work, or until it is stopped. `after_batch` is for showing progress.
  void advance(double work, const std::function<void()>& after_batch);

  [[nodiscard]] const FlowRequest& whole() const { return whole_; }
  [[nodiscard]] bool is_complete() const { return open_.empty() && stuck_.empty(); }
  /// A point from which not even the shortest steps give a proof, so that no halving can.
  [[nodiscard]] const std::optional<IntervalBox>& hopeless_point() const { return hopeless_point_; }
  [[nodiscard]] double proved_share() const { return is_complete() ? 1 : proved_share_; }
  [[nodiscard]] std::size_t pieces() const { return pieces_; }
  [[nodiscard]] double work() const { return work_; }
  /// Until when all is well for the whole box.
  [[nodiscard]] double reached() const;
  /// What ended the last piece that failed.
  [[nodiscard]] Ending obstacle() const { return obstacle_; }
  /// The middles of some pieces that are still open.
  [[nodiscard]] std::vector<IntervalBox> suspects(std::size_t most) const;

  /// Together they hold the proved pieces' trajectories. If there are none, this is the whole box's, as far as it got.
  [[nodiscard]] std::vector<Tube> tubes() const;
  /// The earliest time at which a proved piece was no longer followed.
  [[nodiscard]] double first_done() const { return first_done_; }

 private:
  struct Piece {
    IntervalBox box;
    int halvings = 0;
    /// Pieces that agree in their first few halvings share a tube.
    unsigned family = 1;
    double reached = 0;
  };

  FlowResult follow(const IntervalBox& box, int effort, bool with_tube);
  void settle(Piece piece, const FlowResult& result);
  [[nodiscard]] std::optional<std::size_t> side_to_halve(const Piece& piece, std::span<const double> blame) const;
  void try_single_point();

  Flowpipes* flowpipes_;
  /// Whether effort makes a difference.
  bool has_steps_;
  FlowRequest whole_;
  StartFilter filter_;
  std::deque<Piece> open_;
  /// These failed, and are too small to halve.
  std::vector<Piece> stuck_;
  std::optional<IntervalBox> hopeless_point_;
  double proved_share_ = 0;
  std::size_t pieces_ = 0;
  double work_ = 0;
  double first_done_ = kInfinity;
  Ending obstacle_ = Ending::kStopped;
  std::map<unsigned, Tube> tubes_;
  Tube first_tube_;
};

}  // namespace lpcheck::reach

#include "solver/network/conflict_volume.hpp"

#include "lib/logic/volume.hpp"

namespace lpcheck {

ConflictVolume::ConflictVolume(const NetworkProblem& problem, const Event& event, const Deadline& deadline)
    : event_cells_(problem.network.graph, problem.box, event),
      assumed_(problem.network, problem.assumed),
      exact_domain_(problem.assumed.kind == Formula::Kind::kTrue
                        ? Rational(1)
                        : volume_share(problem.assumed, problem.box.exact(), problem.box.names(), deadline)),
      domain_cells_(problem.network.graph, problem.box, assumed_) {}

std::optional<Enclosure> ConflictVolume::share() const {
  if (exact_domain_ == Rational(0)) return std::nullopt;
  const Enclosure of_box = event_cells_.share();
  if (nowhere() || exact_domain_ == Rational(1)) return of_box;
  const Enclosure domain = exact_domain_ ? enclose(*exact_domain_) : domain_cells_.share();
  if (domain.high == 0) return std::nullopt;
  return Enclosure{round_down(of_box.low / domain.high), domain.low > 0 ? round_up(of_box.high / domain.low) : 1}
      .within({0, 1});
}

void ConflictVolume::tighten(const std::function<bool(Enclosure share)>& good_enough, const Deadline& deadline) {
  for (auto bracket = share(); bracket && !good_enough(*bracket) && !deadline.passed(); bracket = share()) {
    const bool domain_open = !exact_domain_ && !domain_cells_.exhausted();
    if (domain_open && (event_cells_.exhausted() || domain_cells_.boxes() < event_cells_.boxes())) {
      domain_cells_.refine(deadline);
    } else if (event_cells_.exhausted()) {
      return;
    } else {
      event_cells_.refine(deadline);
    }
  }
}

}  // namespace lpcheck

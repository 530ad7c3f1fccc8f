#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/search/event.hpp"
#include "lib/support/deadline.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {

/// Seeded uniform states of a box, with the named values there. They suggest witnesses and prove nothing.
class Samples {
 public:
  /// As many as a fraction of a second allows on a network of this size, 100,000 at most.
  Samples(const Network& network, const StateBox& box, const Event& event, const Deadline& deadline);

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  [[nodiscard]] const IntervalBox& state(std::size_t sample) const { return states_[sample]; }
  /// Where the event happens.
  [[nodiscard]] const Bits& happening() const { return happening_; }
  /// In floating point, since exact arithmetic on every sample could take minutes. Some are missed if the deadline
  /// passes.
  [[nodiscard]] Bits satisfying(const Formula& formula, const Deadline& deadline = Deadline::never()) const;
  [[nodiscard]] std::optional<Enclosure> extent(const std::string& name, const Bits& among) const;

 private:
  [[nodiscard]] const std::vector<double>& column(const std::string& name) const;
  [[nodiscard]] Bits satisfying(const Atom& atom) const;

  std::vector<std::string> names_;
  std::vector<std::vector<double>> columns_;
  std::vector<IntervalBox> states_;
  Bits happening_;
};

}  // namespace lpcheck

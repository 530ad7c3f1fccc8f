#include "lib/reach/timetable.hpp"

namespace lpcheck::reach {

Timetable::Timetable(const Plant& plant, const Property& property) {
  const Rational period = plant.period.value_or(1);
  period_ = period.to_double();
  const auto index_of = [&](const Rational& time) { return (time / period).floor(); };
  const auto offset_of = [&](const Rational& time) { return time - index_of(time) * period; };
  const auto parted = [](const Rational& opening, const Rational& end) {
    std::vector<Stretch> parts;
    if (opening > 0) parts.push_back({0, enclose(opening), false});
    if (end > opening) parts.push_back({opening.to_double(), enclose(end - opening), true});
    return parts;
  };
  const Rational opening = offset_of(property.from);
  first_ = static_cast<std::size_t>(index_of(property.from).to_double());
  first_inside_ = first_ + (opening > 0 ? 1 : 0);
  before_ = parted(period, period);
  opening_ = parted(opening, period);
  inside_ = parted(0, period);
  if (!property.to) return;
  end_ = property.to->to_double();
  last_ = static_cast<std::size_t>(index_of(*property.to).to_double());
  closing_ = parted(last_ == first_ ? opening : 0, offset_of(*property.to));
}

const std::vector<Timetable::Stretch>& Timetable::stretches(std::size_t index) const {
  if (index == last_) return closing_;
  if (index == first_) return opening_;
  return index < first_ ? before_ : inside_;
}

}  // namespace lpcheck::reach

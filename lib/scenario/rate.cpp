#include "lib/scenario/rate.hpp"

#include <boost/math/distributions/binomial.hpp>

namespace lpcheck {

FailureRate FailureRate::of(std::size_t runs, std::size_t failures) {
  if (runs == 0) return {};
  const auto trials = static_cast<double>(runs);
  const auto events = static_cast<double>(failures);
  return {runs, failures, boost::math::binomial::find_lower_bound_on_p(trials, events, 1 - kRateConfidence),
          boost::math::binomial::find_upper_bound_on_p(trials, events, 1 - kRateConfidence)};
}

double chance_of_heads(std::size_t heads, std::size_t tosses) {
  if (heads == 0) return 1;
  return cdf(complement(boost::math::binomial(static_cast<double>(tosses), 0.5), static_cast<double>(heads - 1)));
}

}  // namespace lpcheck

#include "solver/network/certificate.hpp"

#include <gmock/gmock.h>

#include "lib/support/error.hpp"

namespace lpcheck::test {

TEST(Certificate, ProofsThatDisagreeGiveNoVerdict) {
  const Answer none{Verdict::kUnsat};
  EXPECT_NO_THROW((Certificate{.volume = Enclosure{0, 0.1}, .conflict = none}).require_agreement(true));
  EXPECT_THROW((Certificate{.volume = Enclosure{0.1, 0.2}, .conflict = none}).require_agreement(false), SelfCheckError);
  EXPECT_THROW((Certificate{.conflicting_samples = 1, .conflict = none}).require_agreement(false), SelfCheckError);
  EXPECT_THROW((Certificate{.conflict = {Verdict::kSat}}).require_agreement(true), SelfCheckError);
}

TEST(Certificate, ALimitIsDecidedOnlyByTheWholeBracket) {
  const Certificate found{.volume = Enclosure{0.25, 0.5}};
  EXPECT_EQ(found.share_is_at_most(0.5), true);
  EXPECT_EQ(found.share_is_at_most(0.25), std::nullopt);
  EXPECT_EQ(found.share_is_at_most(0.2), false);
  EXPECT_EQ(Certificate().share_is_at_most(1), std::nullopt);
}

}  // namespace lpcheck::test

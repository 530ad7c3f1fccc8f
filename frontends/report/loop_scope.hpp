#pragma once

#include "frontends/binding/loop/loop_binding.hpp"
#include "frontends/report/json.hpp"
#include "frontends/report/layout.hpp"
#include "lib/reach/refutation/witness.hpp"

/// What the proofs about a closed loop are about, and what they share in every output.
namespace lpcheck {

/// A row each for the plant and the start.
void add_loop_rows(TextTable& table, const LoopScope& scope);
Json loop_scope_json(const LoopScope& scope);
/// As `step 20` or `0.5 s`.
std::string time_text(const LoopScope& scope, double time);
/// As `by step 20` or `at any time`.
std::string horizon_text(const LoopScope& scope, const std::optional<Rational>& horizon);
/// An object for each moment.
Json trajectory_json(const LoopScope& scope, const reach::Property& property,
                     const reach::Counterexample& counterexample);

}  // namespace lpcheck

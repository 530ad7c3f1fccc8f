#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/network_problem.hpp"
#include "frontends/formats/stored/specification_file.hpp"
#include "solver/verify/bound_requirements.hpp"

/// A specification's requirements, tied to a network or to a trace. Whatever is wrong with one is an InputError that
/// names its line, and comes before any is decided.
namespace lpcheck {

/// The specification with the neurons of `rules`. It also takes their states and their observation, if it has none.
ProgramFile with_rules(ProgramFile specification, const ProgramFile& rules);

/// The trace may be null, and so may `inputs`, if the policy is not bound yet.
BoundRequirements bind_requirements(const ProgramFile& file, std::vector<Requirement> requirements,
                                    const NetworkRequest& request, const Trace* trace,
                                    const BoundInputs* inputs = nullptr);
BoundRequirements bind_requirements(const ProgramFile& file, const std::vector<Requirement>& requirements,
                                    const Trace& trace);
/// VNN-LIB numbers all of a model's inputs and outputs, whatever they are for. Of a fixed batch it may have one row.
PolicyFile without_roles(const VnnLibFile& file, PolicyFile policy);
/// The policy comes from without_roles(). Without one, the trace must have the columns `X_i` and `Y_j`.
BoundRequirements bind_property(const VnnLibFile& file, const std::optional<NetworkRequest>& request,
                                const Trace* trace);

/// A box that holds every state that meets the premise.
Box stated_ranges(const Formula& premise, const std::vector<std::string>& states, const Box& declared);

}  // namespace lpcheck

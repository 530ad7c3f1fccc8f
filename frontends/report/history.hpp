#pragma once

#include "frontends/report/json.hpp"
#include "solver/verify/recurrence.hpp"

/// The sequences of states that lead a recurrent policy to a witness. Steps are numbered from 0, as in a trace.
namespace lpcheck {

/// A line for each stretch of equal states. Unless `verbose`, a long one loses its middle and a wide one its end.
std::vector<std::string> history_lines(const std::vector<std::string>& states, const recurrent::History& history,
                                       bool verbose);
/// What is known where the outcome is not.
std::string steps_cleared_text(const MemoryScope& memory, std::size_t steps);

/// In the shape of a closed loop's trajectory. Without `values`, it has the states alone.
Json history_json(const std::vector<std::string>& states, const recurrent::History& history,
                  std::span<const std::map<std::string, double>> values = {});

}  // namespace lpcheck

#pragma once

#include <string>

#include "frontends/binding/network_problem.hpp"
#include "frontends/report/json.hpp"
#include "frontends/report/layout.hpp"

/// What the proofs of a result are about.
namespace lpcheck {

/// `runtime` or `real`.
std::string_view arithmetic_name(const Binding& binding);
/// What its proofs cover, as a sentence.
std::string arithmetic_note(const Binding& binding);
/// Why a claim that rounding stopped is unknown, with any wider conclusion that is proved.
std::string rounding_reason(const Binding& binding, const std::optional<Formula>& provable);

/// Whether the network gives the trace's responses and actions.
void add_reproduction_rows(TextTable& table, const Reproduction& trace);
/// Which histories a recurrent policy's proofs are for, and the range of its memory.
void add_memory_rows(TextTable& table, const MemoryScope& memory);
/// As `, after any history`. Empty for a policy without memory.
std::string history_caveat(const Scope& scope);
/// The binding, the box and what a trace showed, a line each.
std::string scope_text(const Scope& scope);
/// For the end of a verdict line: which ranges are only as far as the trace went. Empty if none is.
std::string extent_caveat(const Scope& scope);
/// Its notes, and what a proof means.
std::string scope_notes(const Scope& scope);
/// As `57.43% to 57.47%`, rounded outwards.
std::string bracket_text(Enclosure share);
/// Null if no action was compared.
Json recorded_actions_json(const std::optional<Reproduction>& found);
Json scope_json(const Scope& scope);

}  // namespace lpcheck

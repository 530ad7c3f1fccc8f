#pragma once

#include <string>

#include "frontends/jobs/certify/certify.hpp"

/// What is proved about a network, as text and as JSON.
namespace lpcheck {

/// `pairs` is the most to list, since a wide layer has 100,000. By default it is 20 in text and 5,000 in JSON.
std::string to_text(const CertifyResult& result, bool colour = false, std::optional<std::size_t> pairs = std::nullopt);
std::string json_text(const CertifyResult& result, std::optional<std::size_t> pairs = std::nullopt);

/// The network, its inputs and the box, a line each.
std::string scope_text(const Scope& scope);
/// As `57.43% to 57.47%`, rounded outwards.
std::string bracket_text(Enclosure share);
/// For the end of a verdict line: which ranges are only as far as the trace went. Empty if none is.
std::string extent_caveat(const Scope& scope);
/// Its notes, and what a proof means.
std::string scope_notes(const Scope& scope);

}  // namespace lpcheck

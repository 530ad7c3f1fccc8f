#pragma once

#include <optional>
#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/certify.hpp"

namespace lpcheck {

/// `pairs` is the most to list, since a wide layer has 100,000.
std::string to_text(const CertifyResult& result, std::optional<std::size_t> pairs);
std::string verdict_sentence(const CertifyResult& result);
Json to_json(const CertifyResult& result, std::optional<std::size_t> pairs);

inline constexpr std::size_t kPairsShown = 20;

std::string reachable_conflicts_text(const CertifyResult& result, std::size_t most);

Json reachable_conflicts_json(const CertifyResult& result, std::size_t most);

}  // namespace lpcheck

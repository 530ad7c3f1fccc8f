#pragma once

#include <optional>
#include <string>

#include "frontends/jobs/certify/certify.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

/// `pairs` is the most to list, since a wide layer has 100,000.
std::string to_text(const CertifyResult& result, std::optional<std::size_t> pairs);
std::string verdict_sentence(const CertifyResult& result);
Json to_json(const CertifyResult& result, std::optional<std::size_t> pairs);

inline constexpr std::size_t kPairsShown = 20;

}  // namespace lpcheck

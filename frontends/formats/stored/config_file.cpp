#include "frontends/formats/stored/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "frontends/io/decoding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostConfigBytes = std::size_t{1} << 20U;

/// toml++ limits the nesting of values, but recurses once for each dotted part of a key, however many there are.
/// Keys within values add up, so the dots of the whole file are counted.
void require_shallow_keys(std::string_view text, const std::string& path) {
  constexpr std::size_t kMostDots = 2000;
  std::size_t dots = 0;
  std::size_t line = 1;
  for (const char c : text) {
    line += c == '\n' ? 1 : 0;
    if (c == '.' && ++dots > kMostDots) {
      refuse("{}:{}: keys are nested too deep: a configuration file may hold at most {} dots", printable(path), line,
             with_commas(kMostDots));
    }
  }
}

std::string place_in(const std::string& path, const toml::source_region& region) {
  return fmt::format("{}:{}:{}", printable(path), region.begin.line, region.begin.column);
}

Setting::Value setting_value(const toml::node& node, const std::string& path) {
  const std::string place = place_in(path, node.source());
  if (const auto* flag = node.as_boolean()) return {Setting::Type::kBoolean, flag->get() ? "true" : "false", place};
  if (const auto* whole = node.as_integer()) return {Setting::Type::kNumber, std::to_string(whole->get()), place};
  if (const auto* real = node.as_floating_point())
    return {Setting::Type::kNumber, fmt::format("{}", real->get()), place};
  if (const auto* text = node.as_string()) return {Setting::Type::kText, text->get(), place};
  return {Setting::Type::kOther, "", place};
}

void add_settings(const toml::table& table, const std::string& path, std::vector<Setting>& settings) {
  for (const auto& [key, value] : table) {
    Setting setting{std::string(key.str()), lower_case(key.str()), key.source().begin.line,
                    place_in(path, key.source())};
    std::ranges::replace(setting.name, '_', '-');
    if (value.is_table() && setting.name == "gates") {
      add_settings(*value.as_table(), path, settings);
      continue;
    }
    if (value.is_table() && !value.as_table()->is_inline())
      refuse("{}: unknown table {}; keys stand at the top, or under [gates]", setting.place, quote(setting.key));
    if (std::ranges::count(settings, setting.name, &Setting::name) > 0)
      refuse("{}: {} is set twice", setting.place, printable(setting.name));
    setting.is_array = value.is_array();
    if (setting.is_array) {
      for (const toml::node& element : *value.as_array()) setting.values.push_back(setting_value(element, path));
    } else {
      setting.values.push_back(setting_value(value, path));
    }
    settings.push_back(std::move(setting));
  }
}

}  // namespace

std::vector<Setting> load_config(const std::string& path) {
  const std::string content = read_text_file(path, kMostConfigBytes);
  require_shallow_keys(content, path);
  std::vector<Setting> settings;
  try {
    add_settings(toml::parse(content), path, settings);
  } catch (const toml::parse_error& error) {
    refuse("{}: {}", place_in(path, error.source()), printable(error.description()));
  }
  return settings;
}

}  // namespace lpcheck

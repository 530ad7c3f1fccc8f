#include "frontends/commands/declaration/config.hpp"

#include <algorithm>
#include <filesystem>

#include "grammar/lexemes.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void require_type(const Setting& setting, const Setting::Value& value, const Option& option) {
  using Type = Option::Type;
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) refuse("{}: {} must be {}", value.place, printable(setting.key), what);
  };
  const bool is_list = option.type == Type::kList || option.type == Type::kRanges || option.type == Type::kMapping;
  const bool fits_array = !setting.is_array || is_list || option.repeats;
  if (option.type == Type::kFlag) {
    require(fits_array && value.type == Setting::Type::kBoolean, "true or false");
  } else if (option.type == Type::kCount || option.type == Type::kNumber) {
    require(fits_array && value.type == Setting::Type::kNumber, "a number");
  } else {
    const bool is_listed_number = is_list && !option.repeats && value.type == Setting::Type::kNumber;
    require(fits_array && (value.type == Setting::Type::kText || is_listed_number), "a quoted string");
  }
}

}  // namespace

bool apply_setting(const Setting& setting, const std::string& path, Option& option) {
  std::vector<std::string> texts;
  for (const Setting::Value& value : setting.values) {
    require_type(setting, value, option);
    texts.push_back(option.is_path(value.text) ? (std::filesystem::path(path).parent_path() / value.text).string()
                                               : value.text);
  }
  if (option.is_given && !(option.repeats && option.type == Option::Type::kList)) return false;
  if (!option.repeats) texts = {join(texts, ",")};
  try {
    for (const std::string& text : texts) option.assign(text);
  } catch (const InputError& error) {
    refuse("{}: {}", setting.values.empty() ? setting.place : setting.values.front().place,
           with_flags_respelt(error.what(), {&option.name, 1},
                              [&](const std::string&) { return printable(setting.key); }));
  }
  option.config_line = setting.line;
  return true;
}

std::vector<std::string> apply_config(const std::string& path, Options& options) {
  std::vector<std::string> keys;
  for (const Option& option : options.all()) {
    if (!option.is_positional && option.name != "config") keys.push_back(option.name);
  }
  std::vector<std::string> found;
  for (const Setting& setting : load_config(path)) {
    if (std::ranges::count(keys, setting.name) == 0 && setting.name == "policy")
      refuse("{}: only a file named lpcheck.toml is a project with a policy; give each project a folder",
             setting.place);
    if (std::ranges::count(keys, setting.name) == 0)
      refuse("{}: unknown key {}{}", setting.place, quote(setting.key), suggestion(setting.name, keys));
    found.push_back(setting.name);
    apply_setting(setting, path, *options.find(setting.name));
  }
  return found;
}

std::string with_flags_respelt(const std::string& message, std::span<const std::string> names,
                               const std::function<std::string(const std::string& name)>& spelling) {
  std::string respelt;
  for (std::size_t at = 0; at < message.size();) {
    const std::string_view rest = std::string_view(message).substr(at);
    std::size_t length = lexemes::string(rest).value_or(1);
    const bool starts_flag = rest.starts_with("--") && (at == 0 || message[at - 1] == ' ' || message[at - 1] == '(');
    if (starts_flag) length = std::min(rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"), rest.size());
    const std::string word(rest.substr(0, length));
    respelt += starts_flag && std::ranges::count(names, word.substr(2)) > 0 ? spelling(word.substr(2)) : word;
    at += length;
  }
  return respelt;
}

}  // namespace lpcheck

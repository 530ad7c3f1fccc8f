#include "frontends/workflows/accepted_folder.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "frontends/io/checksum.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using StoredJson = nlohmann::ordered_json;

constexpr int kAcceptedFormat = 1;
constexpr const char* kIndexName = "accepted.json";
constexpr const char* kRulesName = "program.lp";

std::string bytes_of(const std::string& path) {
  InputFile file(path);
  return read_all(file.bytes(), limits::kNetworkBytes, file.name());
}

std::map<std::string, std::optional<std::string>*> binding_texts(NetworkRequest& network, BindingOptions& options) {
  return {{"state", &network.mapping.states},
          {"observation", &network.mapping.observation},
          {"layer", &options.layer},
          {"action", &options.action},
          {"inputs", &options.inputs},
          {"memory", &options.memory},
          {"action_scale", &options.action_scale}};
}

std::map<std::string, bool*> binding_flags(BindingOptions& options) { return {{"no_batch", &options.no_batch}}; }

/// By name within the folder. A model's external weights keep the names by which it finds them.
std::map<std::string, std::string> files_of(const PolicyFile& file, const std::string& name) {
  if (file.rules && file.files.empty()) refuse("{} must be a file, to be accepted", file.name);
  if (!file.onnx) return {{name, file.rules ? bytes_of(file.files.front()) : encode_policy(file.policy)}};
  std::map<std::string, std::string> files{{name, file.onnx->bytes}};
  for (std::size_t f = 1; f < file.files.size(); ++f) {
    const std::string place =
        std::filesystem::relative(file.files[f], std::filesystem::absolute(file.files[0]).parent_path());
    if (place.starts_with("..") || place == name || place == kIndexName || place == kRulesName)
      refuse("{}: these external weights cannot be kept beside an accepted policy; export it as one file",
             printable(file.files[f]));
    files[place] = bytes_of(file.files[f]);
  }
  return files;
}

LogBehaviour read_behaviour(const StoredJson& stored, const std::filesystem::path& root) {
  LogBehaviour log{stored.at("states"), stored.at("means"),   stored.at("deviations"),     stored.at("steps"),
                   stored.at("starts"), stored.at("returns"), stored.at("longest_episode")};
  if (log.means.size() != log.states.size() || log.deviations.size() != log.states.size())
    refuse("{}: the file is damaged: its log lacks figures for some states", printable((root / kIndexName).string()));
  return log;
}

StoredJson stored_behaviour(const LogBehaviour& log) {
  return {
      {"states", log.states}, {"means", log.means},     {"deviations", log.deviations},          {"steps", log.steps},
      {"starts", log.starts}, {"returns", log.returns}, {"longest_episode", log.longest_episode}};
}

AcceptedPolicy read_accepted(const std::filesystem::path& root, const StoredJson& index) {
  if (index.at("format") != kAcceptedFormat)
    refuse("{}: it has format {}, and this version reads {}; upgrade lpcheck", printable((root / kIndexName).string()),
           index.at("format").dump(), kAcceptedFormat);
  for (const auto& [name, checksum] : index.at("checksums").items()) {
    // Opening it tells a file that is missing or not fetched from one that has changed.
    std::ignore = InputFile(root / name);
    if (checksum != checksum_of(root / name))
      refuse("{}: this is not the file that was accepted; restore it, or remove the folder and run lpcheck accept",
             printable((root / name).string()));
  }
  AcceptedPolicy accepted;
  accepted.rules = load_program(root / kRulesName);
  index.at("measures").get_to(accepted.measures);
  BindingOptions options;
  const StoredJson& binding = index.at("binding");
  for (const auto& [key, text] : binding_texts(accepted.network, options)) {
    if (binding.contains(key)) *text = binding[key].get<std::string>();
  }
  for (const auto& [key, flag] : binding_flags(options)) *flag = binding.value(key, false);
  accepted.network.policy = load_policy(root / index.at("policy").get<std::string>(), options);
  // Nothing is accepted while one is open.
  accepted.network.policy.binding.assumptions.clear();
  if (index.contains("log")) accepted.log = read_behaviour(index["log"], root);
  accepted.drove_log = index.at("drove_log");
  if (index.contains("simulated")) {
    const StoredJson& stored = index["simulated"];
    accepted.simulated = SimulatedReturns{stored.at("environment"), stored.at("seed"), stored.at("returns")};
  }
  for (const StoredJson& log : index.value("earlier_logs", StoredJson::array()))
    accepted.earlier_logs.push_back(read_behaviour(log, root));
  return accepted;
}

}  // namespace

bool holds_accepted(const std::string& folder) {
  return std::filesystem::exists(std::filesystem::path(folder) / kIndexName);
}

std::optional<AcceptedPolicy> load_accepted(const std::string& folder) {
  if (!holds_accepted(folder)) return std::nullopt;
  const std::filesystem::path index = std::filesystem::path(folder) / kIndexName;
  try {
    return read_accepted(folder, StoredJson::parse(bytes_of(index)));
  } catch (const StoredJson::exception& error) {
    refuse("{}: the file is damaged ({}); restore it, or remove the folder and run lpcheck accept",
           printable(index.string()), printable(error.what()));
  }
}

void save_accepted(const AcceptedPolicy& accepted, const std::string& folder) {
  namespace fs = std::filesystem;
  const PolicyFile& file = accepted.network.policy;
  const std::string policy_name = file.onnx ? "policy.onnx" : file.rules ? "policy.lp" : "policy.policy";
  const std::map<std::string, std::string> files = files_of(file, policy_name);
  const fs::path root = folder;
  if (!fs::exists(root / kIndexName) && fs::exists(root) && !fs::is_empty(root))
    refuse("{}: this folder has other files; name an empty one with --accepted", printable(folder));
  for (const auto& [name, bytes] : files) ReadFiles::protect_from(root / name);

  StoredJson index{{"format", kAcceptedFormat},
                   {"policy", policy_name},
                   {"measures", accepted.measures},
                   {"drove_log", accepted.drove_log},
                   {"binding", StoredJson::object()}};
  NetworkRequest network = accepted.network;
  BindingOptions options = file.onnx ? file.onnx->options : BindingOptions();
  if (!file.rules) options.layer = file.binding.layer;
  for (const auto& [key, text] : binding_texts(network, options)) {
    if (*text) index["binding"][key] = **text;
  }
  for (const auto& [key, flag] : binding_flags(options)) index["binding"][key] = *flag;
  if (accepted.log) index["log"] = stored_behaviour(*accepted.log);
  if (const std::optional<SimulatedReturns>& earned = accepted.simulated)
    index["simulated"] = {{"environment", earned->environment}, {"seed", earned->seed}, {"returns", earned->returns}};
  for (const LogBehaviour& log : accepted.earlier_logs) index["earlier_logs"].push_back(stored_behaviour(log));
  // An index comes first, so that a folder that was left half written is known as ours, and as damaged.
  make_directory(folder);
  write_file(root / kIndexName, "{}\n");
  for (const char* earlier : {"policy.onnx", "policy.policy", "policy.lp"}) {
    if (earlier != policy_name) fs::remove(root / earlier);
  }
  index["checksums"] = StoredJson::object();
  for (const auto& [name, bytes] : files) {
    make_directory((root / name).parent_path());
    write_file(root / name, bytes);
    // Git may change the line ends of text.
    if (!file.rules) index["checksums"][name] = checksum_of(root / name);
  }
  save_program(accepted.rules.program, root / kRulesName);
  write_file(root / kIndexName, index.dump(1, ' ', false, StoredJson::error_handler_t::replace) + '\n');
}

}  // namespace lpcheck

#include "frontends/workflows/gallery.hpp"

#include <algorithm>
#include <map>

#include "frontends/binding/recording.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kGalleryEpisodes = 10;
constexpr std::size_t kLongestImageSide = 80;

/// An episode, and a step of it.
using Moment = std::pair<std::size_t, std::size_t>;

/// The mean of each square of `factor` pixels a side.
std::vector<std::uint8_t> shrunk(const std::vector<double>& image, CameraSize from, CameraSize to, std::size_t factor) {
  std::vector<std::uint8_t> levels;
  for (std::size_t at = 0; at < to.values(); ++at) {
    const std::size_t corner = (at / 3 / to.width * from.width + at / 3 % to.width) * factor * 3 + at % 3;
    double sum = 0;
    for (std::size_t i = 0; i < factor * factor; ++i) sum += image[corner + (i / factor * from.width + i % factor) * 3];
    levels.push_back(pixel_level(sum / static_cast<double>(factor * factor)));
  }
  return levels;
}

void require_names_among(const std::vector<std::string>& names, const std::vector<std::string>& known,
                         const std::string& file, const std::string& owner) {
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      refuse("{}: {} has no {} (it has {})", file, owner, quote(name), abridge(known));
  }
}

}  // namespace

Gallery typical_frames(const ProgramFile& program, const PolicyFile& file, const Task& task, std::uint64_t seed) {
  const std::vector<std::string> neurons = numbered_names("z", file.policy.layer().neurons.size());
  require_names_among(program.program.neuron_names(), neurons, program.name, file.name);
  require_names_among(program.program.variables(), task.state_names, program.name, task.name);

  std::vector<std::vector<RecordedStep>> episodes;
  std::vector<Moment> moments;
  std::vector<std::vector<double>> states(task.state_names.size());
  roll_out(file.policy, task, {kGalleryEpisodes, seed}, {}, [&](std::size_t episode, const auto& steps) {
    episodes.push_back(steps);
    for (std::size_t t = 0; t < steps.size(); ++t) {
      moments.emplace_back(episode, t);
      for (std::size_t s = 0; s < states.size(); ++s) states[s].push_back(steps[t].state[s]);
    }
  });

  const CameraSize camera = task.camera.value();
  const std::size_t factor = (std::max(camera.height, camera.width) + kLongestImageSide - 1) / kLongestImageSide;
  Gallery gallery{.size = {camera.height / factor, camera.width / factor}, .episodes = episodes.size()};
  std::map<Moment, std::size_t> image_of;
  for (const Neuron& neuron : program.program.neurons) {
    const auto index = static_cast<std::size_t>(std::ranges::find(neurons, neuron.name) - neurons.begin());
    for (const Rule& rule : neuron.rules) {
      Predicates predicates(task.state_names);
      const std::size_t position = predicates.add(rule.formula);
      std::vector<Moment> holding;
      predicates.evaluate(states, moments.size())[position].for_each(
          [&](std::size_t row) { holding.push_back(moments[row]); });
      std::ranges::stable_sort(holding, {}, [&](Moment at) { return episodes[at.first][at.second].responses[index]; });
      std::vector<std::size_t>& chosen = gallery.typical.emplace_back();
      for (std::size_t quartile = 1; quartile <= 3 && !holding.empty(); ++quartile)
        chosen.push_back(image_of.emplace(holding[holding.size() * quartile / 4], image_of.size()).first->second);
    }
  }

  gallery.images.resize(image_of.size());
  for (std::size_t episode = 0; episode < episodes.size(); ++episode) {
    replay(task, seed, episode, episodes[episode], [&](std::size_t step, const Environment& environment) {
      if (const auto wanted = image_of.find({episode, step}); wanted != image_of.end())
        gallery.images[wanted->second] = shrunk(environment.observation(), camera, gallery.size, factor);
    });
  }
  return gallery;
}

}  // namespace lpcheck

// A clip's own health, and its gradient, through the public interface.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "basilar/carfac.h"
#include "basilar/pipeline.h"
#include "basilar/zilany2014.h"
#include "support.h"

using namespace basilar;

namespace {

constexpr int kSamples = 1500;

// Half the energy of the one output, which is then its own gradient.
double loss(const Pipeline& pipeline, const std::vector<float>& sound,
            std::span<const float* const> parameters, std::vector<float>& output) {
  output.resize(pipeline.outputs()[0].rows() * kSamples);
  const Destination destination = {output.data(), kSamples};
  const Clip clip = {{sound.data(), kSamples}, {&destination, 1}, 0, parameters};
  pipeline.run({&clip, 1});
  double energy = 0;
  for (double value : output) energy += value * value;
  return energy / 2;
}

// Sets the last parameter, and leaves any other to the model.
void check_gradient(const Model& model, double fs, const std::string& name) {
  const Pipeline pipeline({model}, {.fs = fs});
  const std::vector<ClipParameter> known = pipeline.clip_parameters();
  CHECK(known.back().name == name && known.back().ears == 1);
  const std::vector<float> sound = noise(kSamples);
  std::vector<float> health(known.back().channels, 0.5), grad_health(health.size()), output;
  std::vector<const float*> values(known.size());
  std::vector<float*> gradients(known.size());
  values.back() = health.data(), gradients.back() = grad_health.data();

  loss(pipeline, sound, values, output);
  std::vector<float> grad_sound(kSamples);
  const Input grad_output = {output.data(), kSamples, kSamples};
  const ClipGradient clip = {
      {sound.data(), kSamples}, {&grad_output, 1}, {grad_sound.data()}, values, gradients};
  pipeline.backward({&clip, 1});

  const auto loss_at = [&](float value) {
    std::ranges::fill(health, value);
    return loss(pipeline, sound, values, output);
  };
  const double slope = (loss_at(0.51f) - loss_at(0.49f)) / 0.02;
  CHECK(std::abs(std::reduce(grad_health.begin(), grad_health.end()) / slope - 1) < 1e-2);

  values.push_back(nullptr);
  try {
    loss_at(0.5);
    CHECK(false);
  } catch (const std::invalid_argument& error) {
    CHECK(std::string(error.what()).find("that a clip may set") != std::string::npos);
  }
}

}  // namespace

int main() {
  check_gradient(make_model(Carfac{}), 16000, "ohc_health");
  check_gradient(make_model(Zilany2014{.channels = {.cf = {2000, 4000}}}), 100000, "cihc");
}

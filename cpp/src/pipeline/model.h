// What a model implements. docs/architecture.md adds one as an example.
#pragma once

#include <memory>
#include <optional>

#include "basilar/model.h"
#include "pipeline/fields.h"
#include "pipeline/stage.h"
#include "runtime/error.h"

namespace basilar {

// What a model is designed behind.
struct Upstream {
  double fs;
  double bandwidth;  // the highest frequency that the sound can hold, Hz
  int trials;
  int ear;  // which one is being designed, unless the model is binaural
  // The model before and its outputs. For the first of a chain, null, and the caller's input as
  // the one port.
  const ModelInterface* model;
  const StageInfo& info;
  // Where a design starts: the model's own ports, with the rate, channels and axes of its input.
  StageInfo continued;

  const Port& source() const { return info.ports[continued.input]; }
};

class ModelInterface {
 public:
  virtual ~ModelInterface() = default;

  virtual std::string_view name() const = 0;
  virtual const std::vector<Field>& fields() const = 0;
  // The kinds of input that it can take, and its outputs.
  virtual std::span<const Kind> takes() const = 0;
  virtual std::vector<Port> ports() const = 0;
  // Names of outputs that it takes before the main one of the model before, best first.
  virtual std::vector<std::string_view> preferred_inputs() const { return {}; }

  // Refuses a sample rate or an input that does not suit the parameters.
  virtual std::unique_ptr<Design> design(const Upstream& upstream) const = 0;

  // The rate that it wants if the chain would otherwise run at `fs`.
  virtual double working_rate(double fs) const { return fs; }

  // How many waveforms it asks for.
  virtual int ears() const = 0;
  // Whether its stages take two ears as planes. If not, the engine designs and runs one for each.
  virtual bool binaural() const { return false; }

  // For a cochlea, the twin on which a synapse's gain is calibrated: healthy, with one ear, and
  // with a single channel at 1 kHz if its channels can be chosen.
  virtual Model calibration_twin() const { return nullptr; }
};

// `Self` has the constants kName and kTakes, and `static void declare(Parameters&, Fields&)`.
// Its validate() checks what involves several parameters.
template <class Self, class ParameterStruct>
class ModelWith : public ModelInterface {
 public:
  using Parameters = ParameterStruct;

  std::string_view name() const final { return Self::kName; }
  const std::vector<Field>& fields() const final { return fields_; }
  std::span<const Kind> takes() const final { return Self::kTakes; }
  int ears() const final {
    if constexpr (requires { parameters_.ears; }) return parameters_.ears;
    return 1;
  }

  void validate() const {}

  // The model with these parameters, changed by `settings`.
  static Model make(Parameters parameters, const Settings& settings = {}) {
    return in_context(Self::kName, [&] {
      auto model = std::make_shared<Self>();
      Fields fields(settings);
      Self::declare(parameters, fields);
      model->fields_ = fields.finish();
      model->parameters_ = std::move(parameters);
      model->validate();
      return model;
    });
  }

 protected:
  Parameters parameters_;

 private:
  std::vector<Field> fields_;
};

// Ends a model's file. The build looks for these lines, so that pipelines find the model by name.
#define BASILAR_MODEL(name, Class)                                                          \
  static_assert(Class::kName == #name);                                                     \
  Model make_model(const Class::Parameters& parameters) { return Class::make(parameters); } \
  Model make_##name(const Settings& settings) { return Class::make({}, settings); }

void declare_ears(int& ears, Fields& field);

// Refuses CFs that are too many, not positive, or not ascending.
void check_cf(const std::vector<double>& cf);

// For a generator, which makes so many fibres of each that its input has.
void multiply_fiber_runs(StageInfo& info, int fibers);

inline constexpr int kMaxSpikeTrains = 10000000;

// Marks a design as one of random spike trains, each independent of the others, and refuses too
// many. Returns their number in one channel.
double declare_random_trains(StageInfo& info, double fibers, int trials,
                             int most = kMaxSpikeTrains);

}  // namespace basilar

#include "synapse/calibration.h"
#include "synapse/sumner2002/design.h"

namespace basilar {
namespace {

constexpr double kLeastFs = 20000;  // the authors' limit
constexpr double kMostFs = 1e6;     // beyond it, float32 loses the slowest flows

class SumnerModel final : public ModelWith<SumnerModel, Sumner2002> {
 public:
  static constexpr std::string_view kName = "sumner2002";
  static constexpr Role kRole = Role::synapse;

  static void fields(Parameters& p, Fields& field) {
    field("fiber", p.fiber, {"hsr", "msr", "lsr", "h1", "h2", "m1", "m2", "l1", "l2"});
    field("release", p.release, {"probabilistic", "quantal"});
    field("input", p.input, {"auto", "velocity", "potential"});
    field("cilia_gain_db", p.cilia_gain_db);
    field("g_ca", p.g_ca);
    field("c_thr", p.c_thr);
    field("M", p.M);
    field("fibers", p.fibers);
    field("dead_time", p.dead_time);
    field("recovery_tau", p.recovery_tau);
    calibration_fields(p.calibration, field);
  }

  void validate() const {
    const Parameters &p = parameters_, usual;
    require_within("cilia_gain_db", p.cilia_gain_db, -100, 100);
    if (p.g_ca) require_within("g_ca, in siemens,", *p.g_ca, 1e-12, 1e-6);
    if (p.c_thr) require_within("c_thr", *p.c_thr, 0, 1e-8);
    if (p.M) require_within("M", *p.M, 1, 100);
    require_within("fibers", p.fibers, 1, kMostSpikeTrains);
    require_within("dead_time, in seconds,", p.dead_time, 0, 0.1);
    require_within("recovery_tau, in seconds,", p.recovery_tau, 0, 0.1);
    require(p.release == Parameters::Release::quantal ||
                (p.fibers == usual.fibers && p.dead_time == usual.dead_time &&
                 p.recovery_tau == usual.recovery_tau),
            "fibers, dead_time and recovery_tau need release=quantal");
    check_calibration(p.calibration);
  }

  double working_rate(double fs) const override {
    fs = nerve_rate(parameters_.calibration, fs);
    return fs * std::ceil(kLeastFs / fs);
  }

  std::unique_ptr<Design> design(const Upstream& upstream) const override {
    require_within("the sample rate (Hz)", upstream.fs, kLeastFs, kMostFs);
    return std::make_unique<sumner::SumnerDesign>(parameters_, upstream);
  }
};

}  // namespace

Model make_model(const Sumner2002& parameters) { return SumnerModel::make(parameters); }
Model make_sumner2002(const Settings& settings) { return SumnerModel::make({}, settings); }

}  // namespace basilar

#include <CLI/CLI.hpp>
#include <algorithm>

#include "common/error.h"
#include "common/units.h"
#include "common/version.h"
#include "server/synth/synth.h"

namespace rankscope::synth {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr const char* kExamples = R"(
Examples:
  rankscope-synth demo --fault straggler:5          16 ranks as OTF2, of which rank 5 is slow
  rankscope-synth big --ranks 1024 --events 1e9     about 12 GB
  rankscope-synth torch --format chrome --ranks 64 --steps 200 --fault slow-step --seed 7
  rankscope-synth wide --format hpctoolkit --ranks 1000000 --steps 1 --sample-period 2ms --fault straggler

It prints the path to open. The true answers are in FOLDER/truth.json.)";

/// An option that sets a duration.
void add_duration(CLI::App& app, const std::string& name, Time& value, Time least, const std::string& help) {
  const auto set = [name, &value, least](const std::string& text) {
    value = parse_duration(text);
    if (value < least) fail(ErrorCode::bad_request, "{} must be at least {}", name, readable_duration(least));
  };
  app.add_option_function<std::string>(name, set, help)
      ->type_name("DURATION")
      ->default_str(readable_duration(value));
}

void add_run_options(CLI::App& app, Options& options) {
  const std::vector<std::string> formats(kFormatNames.begin(), kFormatNames.end());
  const auto set_format = [&options](const std::string& name) {
    options.format = static_cast<Format>(std::ranges::find(kFormatNames, name) - kFormatNames.begin());
  };
  const auto set_events = [&options](double events) { options.events = static_cast<std::uint64_t>(events); };
  app.add_option_function<std::string>("--format", set_format,
                                       "chrome is a PyTorch run; the others, an MPI solver")
      ->check(CLI::IsMember(formats))
      ->default_str("otf2");
  app.add_option("--ranks", options.ranks, "Processes")->check(CLI::Range(1, 1'500'000));
  app.add_option("--ranks-per-host", options.ranks_per_host, "Processes on one host")
      ->check(CLI::Range(1, 10'000));
  auto* steps = app.add_option("--steps", options.steps, "Time steps")->check(CLI::Range(1, 1'000'000'000));
  app.add_option_function<double>("--events", set_events,
                                  "As many steps as give about this many events, as in 1e8")
      ->check(CLI::Range(1.0, 1e13).description(""))
      ->excludes(steps);
  app.add_option("--seed", options.seed, "The same seed gives the same run");
  app.add_option("--noise", options.noise, "Deviation of each computation's length, as a share")
      ->check(CLI::Range(0.0, 0.2));
  add_duration(app, "--sample-period", options.sample_period, 1'000, "Time between samples, for hpctoolkit");
}

void add_fault_options(CLI::App& app, Options& options) {
  const auto set_faults = [&options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) options.faults.push_back(parse_fault(text));
  };
  app.option_defaults()->group("Faults");
  app.add_option_function<std::vector<std::string>>(
         "--fault", set_faults,
         "straggler, slow-step, late-sender or clock-skew; for chrome also slow-gpu, slow-loader, "
         "short-kernels, host-sync, exposed-copy or exposed-all-reduce; may repeat")
      ->type_name("KIND[:RANK]")
      ->allow_extra_args(false);
  app.add_option("--slowdown", options.slowdown, "What a fault adds to its function, as a share")
      ->check(CLI::Range(0.01, 100.0));
  app.add_option("--slow-step", options.slow_step, "The step of slow-step, from 0; else the seed picks it");
  add_duration(app, "--clock-offset", options.clock_offset, 0,
               "How far a skewed clock is ahead at the start");
  app.add_option("--clock-drift", options.clock_drift_ppm, "What it gains, in parts per million")
      ->check(CLI::Range(-1e4, 1e4));
}

void report(const Truth& truth, const std::filesystem::path& folder) {
  fmt::print(stderr, "Wrote a synthetic run of {} ranks: {} steps, {} events, {}.\n", truth.options.ranks,
             truth.options.steps, truth.events, readable_duration(truth.end));
  for (const FaultTruth& fault : truth.faults) {
    fmt::print(stderr, "Planted {} on {}", kFaultNames[static_cast<std::size_t>(fault.kind)],
               fault.process ? fmt::format("rank {}", *fault.process) : "all ranks");
    if (!fault.function.empty()) fmt::print(stderr, ", in {}", fault.function);
    if (!fault.process) {
      fmt::print(stderr, "; they lose {}", readable_duration(fault.lost));
    } else if (!fault.function.empty()) {
      fmt::print(stderr, "; the others wait {} for it", readable_duration(fault.lost));
    }
    fmt::print(stderr, ".\n");
  }
  fmt::print("{}\n", (truth.trace == "." ? folder : folder / truth.trace).string());
}

int run(int argc, char** argv) {
  CLI::App app("Writes the trace of a simulated parallel run, of any size, with its true answers.",
               "rankscope-synth");
  app.footer(kExamples);
  app.set_version_flag("--version", "rankscope-synth " + std::string(version()));
  app.option_defaults()->always_capture_default();
  std::string folder;
  Options options;
  app.add_option("FOLDER", folder, "Where to write; new or empty")->required();
  add_run_options(app, options);
  add_fault_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  report(synthesise(folder, options), folder);
  return 0;
}

}  // namespace
}  // namespace rankscope::synth

int main(int argc, char** argv) {
  using namespace rankscope;
  try {
    return synth::run(argc, argv);
  } catch (...) {
    const Error error = current_error();
    fmt::print(stderr, "rankscope-synth: {}\n", error.what());
    return error.code() == ErrorCode::bad_request ? synth::kWrongUsage : synth::kFailed;
  }
}

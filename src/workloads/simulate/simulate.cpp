#include "workloads/simulate/simulate.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/route.hpp"
#include "workloads/common/column_reader.hpp"
#include "workloads/common/input_plan.hpp"
#include "workloads/common/random.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/simulate/detector.hpp"
#include "workloads/simulate/toolkit.hpp"

namespace sheaf::workloads {
namespace {

constexpr const char* kEvents = "Events";
constexpr const char* kRuns = "Runs";

/// What one writer did.
struct RunEntry {
  std::uint64_t writer = 0;
  std::uint64_t seed = 0;  ///< Pythia's, if this job generated; otherwise the job's.
  std::uint64_t events = 0;
  double sumOfWeights = 0;
  double crossSection = 0;
  std::string steps;

  BoundColumns Columns() {
    return {{"writer", &writer},
            {"seed", &seed},
            {"events", &events},
            {"sumOfWeights", &sumOfWeights},
            {"crossSection", &crossSection},
            {"steps", &steps}};
  }
};

/// How many of the objects that a step makes there are in an event. Filling is thread-safe.
class Multiplicity {
 public:
  explicit Multiplicity(Step step) : step_(step), width_(step == Step::kGenerate ? 20 : 1) {}

  void Fill(const SimulatedEvent& event) {
    const std::array sizes{event.particles.pt.size(), event.signals.hitPhi.size() / detector::kLayerRadii.size(),
                           event.jets.pt.size(), event.jets.pt.size()};
    const std::scoped_lock lock(mutex_);
    ++counts_[std::min(sizes.at(static_cast<std::size_t>(step_)) / width_, counts_.size() - 1)];
  }

  /// Collective.
  void Store(const Group& group, const Toolkit& toolkit, File& file) const {
    constexpr std::array kObjects{"particles", "tracks", "jets", "jets"};
    const std::string title = Format(";{} in an event;events", kObjects.at(static_cast<std::size_t>(step_)));
    const std::vector<std::uint64_t> total = group.Sums(counts_);
    group.Together([&] {
      if (group.IsRoot()) toolkit.AddHistogram(file, "multiplicity", title, static_cast<double>(width_), total);
    });
  }

 private:
  Step step_;
  std::size_t width_;
  std::mutex mutex_;  ///< Guards `counts_`.
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(201);
};

Step Before(Step step) { return static_cast<Step>(static_cast<int>(step) - 1); }

class Simulation {
 public:
  /// Collective. Does all that comes before the first event.
  Simulation(const Team& team, const SimulateJob& job) : team_(team), job_(job), multiplicity_(job.last) {
    team.group.Together([&] { toolkit_ = &Toolkit::Load(); });
    if (job.first != Step::kGenerate) {
      ExamineInput();
      return;
    }
    events_ = job.events.value();
    generators_.resize(team.threads);
    Team quiet = team;
    quiet.onProgress = {};
    quiet.Run(0, [&](Worker& worker) { generators_[worker.Thread()] = toolkit_->MakeGenerator(PythiaSeed(worker)); });
  }

  std::uint64_t TotalEvents() const { return events_ * (job_.isForEachRank ? team_.group.Size() : 1); }

  /// Collective.
  void Fill(File& file) {
    const Dataset events = file.AddDataset(kEvents, MakeModel(SimulatedEvent().Columns(job_.last)));
    const Dataset runs = file.AddDataset(kRuns, MakeModel(RunEntry().Columns()));
    const auto work = [&](Worker& worker) {
      RunEntry run = Process(worker, events);
      Writer writer = runs.CreateWriter();
      writer.SetOrderKey({.major = worker.Index()});
      const auto entry = writer.CreateEntry();
      Bind(*entry, run.Columns());
      writer.Fill(*entry);
    };
    team_.Run(TotalEvents(), work, [&] { return file.GetFailure(); });
    multiplicity_.Store(team_.group, *toolkit_, file);
  }

 private:
  /// No two writers of a job share one.
  std::uint64_t PythiaSeed(const Worker& worker) const {
    return 1 + (((Random(job_.seed, 0).Bits() % Toolkit::kSeeds) + worker.Index()) % Toolkit::kSeeds);
  }

  std::uint64_t CountEntries(const char* dataset, const BoundColumns& columns) {
    InputRequest request;
    request.paths = {job_.input};
    request.datasets = {dataset};
    request.options = job_.reading;
    for (const BoundColumn& column : columns) request.columns.emplace_back(column.name);
    try {
      const InputPlan plan = PlanInputs(team_.group, request);
      plan.inputs.Finish();
      if (version_.empty()) version_ = plan.versions.front();
      return plan.Entries();
    } catch (const Error& error) {
      throw Error(Format("the step {} needs the output of {}: {}", kStepNames.at(static_cast<int>(job_.first)),
                         kStepNames.at(static_cast<int>(Before(job_.first))), error.what()));
    }
  }

  void ExamineInput() {
    team_.group.Together([&] {
      if (team_.group.IsRoot()) RequireDistinct({job_.input}, {job_.output}, job_.reading.trace);
    });
    const std::uint64_t stored = CountEntries(kEvents, SimulatedEvent().Columns(Before(job_.first)));
    events_ = job_.events.value_or(stored);
    if (events_ > stored) throw Error(Format("'{}' has only {} of {} events", Redact(job_.input), stored, events_));

    RunEntry run;
    const BoundColumns columns = run.Columns();
    const std::uint64_t runs = CountEntries(kRuns, columns);
    double sum = 0;
    double weight = 0;
    team_.group.Together([&] {
      if (!team_.group.IsRoot()) return;
      ColumnReader reader(job_.input, version_, job_.reading, kRuns, columns, 0, runs);
      for (std::uint64_t i = 0; i < runs; ++i) {
        reader.Load(i, 0, columns.size());
        sum += run.crossSection * run.sumOfWeights;
        weight += run.sumOfWeights;
      }
    });
    crossSection_ = team_.group.Max(weight > 0 ? sum / weight : 0);
  }

  void RunSteps(SimulatedEvent& event) const {
    const auto has = [&](Step step) { return job_.first <= step && step <= job_.last; };
    if (has(Step::kDigitise)) Digitise(event, job_.seed);
    if (has(Step::kReconstruct)) Reconstruct(event);
    if (has(Step::kReduce)) Reduce(event);
  }

  RunEntry Process(Worker& worker, const Dataset& dataset) {
    const auto [first, last] = job_.isForEachRank ? ShareInRank(worker) : worker.Share(events_);
    RunEntry run{.writer = worker.Index(), .seed = job_.seed, .crossSection = crossSection_, .steps = job_.Steps()};
    SimulatedEvent event;
    Writer writer = dataset.CreateWriter();
    writer.SetOrderKey({.major = worker.Index()});
    const auto entry = writer.CreateEntry();
    Bind(*entry, event.Columns(job_.last));

    Generator* generator = generators_.empty() ? nullptr : generators_[worker.Thread()].get();
    const BoundColumns inputs = generator == nullptr ? event.Columns(Before(job_.first)) : BoundColumns();
    std::optional<ColumnReader> reader;
    if (generator == nullptr && first < last)
      reader.emplace(job_.input, version_, job_.reading, kEvents, inputs, first, last);
    for (std::uint64_t next = first; next < last; ++next) {
      if (reader) {
        reader->Load(next, 0, inputs.size());
        if (job_.isForEachRank) event.number = (events_ * team_.group.Rank()) + next;
      } else {
        event.number = next;
        generator->Next(event);
      }
      try {
        RunSteps(event);
      } catch (const Error& error) {
        if (!reader) throw;
        reader->Fail(Format("entry {}: {}", next, error.what()));
      }
      writer.Fill(*entry);
      multiplicity_.Fill(event);
      ++run.events;
      run.sumOfWeights += event.weight;
      if (!worker.Advance(1)) break;
    }
    if (generator != nullptr) {
      run.seed = PythiaSeed(worker);
      run.crossSection = generator->CrossSection();
    }
    return run;
  }

  std::pair<std::uint64_t, std::uint64_t> ShareInRank(const Worker& worker) const {
    const auto start = [&](std::uint64_t thread) { return events_ * thread / team_.threads; };
    return {start(worker.Thread()), start(worker.Thread() + 1)};
  }

  Team team_;
  SimulateJob job_;
  const Toolkit* toolkit_ = nullptr;
  std::string version_;  ///< Of the input.
  std::uint64_t events_ = 0;
  std::vector<std::unique_ptr<Generator>> generators_;  ///< By thread; none with an input.
  double crossSection_ = 0;                             ///< Of the input.
  Multiplicity multiplicity_;
};

}  // namespace

std::string SimulateJob::Steps() const {
  std::string names(kStepNames.at(static_cast<int>(first)));
  for (int step = static_cast<int>(first) + 1; step <= static_cast<int>(last); ++step) {
    names += Format(",{}", kStepNames.at(step));
  }
  return names;
}

SimulateResult Simulate(const Team& team, const SimulateJob& job) {
  std::optional<Simulation> simulation;
  const double startup = TimeTogether(team.group, [&] { simulation.emplace(team, job); });
  WriteResult written = TimeWrite(team.group, [&] {
    return WriteFile(team.group, job.output, job.options, [&](File& file) { simulation->Fill(file); });
  });
  team.group.Together(RoutedTraffic);  // Completes the cache and the trace.
  written.summary.phases["startup"] = startup;
  return {.written = written, .events = simulation->TotalEvents()};
}

}  // namespace sheaf::workloads

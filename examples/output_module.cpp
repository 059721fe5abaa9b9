// How a framework's output module uses sheaf: mpirun -n 4 example-output-module [OUT]
//
// The framework here is the function RunJob. Like the real ones, it has a thread that begins and ends the job, and
// several streams that process events at the same time. The module adds no lock and no communication of its own.
#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <future>
#include <iostream>
#include <sheaf/file.hpp>

namespace {

/// The products of one event, which the framework owns.
struct Event {
  std::uint64_t number = 0;
  std::vector<float> jetPt;
};

class OutputModule {
 public:
  /// At the beginning of the job, on every rank.
  OutputModule(const std::string& path, int streams) : file_(sheaf::File::Create(MPI_COMM_WORLD, path)) {
    auto eventModel = ROOT::RNTupleModel::CreateBare();
    eventModel->MakeField<std::uint64_t>("event");
    eventModel->MakeField<std::vector<float>>("Jet_pt");
    const sheaf::Dataset events = file_.AddDataset("Events", std::move(eventModel));
    for (int i = 0; i < streams; ++i) streams_.emplace_back(events.CreateWriter());

    auto runModel = ROOT::RNTupleModel::CreateBare();
    runModel->MakeField<std::uint64_t>("events");
    runs_.emplace(file_.AddDataset("Runs", std::move(runModel)).CreateWriter());
  }

  /// For each event, on its stream's thread. The products are not copied: the entry is pointed at them.
  void Write(int stream, Event& event) {
    if (const auto failure = file_.GetFailure()) throw sheaf::Error(*failure);  // No use simulating for a full disk.
    Stream& mine = streams_[stream];
    mine.entry->BindRawPtr("event", &event.number);
    mine.entry->BindRawPtr("Jet_pt", &event.jetPt);
    mine.writer.Fill(*mine.entry);
    ++mine.events;
  }

  /// When this rank's streams have finished a run. Ranks need not have the same runs.
  void EndRun() {
    const auto entry = runs_->CreateEntry();
    std::uint64_t& events = *entry->GetPtr<std::uint64_t>("events");
    for (Stream& stream : streams_) events += std::exchange(stream.events, 0);
    runs_->Fill(*entry);
  }

  /// At the end of the job, on every rank. Objects such as histograms can be added until then.
  void EndJob(bool isFirstRank, const std::string& configuration) {
    if (isFirstRank) file_.AddObject("configuration", configuration);
    file_.Commit();
  }

  /// Instead of EndJob on a rank that has failed. The others then get the cause from their EndJob, and do not hang.
  void AbortJob(const std::string& cause) { file_.Abort(cause); }

 private:
  struct Stream {
    explicit Stream(sheaf::Writer own) : writer(std::move(own)), entry(writer.CreateEntry()) {}

    sheaf::Writer writer;
    std::unique_ptr<ROOT::REntry> entry;
    std::uint64_t events = 0;
  };

  sheaf::File file_;
  std::vector<Stream> streams_;
  std::optional<sheaf::Writer> runs_;
};

void RunJob(const std::string& path, int rank) {
  constexpr int kStreams = 2;
  constexpr std::uint64_t kEventsPerStream = 500;
  OutputModule output(path, kStreams);
  const auto process = [&](int stream) {
    for (std::uint64_t i = 0; i < kEventsPerStream; ++i) {
      Event event{.number = (((rank * kStreams) + stream) * kEventsPerStream) + i, .jetPt = {}};
      event.jetPt.assign(event.number % 5, 30.0F);
      output.Write(stream, event);
    }
  };
  try {
    std::vector<std::future<void>> streams;
    for (int stream = 0; stream < kStreams; ++stream)
      streams.push_back(std::async(std::launch::async, process, stream));
    for (auto& stream : streams) stream.get();
    output.EndRun();
  } catch (const std::exception& error) {
    output.AbortJob(error.what());
    throw;
  }
  output.EndJob(rank == 0, "streams = 2");
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    RunJob(argc > 1 ? argv[1] : "framework.root", rank);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}

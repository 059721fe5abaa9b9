// sheaf-fail-each OUTPUT SMALLEST [KEY VALUE]...: writes a file again and again, each time with one more place of one
// rank failing, until none is left. After sheaf has ended the job, the next run goes on from there.
#include <unistd.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <sheaf/batch.hpp>
#include <sheaf/file.hpp>

#include "injector.hpp"

namespace {

constexpr std::uint64_t kEntries = 40'000;  // Enough for a cluster to be written behind.
constexpr unsigned kMostSeconds = 10;

void Write(const std::string& path, const sheaf::WriteOptions& options, const std::vector<std::uint64_t>& ids) {
  auto file = sheaf::File::Create(MPI_COMM_WORLD, path, options);
  file.CommitAfter([&] {
    auto model = ROOT::RNTupleModel::CreateBare();
    model->MakeField<std::uint64_t>("id");
    auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
    writer.FillBatch(sheaf::Batch(ids.size()).Values("id", ids));
    writer.FlushCluster();
    writer.Fill(*writer.CreateEntry());
    file.AddObject("note", std::string(2000, 'n'));
  });
}

bool IsWhole(const std::string& path, std::uint64_t ranks) {
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  auto id = reader->GetView<std::uint64_t>("id");
  std::uint64_t sum = 0;
  for (const auto entry : reader->GetEntryRange()) sum += id(entry);
  return reader->GetNEntries() == ranks * (kEntries + 1) && sum == ranks * kEntries * (kEntries - 1) / 2;
}

int Sum(int value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int ranks = Sum(1);
  const std::vector<std::string> words(argv + 1, argv + argc);
  sheaf::WriteOptions options{.compression = 0, .onWarning = [](const std::string& /*text*/) {}};
  for (std::size_t i = 2; i + 1 < words.size(); i += 2) options.Set(words[i], words[i + 1]);
  std::vector<std::uint64_t> ids(kEntries);
  std::iota(ids.begin(), ids.end(), 0);
  const std::string path = words.at(0) + "/out.root";

  for (int culprit = 0; culprit < ranks;) {
    if (rank == 0) {
      std::filesystem::remove_all(words.at(0));
      std::filesystem::create_directory(words.at(0));
    }
    Sum(0);
    alarm(kMostSeconds);
    if (rank == culprit) injector::Arm("tried." + std::to_string(rank), std::stoul(words.at(1)));
    std::string error;
    try {
      Write(path, options, ids);
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    const std::string call = rank == culprit ? injector::Disarm() : "";
    const int failures = Sum(error.empty() ? 0 : 1);
    alarm(0);
    if (failures != 0 && failures != ranks) std::cout << "wrong: only some ranks failed, after " + call + "\n";
    if (failures == 0 && rank == 0 && !IsWhole(path, ranks)) std::cout << "wrong: the file is not whole\n";
    if (!error.empty()) std::cout << "failed: " + error + "\n";
    std::cout.flush();
    if (Sum(call.empty() ? 0 : 1) == 0) ++culprit;
  }
  MPI_Finalize();
}

// Ranks and threads recover what one process does.
#include <format>
#include <random>

#include "mpi/world.hpp"
#include "sheaf/objstore/metadata_writer.hpp"
#include "sheaf/recover.hpp"
#include "sheaf/route.hpp"
#include "sheaf/shared_file.hpp"
#include "sheaf/verify.hpp"

namespace test {
namespace {

class SharedRecovery : public World {
 protected:
  /// Clusters of which the later ones have a schema that only this rank writes.
  void FillWithALateField(sheaf::File& file) const {
    const auto dataset = file.AddDataset("Events", EventModel());
    auto model = EventModel();
    model->MakeField<float>(std::format("late{}", rank % 2));
    std::uint64_t first = 1000UL * rank;
    for (const auto& variant : {dataset, dataset.WithFields(std::move(model))}) {
      auto writer = variant.CreateWriter();
      for (int cluster = 0; cluster < 2; ++cluster, first += 100) {
        FillEvents(writer, first, 100);
        writer.FlushCluster();
      }
    }
  }

  static void Damage(const std::filesystem::path& file, std::mt19937& random) {
    std::string bytes = ReadFile(file);
    bytes[random() % bytes.size()] ^= 1;
    WriteFile(file, bytes);
  }

  /// On rank 0, all that a user learns from a recovery.
  std::string Outcome(bool isShared, const std::string& input, const std::string& output, bool inPlace) {
    if (!isShared && rank != 0) return {};
    std::string told;
    const auto warn = [&](const std::string& text) { told += text.substr(0, 20) + "; "; };
    const sheaf::RecoverOptions options{.inPlace = inPlace, .onWarning = warn, .threads = isShared ? 2 : 1};
    sheaf::Recovery found;
    const std::string error = ErrorOf([&] {
      found =
          isShared ? sheaf::Recover(MPI_COMM_WORLD, input, output, options) : sheaf::Recover(input, output, options);
    });
    if (rank != 0) return {};
    if (error != "no error") return error.substr(error.rfind(": "));
    sheaf::Verify(output);
    damaged += found.damagedClusters;
    return told + testing::PrintToString(std::tuple(found.damagedClusters, found.summary.clusters, found.writers.size(),
                                                    found.tasks.size(), ReadIds(sheaf::Route(output))));
  }

  /// `make` puts the same damaged input at each of the two places that it is given.
  void Compare(int rounds, const std::string& scheme,
               const std::function<void(const std::string&, std::mt19937&)>& make) {
    for (int seed = 0; seed < rounds; ++seed) {
      std::vector<std::string> outcomes;
      for (const bool isShared : {false, true}) {
        const std::string input = folder / std::format("in{}{}", seed, isShared);
        std::mt19937 random(seed);
        group.Together([&] { rank == 0 ? make(input, random) : void(); });
        outcomes.push_back(
            Outcome(isShared, scheme + input, scheme.empty() ? input + ".root" : scheme + input, seed % 2 != 0));
      }
      EXPECT_EQ(outcomes[0], outcomes[1]) << "seed " << seed;
    }
    EXPECT_TRUE(rank != 0 || damaged > 0);
  }

  void CompareFiles(int rounds) {
    Compare(rounds, "", [&](const std::string& input, std::mt19937& random) {
      std::filesystem::copy(path + ".partial", input);
      for (int flips = 0; flips < 3; ++flips) Damage(input, random);
      std::filesystem::resize_file(input, std::filesystem::file_size(input) - (random() % 3000));
    });
  }

  std::uint64_t damaged = 0;
};

TEST_F(SharedRecovery, OfADamagedFile) {
  auto file = Create({.alignment = 1, .schemas = "union"});
  FillWithALateField(file);
  file.Abort("it is to be recovered");
  CompareFiles(12);
}

TEST_F(SharedRecovery, OfDamagedTasks) {
  const auto shared = sheaf::SharedFile::Create(MPI_COMM_WORLD, path, {.compression = 0, .schemas = "union"});
  auto task = shared.Task(ranks - rank);
  FillWithALateField(task);
  task.Commit();
  group.Barrier();
  CompareFiles(4);
}

TEST_F(SharedRecovery, OfADamagedStore) {
  path = "dir://" + (folder / "store").string();
  auto file = Create({.schemas = "union"});
  FillWithALateField(file);
  file.Abort("it is to be recovered");
  Compare(8, "dir://", [&](const std::string& input, std::mt19937& random) {
    std::filesystem::copy(folder / "store", input, std::filesystem::copy_options::recursive);
    std::vector<std::filesystem::path> blobs;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(input)) {
      if (entry.is_regular_file() && entry.file_size() > 100) blobs.push_back(entry.path());
    }
    std::ranges::sort(blobs);
    for (int flips = 0; flips < 3; ++flips) Damage(blobs[random() % blobs.size()], random);
    std::filesystem::remove(blobs[random() % blobs.size()]);
  });
}

TEST_F(SharedRecovery, EachMetadataBlobIsStoredOnceAndWhole) {
  // The ranks' pieces end inside blobs, and rank 0 has a head and a tail to add.
  const std::uint64_t piece = (sheaf::kMetadataBlobSize * 3 / 4) + 1;
  const std::uint64_t end = 1 + (ranks * piece);
  std::vector<std::uint64_t> stored(ranks);
  sheaf::MetadataWriter writer({}, [&](std::span<const sheaf::Put> puts) {
    for (const sheaf::Put& put : puts) {
      const std::uint64_t number = put.id.name.back() - '0';
      const std::string_view bytes = put.values.at(0).at(0);
      stored.at(number) += bytes.size();
      for (std::uint64_t at = 0; at < bytes.size(); at += 4099) {
        EXPECT_EQ(bytes[at], ((number * sheaf::kMetadataBlobSize) + at + piece - 1) / piece);
      }
    }
  });
  writer.Add(1 + (rank * piece), std::string(piece, static_cast<char>(rank + 1)));
  writer.TakeOver(rank, group.Exchange(writer.HandOver(rank, ranks, end)));
  if (rank == 0) {
    writer.Add(0, std::string(1, '\0'));
    writer.Add(end, std::string(1, static_cast<char>(ranks + 1)));
    writer.Finish();
  }
  std::uint64_t left = end + 1;
  for (const std::uint64_t size : group.Sums(stored)) {
    EXPECT_EQ(size, std::min(left, sheaf::kMetadataBlobSize));
    left -= size;
  }
}

}  // namespace
}  // namespace test

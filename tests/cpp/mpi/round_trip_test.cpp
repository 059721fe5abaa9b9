// Random schemas, values, ranks, threads and options. The right answer is what ROOT's own writer stores.
#include <ROOT/RFieldVisitor.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <bitset>
#include <format>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <thread>
#include <variant>

#include "mpi/world.hpp"
#include "sheaf/source.hpp"
#include "sheaf/verify.hpp"

namespace test {
namespace {

using Random = std::mt19937_64;
using RoundTrip = World;

template <typename T>
T Draw(Random& random) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = random() % 2 == 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    value = static_cast<T>(static_cast<int>(random() % 20001) - 10000) / 16;
  } else if constexpr (std::is_integral_v<T> || requires { value.flip(0); }) {
    const auto shift = random() % 64;
    value = static_cast<T>(random() >> shift);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = std::to_string(random()).substr(0, random() % 9);
  } else if constexpr (requires { value.has_value(); }) {
    if (random() % 3 != 0) value = Draw<typename T::value_type>(random);
  } else if constexpr (requires { value.index(); }) {
    value = random() % 2 == 0 ? T(Draw<std::variant_alternative_t<0, T>>(random))
                              : T(Draw<std::variant_alternative_t<1, T>>(random));
  } else if constexpr (requires { std::get<0>(value); }) {
    std::apply([&](auto&... items) { ((items = Draw<std::decay_t<decltype(items)>>(random)), ...); }, value);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (auto left = random() % 4; left > 0; --left)
      value.insert(Draw<std::pair<typename T::key_type, typename T::mapped_type>>(random));
  } else {
    for (auto left = random() % 5; left > 0; --left) value.insert(value.end(), Draw<typename T::value_type>(random));
  }
  return value;
}

struct Kind {
  std::function<void(ROOT::RNTupleModel&, const std::string&)> add;
  std::function<void(void*, Random&)> draw;
};

template <typename... Types>
std::vector<Kind> KindsOf() {
  return {Kind{[](ROOT::RNTupleModel& model, const std::string& name) { model.MakeField<Types>(name); },
               [](void* value, Random& random) { *static_cast<Types*>(value) = Draw<Types>(random); }}...};
}

class Trial {
 public:
  Trial(unsigned seed, int mostRanks) : seed_(seed), random_(seed) {
    using std::vector;
    static const auto kKinds =
        KindsOf<bool, std::int8_t, std::uint16_t, std::int32_t, std::uint64_t, float, double, std::string,
                std::bitset<11>, vector<bool>, vector<vector<float>>, vector<std::string>,
                std::array<vector<std::int16_t>, 2>, std::optional<double>,
                vector<std::variant<std::int64_t, std::string>>, std::tuple<float, vector<std::optional<std::uint8_t>>>,
                std::set<int>, std::map<std::string, int>>();
    for (auto count = Pick({1, 2, 5, 12}); count > 0; --count) fields_.push_back(kKinds[random_() % kKinds.size()]);
    ranks = 1 + static_cast<int>(random_() % mostRanks);
    threads = Pick({1, 2, 3});
    for (int i = 0; i < ranks * threads; ++i) entries_.push_back(Pick({0, 1, 17, 300}));

    options.strategy =
        ranks == 1 && Pick({true, false}) ? "local" : MpiStrategies()[random_() % MpiStrategies().size()];
    if (options.strategy == "local") options.localLock = Pick({"none", "cluster", "page"});
    options.directIo = Pick({false, true});
    options.alignment = options.directIo ? Pick({4096, 12288}) : Pick({1, 7, 4096});
    options.preallocate = Pick({false, true});
    options.bufferSize = Pick({4096, 1 << 20});
    options.compression = Pick({0, 101, 207, 404, 501, 505});
    options.clusterSize = Pick({1000, 20000, 1 << 27});
    options.pageSize = Pick({64, 1000, 1 << 20});
    options.samePageMerging = Pick({false, true});
    options.maxKeySize = Pick({1500, 1 << 30});
    options.maxMessageSize = Pick({300, 1 << 30});
    options.onWarning = [](const std::string&) {};
  }

  std::unique_ptr<ROOT::RNTupleModel> Model() const {
    auto model = ROOT::RNTupleModel::Create();
    for (std::size_t i = 0; i < fields_.size(); ++i) fields_[i].add(*model, std::format("f{}", i));
    return model;
  }

  template <typename Writer>
  void Fill(Writer& writer, int index) const {
    Random random((seed_ * 1000) + index);
    const auto entry = writer.CreateEntry();
    for (int left = entries_[index]; left > 0; --left) {
      auto value = entry->begin();
      for (const Kind& field : fields_) field.draw((value++)->template GetPtr<void>().get(), random);
      writer.Fill(*entry);
    }
  }

  int ranks;
  int threads;
  sheaf::WriteOptions options;

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return *(choices.begin() + (random_() % choices.size()));
  }

  unsigned seed_;
  Random random_;
  std::vector<Kind> fields_;
  std::vector<int> entries_;
};

std::string Dump(const std::string& path) {
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  std::ostringstream text;
  // Not RNTupleReader::Show: it reads through a clone, and ROOT's clones cannot read chunked pages.
  for (const auto index : reader->GetEntryRange()) {
    reader->LoadEntry(index);
    for (const auto& value : reader->GetModel().GetDefaultEntry()) {
      ROOT::Internal::RPrintValueVisitor printer(value, text);
      value.GetField().AcceptVisitor(printer);
    }
  }
  return text.str();
}

std::uint64_t Digest(const std::string& path) {
  auto source = sheaf::Source::Open(path, "Events");
  return source.Read(0, source.GetEntries()).digest;
}

void Write(const Trial& trial, MPI_Comm comm, int rank, const std::string& path) {
  auto file = sheaf::File::Create(comm, path, trial.options);
  const auto events = file.AddDataset("Events", trial.Model());
  std::vector<std::jthread> threads;
  for (int index = rank * trial.threads; index < (rank + 1) * trial.threads; ++index) {
    threads.emplace_back([&, index] {
      auto writer = events.CreateWriter();
      writer.SetOrderKey({.major = static_cast<std::uint64_t>(index)});
      trial.Fill(writer, index);
    });
  }
  threads.clear();
  file.Commit();
}

TEST_F(RoundTrip, RandomSchemasAndOptions) {
  const std::string reference = folder / "reference.root";
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    const Trial trial(seed, ranks);
    MPI_Comm comm = MPI_COMM_NULL;
    group.Barrier();
    MPI_Comm_split(MPI_COMM_WORLD, rank < trial.ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm == MPI_COMM_NULL) continue;
    Write(trial, comm, rank, path);
    MPI_Comm_free(&comm);
    if (rank != 0) continue;

    {
      const auto writer = ROOT::RNTupleWriter::Recreate(trial.Model(), "Events", reference);
      for (int index = 0; index < trial.ranks * trial.threads; ++index) trial.Fill(*writer, index);
    }
    const auto compare = [&] {
      sheaf::Verify(path);
      EXPECT_EQ(Digest(path), Digest(reference));
      EXPECT_TRUE(Dump(path) == Dump(reference));
    };
    EXPECT_EQ(ErrorOf(compare), "no error");
  }
}

}  // namespace
}  // namespace test

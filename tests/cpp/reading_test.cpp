// How an RNTuple's pages reach a reader: requests ahead, shared page lists, and the digest.
#include <ROOT/RNTupleWriter.hxx>
#include <bit>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <variant>

#include "sheaf/format/page_stream.hpp"
#include "sheaf/format/seals.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/read/digest.hpp"
#include "sheaf/read/fold.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/storage/input_file.hpp"
#include "support/support.hpp"

namespace reading_test {
namespace {

using namespace test;
using sheaf::Fold;
using Words = std::vector<std::uint64_t>;

/// As release 0.1.0 has defined it.
std::uint64_t HashOf(const Words& parts) {
  std::uint64_t hash = 0x736865616600ULL;
  for (const std::uint64_t part : parts) {
    hash = (std::rotl(hash, 23) ^ part) * 0x9e3779b97f4a7c15ULL;
    hash ^= hash >> 29U;
  }
  return hash;
}

std::uint64_t HashOfList(Words items) {
  items.insert(items.begin(), items.size());
  return HashOf(items);
}

std::uint64_t WordOf(double value) { return std::bit_cast<std::uint64_t>(value); }

TEST(Folding, IsTheSameOnEveryProcessor) {
  std::mt19937_64 random(1);
  for (const std::uint64_t longest : {0, 1, 7, 8, 9, 63, 64, 65, 200}) {
    Words sizes(29);
    for (std::uint64_t& size : sizes) size = random() % 3 == 0 ? longest : random() % (longest + 1);
    Words items(std::reduce(sizes.begin(), sizes.end()) + sheaf::kFoldSlack);
    std::ranges::generate(items, std::ref(random));
    Words expected;
    for (auto next = items.begin(); const std::uint64_t size : sizes) {
      expected.push_back(HashOfList({next, next + static_cast<std::ptrdiff_t>(size)}));
      next += static_cast<std::ptrdiff_t>(size);
    }
    for (const sheaf::Folding& folding : {sheaf::PortableFolding(), sheaf::FastestFolding()}) {
      Words hashes = sizes;
      folding.collections(hashes, items.data());
      EXPECT_EQ(hashes, expected) << longest;
      folding.each(hashes, items.data());
      for (std::size_t i = 0; i < hashes.size(); ++i) EXPECT_EQ(hashes[i], Fold(expected[i], items[i]));
    }
  }
}

constexpr std::uint64_t kEntries = 2400;

/// ROOT writes fields of every kind, in small pages, three clusters and two groups. Returns the digest of the values.
std::uint64_t WriteMixture(const std::string& path, std::uint32_t compression, bool hasChecksums) {
  auto model = ROOT::RNTupleModel::Create();
  const auto either = model->MakeField<std::variant<std::int32_t, double>>("either");
  const auto flag = model->MakeField<bool>("flag");
  const auto nested = model->MakeField<std::vector<std::vector<std::int16_t>>>("nested");
  const auto rare = model->MakeField<std::vector<float>>("rare");
  const auto same = model->MakeField<std::int64_t>("same");
  const auto text = model->MakeField<std::string>("text");
  using Count = ROOT::RField<ROOT::RNTupleCardinality<std::uint32_t>>;
  model->AddProjectedField(std::make_unique<Count>("count"), [](const std::string&) { return "nested"; });
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(compression);
  options.SetEnablePageChecksums(hasChecksums);
  options.SetInitialUnzippedPageSize(64);
  options.SetMaxUnzippedPageSize(1024);
  const auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
  const auto updater = writer->CreateModelUpdater();  // Before ROOT 6.40, filling fails after its end.
  auto late = std::make_shared<std::uint16_t>(0);

  std::mt19937 random(1);
  std::uint64_t digest = 0;
  for (std::uint64_t i = 0; i < kEntries; ++i) {
    const auto number = static_cast<std::int32_t>(random() % 200) - 100;
    *either = i % 3 == 0 ? std::variant<std::int32_t, double>(number) : number / 4.0;
    *flag = random() % 2 == 0;
    nested->assign(random() % 3, std::vector<std::int16_t>(random() % 5, static_cast<std::int16_t>(number)));
    rare->assign(i % 700 == 699 ? 3000 : 0, 0.5F);  // Far from where its pages are expected.
    *same = -7;
    text->assign(random() % 12, 'a');
    if (i == 1000) {
      updater->BeginUpdate();
      late = updater->MakeField<std::uint16_t>("late");
      updater->CommitUpdate();
    }
    if (i >= 1000) *late = i;
    writer->Fill();
    if (i % 800 == 799) writer->CommitCluster(i < 800);

    const auto word = static_cast<std::uint64_t>(number);
    const Words inner(nested->empty() ? 0 : nested->front().size(), word);
    const std::uint64_t entry = HashOf(
        {nested->size(), i % 3 == 0 ? HashOf({1, word}) : HashOf({2, WordOf(number / 4.0)}), *flag ? 1U : 0U, *late,
         HashOfList(Words(nested->size(), HashOfList(inner))), HashOfList(Words(rare->size(), WordOf(0.5))),
         static_cast<std::uint64_t>(*same), HashOfList(Words(text->size(), 'a'))});
    digest += Fold(entry, sheaf::kFoldSeed);
  }
  return digest;
}

/// A file that notes what is read of it, and can damage that.
class Watched final : public sheaf::ByteSource {
 public:
  explicit Watched(const std::string& path) : file_(sheaf::OpenInput(path)) {}

  const std::string& Name() const override { return file_->Name(); }
  std::uint64_t Size() const override { return file_->Size(); }
  void ReadAt(std::uint64_t offset, std::span<char> to) const override {
    file_->ReadAt(offset, to);
    const std::scoped_lock lock(mutex_);
    starts_.insert(offset);
    if (damage && *damage - offset < to.size()) to[*damage - offset] ^= 1;
    changed_.notify_all();
  }
  bool Distrust(sheaf::Span /*span*/) const override {
    const std::scoped_lock lock(mutex_);
    return std::exchange(damage, {}).has_value();
  }

  std::size_t CountReads(std::uint64_t offset) const {
    const std::scoped_lock lock(mutex_);
    return starts_.count(offset);
  }
  bool AwaitRead(std::uint64_t offset) const {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::minutes(1), [&] { return starts_.contains(offset); });
  }

  mutable std::optional<std::uint64_t> damage;  ///< This byte is wrong until it is distrusted.

 private:
  std::shared_ptr<const sheaf::ByteSource> file_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  mutable std::multiset<std::uint64_t> starts_;
};

class Reading : public InFolder {
 protected:
  const sheaf::StoredDataset& Open() {
    file = std::make_shared<Watched>(path);
    container.emplace(file);
    return dataset.emplace(*container, container->Keys().front().key);
  }

  void WriteEvents(std::uint64_t count, std::uint64_t clusterSize) {
    auto output = sheaf::File::Create(path, {.compression = 0, .clusterSize = clusterSize, .pageSize = 1024});
    auto writer = output.AddDataset("Events", EventModel()).CreateWriter();
    FillEvents(writer, 0, count);
    output.Commit();
  }

  std::shared_ptr<Watched> file;
  std::optional<sheaf::Container> container;
  std::optional<sheaf::StoredDataset> dataset;
};

TEST_F(Reading, GivesTheDigestOfTheValuesWhateverTheSizeOfRequests) {
  const std::string copy = folder / "copy.root";
  for (const auto& [compression, hasChecksums] : {std::pair{505, true}, {0, true}, {404, false}}) {
    const std::uint64_t digest = WriteMixture(path, compression, hasChecksums);
    std::set<std::uint64_t> fetched;
    for (const std::uint64_t ahead : {0, 1, 5000, 1 << 20}) {
      SCOPED_TRACE(std::to_string(compression) + " ahead " + std::to_string(ahead));
      sheaf::Source source = sheaf::Inputs({.readAhead = ahead}).Open(path, "Events");
      const sheaf::ReadResult rest = source.Read(1, kEntries);
      const sheaf::ReadResult first = source.Read(0, kEntries, [](std::uint64_t) { return false; });
      EXPECT_EQ(first.entries, kEntries / 3);
      EXPECT_EQ(first.digest + rest.digest, digest);
      fetched.insert(rest.sourceBytes);

      auto output = sheaf::File::Create(copy, {.compression = static_cast<std::uint32_t>(compression)});
      output.AddDataset("Events", source).CreateWriter().Copy(source, 0, kEntries);
      output.Commit();
      EXPECT_EQ(sheaf::Source::Open(copy, "Events").Read(0, kEntries).digest, digest);
    }
    EXPECT_EQ(fetched.size(), 1U) << "a page that is listed twice is fetched once";
  }
}

TEST_F(Reading, FetchesTheNextRequestWhileTheReaderWorks) {
  WriteEvents(2000, 4000);
  sheaf::PageStream stream(Open(), {0}, {.first = 1, .most = 1});
  const sheaf::StoredCluster second = stream.Walk().Locate(1);
  const std::uint64_t later = stream.Walk().Locate(2).columns[0].pages[0].span.offset;
  stream.Run(0, dataset->CountClusters(), [&](const sheaf::PageStream::Slice& slice) {
    if (slice.isLast) {
      EXPECT_TRUE(file->AwaitRead(second.columns[0].pages[0].span.offset));
    }
    return !slice.isLast;
  });
  EXPECT_EQ(file->CountReads(later), 0U);
}

TEST_F(Reading, HoldsAFewRequestsOfALargeCluster) {
  WriteEvents(20000, 1 << 20);
  sheaf::Digester digester(Open().Descriptor(), {"id", "values"});
  sheaf::PageStream stream(*dataset, digester.Columns(), {.first = 4096, .most = 4096},
                           std::bind_front(&sheaf::Digester::FindRuns, &digester));
  sheaf::PageStream::Reading reading(stream, 0, 1);
  std::vector<const void*> buffers;
  const sheaf::StoredCluster* cluster = nullptr;
  const auto fetch = [&] {
    const sheaf::PageStream::Slice& slice = *reading.Next();
    for (const auto& [slot, page] : slice.pages) page->memory = slice.memory;
    buffers.push_back(slice.memory.get());
    cluster = slice.cluster;
  };
  fetch();
  ASSERT_EQ(cluster->entries, 20000U);
  const std::uint64_t digest = digester.Digest(cluster->columns, cluster->entries, fetch);
  EXPECT_EQ(digest, sheaf::Source::Open(path, "Events").Read(0, 20000).digest);
  EXPECT_GT(buffers.size(), 150U);
  EXPECT_LT(std::set(buffers.begin(), buffers.end()).size(), buffers.size() / 3);
}

TEST_F(Reading, ThreadsShareOneColumnOfAPageList) {
  WriteMixture(path, 505, true);
  const auto& groups = Open().Groups();
  std::vector<std::shared_ptr<const sheaf::rootio::DecodedPageList>> lists(4);
  {
    std::vector<std::jthread> threads;
    for (auto& list : lists) threads.emplace_back([&] { list = dataset->LoadPageList(1, {3}); });
  }
  EXPECT_EQ(std::set(lists.begin(), lists.end()).size(), 1U);
  EXPECT_EQ(file->CountReads(groups[0].pageList.stored.offset), 0U);
  EXPECT_EQ(file->CountReads(groups[1].pageList.stored.offset), 1U);
  EXPECT_EQ(lists[0]->ranges.size(), groups[1].clusters);
  const std::weak_ptr<const sheaf::rootio::DecodedPageList> last = lists[0];
  lists.clear();
  EXPECT_TRUE(last.expired());
}

TEST_F(Reading, DecodesAPageListOfManyBlocksAndFindsAnyDamage) {
  WriteMixture(path, 505, true);
  sheaf::rootio::EnvelopeLink link = Open().Groups()[1].pageList;
  const sheaf::Bytes whole = sheaf::ReadEnvelope(*file, link, 0);
  const auto decode = [&](sheaf::ByteView envelope, std::size_t blocks) {
    sheaf::Bytes stored(blocks == 0 ? envelope : "");
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::size_t first = i * envelope.size() / blocks;
      stored += sheaf::rootio::Zip(envelope.substr(first, ((i + 1) * envelope.size() / blocks) - first), 501);
    }
    Words places;
    for (const auto& page :
         sheaf::rootio::DecodePageList(stored, link, dataset->Descriptor(), dataset->AllColumns()).pages) {
      places.insert(places.end(), {page.offset, page.size, static_cast<std::uint64_t>(page.elements)});
    }
    return places;
  };
  const Words expected = decode(whole, 0);
  EXPECT_GT(expected.size(), 300U);
  for (std::size_t blocks = 1; blocks < 8; ++blocks) EXPECT_EQ(decode(whole, blocks), expected);
  for (std::size_t at = 0; at < whole.size(); at += at < 200 ? 1 : 7) {
    sheaf::Bytes damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    EXPECT_THAT(ErrorOf([&] { decode(damaged, at % 2 * 3); }), HasSubstr("the checksum of the envelope")) << at;
  }
}

TEST_F(Reading, FetchesAgainWhatWasDamagedOnItsWay) {
  for (const bool hasChecksums : {true, false}) {
    WriteMixture(path, 101, hasChecksums);
    const auto readAll = [&] {
      sheaf::Bytes all;
      sheaf::Buffer scratch;
      sheaf::PageStream(*dataset, dataset->AllColumns(), {.first = 3000, .most = 3000})
          .Run(0, 3, [&](const auto& slice) {
            for (const auto& [slot, page] : slice.pages) all += page->Unzip(scratch);
            return true;
          });
      return all;
    };
    const sheaf::Span list = Open().Groups()[1].pageList.stored;
    const sheaf::Span page = sheaf::ClusterWalk(*dataset, {0}).Locate(2).columns[0].pages.at(1).span;
    const sheaf::Bytes sound = readAll();
    for (const sheaf::Span span : {list, page}) {
      file->damage = span.offset + (span.length / 2);
      EXPECT_TRUE(readAll() == sound);
      EXPECT_FALSE(file->damage);
    }
  }
}

}  // namespace
}  // namespace reading_test

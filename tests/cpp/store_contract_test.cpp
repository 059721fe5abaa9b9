// What sheaf/objstore/store.hpp promises, on the store that SHEAF_TEST_STORE names. Each test works in a folder of its
// own below that URL, and empties it.
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>
#include <random>
#include <set>

#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/request_limit.hpp"

namespace sheaf {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using Names = std::vector<std::string>;
using Sizes = std::vector<std::uint32_t>;

constexpr const char* kMissing = "(missing)";

/// Bytes of all values, with a period that is no power of two.
Bytes Pattern(std::size_t size, unsigned seed = 1) {
  std::minstd_rand random(seed);
  Bytes bytes(std::min<std::size_t>(size, 4099), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  while (bytes.size() < size) bytes.append(bytes, 0, size - bytes.size());
  return bytes;
}

Put Named(const std::string& name, ByteView bytes, bool isCached = false) {
  return {.id = {name}, .values = {{bytes}}, .isCached = isCached};
}

/// With a name that follows from the coordinates, for the flat stores.
BlobId Keyed(const Coordinates& at) {
  std::string name = "g" + std::to_string(at.generation) + "/" + std::to_string(at.writer) + "/page";
  for (const std::uint64_t number : {at.object, at.dkey, at.akey}) name += "-" + std::to_string(number);
  return {name, at};
}

/// The ranges joined, or kMissing. Around each range lies memory that must stay as it was.
Bytes Fetch(Queue& queue, const BlobId& id, const std::vector<Span>& ranges, const Sizes& valueSizes = {}) {
  std::vector<Bytes> buffers(ranges.size());
  Get get{.id = id, .valueSizes = valueSizes};
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    buffers[i].assign(ranges[i].length + 2, '#');
    get.parts.push_back({ranges[i].offset, std::span(buffers[i]).subspan(1, ranges[i].length)});
  }
  queue.Read({&get, 1});
  Bytes joined;
  for (const Bytes& buffer : buffers) {
    EXPECT_TRUE(buffer.front() == '#' && buffer.back() == '#');
    joined.append(buffer, 1, buffer.size() - 2);
  }
  return get.isMissing ? kMissing : joined;
}

class Contract : public testing::Test {
 protected:
  void SetUp() override {
    const char* base = std::getenv("SHEAF_TEST_STORE");
    ASSERT_NE(base, nullptr) << "set SHEAF_TEST_STORE to a store's URL";
    url = std::string(base) + "/contract-" + std::to_string(std::random_device()());
    store = OpenStore(url);
    queue = store->OpenQueue();
  }

  void TearDown() override {
    if (!queue) return;
    for (const std::uint64_t generation : generations) store->RemoveKeyed(generation);
    const Names names = Listed("");
    std::set<std::string, std::greater<>> folders;  // The deepest first.
    for (const std::string& name : names) {
      for (auto end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
        folders.insert(name.substr(0, end + 1));
      }
    }
    store->Remove(names);
    store->Remove(Names(folders.begin(), folders.end()));
    EXPECT_THAT(Listed(""), IsEmpty());
  }

  std::uint64_t NewGeneration() { return generations.emplace_back(store->NewGeneration()); }
  void Write(const std::vector<Put>& puts) const { queue->Write(puts); }
  Bytes Read(const std::string& name, const std::vector<Span>& ranges) const { return Fetch(*queue, {name}, ranges); }

  static Names Listed(Store& where, const std::string& folder, const Store::Filter& keep) {
    Names names;
    for (const ListedBlob& blob : where.List(folder, keep)) names.push_back(blob.name);
    std::ranges::sort(names);
    return names;
  }
  static bool Any(const std::string& /*name*/) { return true; }
  Names Listed(const std::string& folder) const { return Listed(*store, folder, Any); }

  std::string url;
  std::unique_ptr<Store> store;
  std::unique_ptr<Queue> queue;
  std::vector<std::uint64_t> generations;
};

TEST_F(Contract, ANewStoreIsEmptyAndTakesEmptyCalls) {
  EXPECT_TRUE(store->Kind().starts_with(url.substr(0, url.find(':'))));
  queue->Write({});
  queue->Read({});
  store->Remove({});
  store->Remove(Names{"nothing", "no/such/blob", "no/folder/"});
  EXPECT_EQ(Read("anchor", {{0, 1}}), kMissing);
  EXPECT_THAT(Listed(""), IsEmpty());
  EXPECT_THAT(Listed("no/folder/"), IsEmpty());
  EXPECT_THAT(store->Names("no/folder/"), IsEmpty());
}

TEST_F(Contract, ABlobIsItsPiecesJoinedAndIsReadInRanges) {
  Write({{.id = {"a.1/B-2/blob"}, .values = {{"0123", "4", "56789"}}}});
  EXPECT_EQ(Read("a.1/B-2/blob", {{0, 10}}), "0123456789");
  EXPECT_EQ(Read("a.1/B-2/blob", {{1, 1}, {3, 3}, {9, 1}}), "13459");
  EXPECT_EQ(Read("a.1/B-2/blo", {{0, 1}}), kMissing);
  EXPECT_EQ(Read("a.1/b-2/blob", {{0, 1}}), kMissing);
}

TEST_F(Contract, ABlobThatEndsBeforeAPartIsMissing) {
  Write({Named("blob", "0123456789")});
  EXPECT_EQ(Read("blob", {{0, 11}}), kMissing);
  EXPECT_EQ(Read("blob", {{10, 1}}), kMissing);
  EXPECT_EQ(Read("blob", {{0, 2}, {5000, 2}}), kMissing);
  EXPECT_EQ(Read("blob", {{9, 1}}), "9");
}

TEST_F(Contract, AShorterBlobLeavesNothingOfTheOneItReplaces) {
  Write({Named("blob", "0123456789")});
  Write({Named("blob", "abc")});
  EXPECT_EQ(Read("blob", {{0, 3}}), "abc");
  EXPECT_EQ(Read("blob", {{0, 4}}), kMissing);
  EXPECT_EQ(Read("blob", {{5, 1}}), kMissing);
  EXPECT_EQ(store->List("", Any).at(0).size, 3U);
}

TEST_F(Contract, AReaderSeesAllOfTheOldBlobOrAllOfTheNew) {
  const Bytes first(50'000, 'a');
  const Bytes second(50'000, 'b');
  Write({Named("anchor", first)});
  auto writer = std::async(std::launch::async, [&] {
    const auto other = OpenStore(url);
    const auto own = other->OpenQueue();
    for (int i = 0; i < 10; ++i) own->Write(std::vector{Named("anchor", i % 2 == 0 ? second : first)});
  });
  do {
    const Bytes seen = Read("anchor", {{0, first.size()}});
    EXPECT_TRUE(seen == first || seen == second);
  } while (writer.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready);
  writer.get();
}

TEST_F(Contract, EveryRangeOfAKeyedBlobIsReadAcrossItsValues) {
  const BlobId id = Keyed({.generation = NewGeneration(), .writer = 1, .object = 2, .dkey = 3, .akey = 4});
  const Sizes sizes{3, 1, 2, 2};
  const Bytes all = "abcdefgh";
  Write({{.id = id, .values = {{"a", "bc"}, {"d"}, {"ef"}, {"g", "h"}}}});
  for (std::uint64_t offset = 0; offset < all.size(); ++offset) {
    for (std::uint64_t length = 1; offset + length <= all.size(); ++length) {
      EXPECT_EQ(Fetch(*queue, id, {{offset, length}}, sizes), all.substr(offset, length));
    }
  }
  EXPECT_EQ(Fetch(*queue, id, {{0, 1}, {2, 3}, {7, 1}}, sizes), "acdeh");
  EXPECT_EQ(Fetch(*queue, id, {{7, 2}}, sizes), kMissing);

  Write({{.id = id, .values = {{"x"}, {"yz"}}}});
  EXPECT_EQ(Fetch(*queue, id, {{0, 3}}, {1, 2}), "xyz");
  EXPECT_EQ(Fetch(*queue, id, {{0, 4}}, {1, 2}), kMissing);
}

TEST_F(Contract, EachCoordinateTellsBlobsApart) {
  const std::uint64_t generation = NewGeneration();
  const std::uint64_t most = ~std::uint64_t{0};
  const std::vector<Coordinates> places{{generation},
                                        {NewGeneration()},
                                        {generation, 1},
                                        {generation, 0, 1},
                                        {generation, 0, 0, 1},
                                        {generation, 0, 0, 0, 1},
                                        {generation, 0, std::uint64_t{1} << 32U},
                                        {generation, (1U << 24U) - 1, most >> 24U, most, most}};
  const ByteView letters = "abcdefgh";
  for (std::size_t i = 0; i < places.size(); ++i) {
    EXPECT_EQ(Fetch(*queue, Keyed(places[i]), {{0, 1}}, {1}), kMissing) << i;
    Write({{.id = Keyed(places[i]), .values = {{letters.substr(i, 1)}}}});
  }
  Bytes seen;
  for (const Coordinates& at : places) seen += Fetch(*queue, Keyed(at), {{0, 1}}, {1});
  EXPECT_EQ(seen, letters);
}

TEST_F(Contract, OneCallTakesManyRequestsAndTellsWhichAreMissing) {
  constexpr std::size_t kCount = 300;
  const std::uint64_t generation = NewGeneration();
  const Bytes bytes = Pattern(kCount + 8);
  const Sizes sizes{8};
  std::vector<Put> puts;
  std::vector<Bytes> buffers(kCount, Bytes(8, '\0'));
  std::vector<Get> gets;
  for (std::size_t i = 0; i < kCount; ++i) {
    const BlobId id = i % 2 == 0 ? Keyed({generation, 0, i / 10, i % 10}) : BlobId{"n/" + std::to_string(i)};
    if (i % 7 != 0) puts.push_back({.id = id, .values = {{ByteView(bytes).substr(i, 8)}}});
    gets.push_back({.id = id, .valueSizes = std::span(sizes).first(id.at ? 1 : 0), .parts = {{0, buffers[i]}}});
  }
  Write(puts);
  queue->Read(gets);
  for (std::size_t i = 0; i < kCount; ++i) {
    EXPECT_EQ(gets[i].isMissing ? kMissing : buffers[i], i % 7 == 0 ? kMissing : bytes.substr(i, 8)) << i;
  }
  EXPECT_EQ(Listed("n/").size(), 129U);
}

TEST_F(Contract, ABlobHasThousandsOfPiecesAndParts) {
  const Bytes bytes = Pattern(6000);
  Put put{.id = Keyed({NewGeneration()}), .values = {{}, {}}};
  std::vector<Span> ranges;
  Bytes expected;
  for (std::size_t offset = 0; offset < bytes.size(); offset += 3) {
    put.values[offset / 3000].push_back(ByteView(bytes).substr(offset, 3));
    ranges.push_back({offset, 2});
    expected += bytes.substr(offset, 2);
  }
  Write({put});
  EXPECT_TRUE(Fetch(*queue, put.id, ranges, {3000, 3000}) == expected);
}

TEST_F(Contract, ABlobHasTheMostValues) {
  constexpr std::uint32_t kValueSize = 140;
  const Bytes bytes = Pattern(kMostValues * kValueSize);
  const Sizes sizes(kMostValues, kValueSize);
  Put put{.id = Keyed({NewGeneration()})};
  for (std::size_t i = 0; i < kMostValues; ++i)
    put.values.push_back({ByteView(bytes).substr(i * kValueSize, kValueSize)});
  Write({put});
  EXPECT_TRUE(Fetch(*queue, put.id, {{0, 1}, {2, bytes.size() - 2}}, sizes) == bytes[0] + bytes.substr(2));
  EXPECT_EQ(Fetch(*queue, put.id, {{0, 1}, {2, bytes.size() - 1}}, sizes), kMissing);
}

TEST_F(Contract, TheLargestBlobFits) {
  const Bytes bytes = Pattern(kLargestBlob);
  Write({Named("large", bytes)});
  EXPECT_TRUE(Read("large", {{0, 9}, {kLargestBlob - 5'000'000, 5'000'000}}) ==
              bytes.substr(0, 9) + bytes.substr(kLargestBlob - 5'000'000));
  store->Remove(Names{"large"});
}

TEST_F(Contract, ListGivesWhatIsBelowAFolderWithSizeAndTime) {
  Write({Named("top", "1"), Named("a/one", "22"), Named("a/b/c/two", "333", true), Named("ab/three", "4444")});
  EXPECT_EQ(Listed(""), (Names{"a/b/c/two", "a/one", "ab/three", "top"}));
  EXPECT_EQ(Listed("a/"), (Names{"a/b/c/two", "a/one"}));
  EXPECT_EQ(Listed(*store, "a/", [](const std::string& name) { return name == "a/one"; }), Names{"a/one"});

  const ListedBlob blob = store->List("a/b/", Any).at(0);
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  EXPECT_EQ(blob.size, 3U);
  EXPECT_NEAR(blob.modified, now.count(), 3600);
}

TEST_F(Contract, ALongerUrlIsAFolderOfAShorterOne) {
  const auto inner = OpenStore(url + "/in");
  inner->OpenQueue()->Write(std::vector{Named("c/blob", "inner", true)});
  Write({Named("inside", "outer")});
  EXPECT_EQ(Read("in/c/blob", {{0, 5}}), "inner");
  EXPECT_THAT(store->Names("in/c/"), Contains("in/c/blob"));
  EXPECT_EQ(Listed(*inner, "", Any), Names{"c/blob"});
}

TEST_F(Contract, NamesFindsTheCachedBlobsOfOneFolder) {
  Names cached;
  std::vector<Put> puts{Named("c/deeper/blob", "x", true), Named("cc/blob", "x", true), Named("top", "x", true)};
  for (int i = 0; i < 50; ++i) puts.push_back(Named(cached.emplace_back("c/" + std::to_string(i)), "x", true));
  Write(puts);
  Write({puts.back()});
  const Names found = OpenStore(url)->Names("c/");
  EXPECT_THAT(found, IsSupersetOf(cached));
  EXPECT_EQ(std::ranges::count(found, cached.back()), 1);
  for (const char* other : {"c/deeper/blob", "cc/blob", "top"}) EXPECT_THAT(found, Not(Contains(other)));
  EXPECT_THAT(store->Names(""), Contains("top"));
}

TEST_F(Contract, RemoveTakesOnlyWhatItIsGiven) {
  Write({Named("c/one", "1", true), Named("c/one.1", "2", true), Named("d/one", "3")});
  store->Remove(Names{"c/one", "c/never", "d/one"});
  EXPECT_EQ(Read("c/one", {{0, 1}}), kMissing);
  EXPECT_EQ(Listed(""), Names{"c/one.1"});
  EXPECT_THAT(store->Names("c/"), Contains("c/one.1"));

  store->Remove(Names{"c/one.1"});
  store->Remove(Names{"c/", "d/"});
  EXPECT_THAT(store->Names("c/"), IsEmpty());
  Write({Named("c/one", "4", true)});
  EXPECT_EQ(Read("c/one", {{0, 1}}), "4");
  EXPECT_EQ(store->Names("c/"), Names{"c/one"});
}

TEST_F(Contract, AnotherStoreObjectRemovesOneGenerationWhole) {
  const std::uint64_t doomed = NewGeneration();
  const BlobId kept = Keyed({NewGeneration()});
  std::vector<Put> puts{{.id = kept, .values = {{"x"}}}};
  for (const std::uint32_t writer : {0, 5}) {
    for (const std::uint64_t object : {0, 1, 9, 1000, 1023, 1024}) {
      puts.push_back({.id = Keyed({doomed, writer, object}), .values = {{"x"}}});
    }
  }
  Write(puts);
  const auto other = OpenStore(url);
  other->RemoveKeyed(doomed);
  other->Remove(Listed(*other, "g" + std::to_string(doomed) + "/", Any));
  for (const Put& put : puts) {
    EXPECT_EQ(Fetch(*queue, put.id, {{0, 1}}, {1}), put.id.name == kept.name ? "x" : kMissing) << put.id.name;
  }
}

TEST_F(Contract, ThreadsShareAStore) {
  const auto work = [&](std::uint32_t writer) {
    const auto own = store->OpenQueue();
    const std::uint64_t generation = store->NewGeneration();
    const Bytes bytes = Pattern(100, writer + 1);
    for (std::uint64_t object = 0; object < 5; ++object) {
      const BlobId id = Keyed({generation, writer, object});
      const std::string name = "shared/" + std::to_string(writer) + "-" + std::to_string(object);
      own->Write(std::vector<Put>{{.id = id, .values = {{bytes}}}, Named(name, bytes, true)});
      EXPECT_EQ(Fetch(*own, id, {{0, 100}}, {100}), bytes);
      EXPECT_THAT(store->Names("shared/"), Contains(name));
      EXPECT_THAT(Listed("shared/"), Contains(name));
    }
    return generation;
  };
  std::vector<std::future<std::uint64_t>> threads;
  for (std::uint32_t writer = 0; writer < 4; ++writer) threads.push_back(std::async(std::launch::async, work, writer));
  for (auto& thread : threads) generations.push_back(thread.get());
  generations.push_back(OpenStore(url)->NewGeneration());
  EXPECT_EQ(std::set(generations.begin(), generations.end()).size(), 5U);
}

}  // namespace
}  // namespace sheaf

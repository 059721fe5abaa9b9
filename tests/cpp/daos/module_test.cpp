// What the DAOS store does beyond the contract of all stores, on the stand-in.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "sheaf/objstore/store.hpp"
#include "stand_in_folder.hpp"

extern "C" const sheaf::StoreOpener sheaf_daos_opener;

namespace sheaf {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

template <typename Thrown = Error>
std::string MessageOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "nothing was thrown";
}

class Daos : public StandInFolder {
 protected:
  void TearDown() override {
    EXPECT_EQ(Logged("broke"), 0);
    EXPECT_EQ(Logged("daos_fini"), Logged(R"("daos_init"})"));
  }

  static std::unique_ptr<Store> Open(const std::string& objectClass = "") {
    return sheaf_daos_opener("pool/box/data", {.objectClass = objectClass});
  }

  static Put Page(std::uint64_t generation, std::uint64_t object, std::uint32_t writer = 0) {
    return {.id = {"page", Coordinates{generation, writer, object}}, .values = {{"pa", "ge"}}};
  }

  static std::vector<Put> Pages(std::uint64_t generation, std::uint64_t count) {
    std::vector<Put> puts;
    for (std::uint64_t object = 0; object < count; ++object) puts.push_back(Page(generation, object));
    return puts;
  }

  static Put Named(const std::string& name) { return {.id = {name}, .values = {{"page"}}}; }
  static void Write(Store& store, const std::vector<Put>& puts) { store.OpenQueue()->Write(puts); }

  static bool Has(Store& store, const Put& put) {
    const std::array<std::uint32_t, 1> sizes{4};
    Bytes bytes(4, '?');
    std::array gets{Get{.id = put.id, .valueSizes = std::span(sizes).first(put.id.at ? 1 : 0), .parts = {{0, bytes}}}};
    store.OpenQueue()->Read(gets);
    return !gets[0].isMissing && bytes == "page";
  }

  int ObjectsOf(std::uint64_t generation) const {
    int count = 0;
    for (const fs::path& object : fs::directory_iterator(folder / "pool/box/objects")) {
      count += object.stem() == std::to_string(generation) ? 1 : 0;
    }
    return count;
  }
};

TEST_F(Daos, SaysThatItIsTheStandIn) { EXPECT_EQ(Open()->Kind(), "daos stand-in"); }

TEST_F(Daos, ExplainsWhatCannotBeOpened) {
  for (const char* address : {"", "pool", "pool/", "/box", "pool//data"}) {
    EXPECT_THAT(MessageOf<UsageError>([&] { sheaf_daos_opener(address, {}); }), HasSubstr("daos://POOL/CONTAINER"));
  }
  EXPECT_THAT(MessageOf([] { sheaf_daos_opener("lake/box", {}); }),
              HasSubstr("DAOS pool 'lake', container 'box': daos_pool_connect failed"));
  EXPECT_THAT(MessageOf([] { sheaf_daos_opener("pool/bag", {}); }), HasSubstr("daos container create pool bag"));
  Inject("call=daos_init do=DER_UNREACH");
  EXPECT_THAT(MessageOf([] { Open(); }), HasSubstr("(DER_UNREACH); check that daos_agent runs"));
}

TEST_F(Daos, RefusesClassesThatDoNotFit) {
  EXPECT_THAT(MessageOf<UsageError>([] { Open("fast"); }), HasSubstr("'fast' is not an object class"));
  EXPECT_THAT(MessageOf<UsageError>([] { Open("EC_8P2GX"); }), HasSubstr("needs more servers"));
  Set("pool/box/rd_fac", 1);
  EXPECT_THAT(MessageOf<UsageError>([] { Open("SX"); }), HasSubstr("less redundancy"));
  const auto store = Open();
  Write(*store, {Page(store->NewGeneration(), 0)});
  EXPECT_EQ(Logged(R"("type": 4, "copies": 2, "groups": 4)"), 1);
}

TEST_F(Daos, ReadsWithoutKnowingTheClassAndAfterThePoolHasGrown) {
  const std::vector puts{Page(Open("RP_2GX")->NewGeneration(), 0), Named("anchor")};
  Write(*Open("RP_2GX"), puts);
  Set("pool/targets", 32);
  const auto store = Open();
  EXPECT_TRUE(Has(*store, puts[0]));
  EXPECT_TRUE(Has(*store, puts[1]));
  EXPECT_EQ(Logged(R"("type": 4, "copies": 2, "groups": 4)"), 2);
}

TEST_F(Daos, StoresShareAConnectionAndSeeEachOthersFirstWrite) {
  const auto outer = sheaf_daos_opener("pool/box", {});
  EXPECT_FALSE(Has(*outer, Named("data/anchor")));
  EXPECT_EQ(Logged("daos_obj_update"), 0);
  Set("pool/targets", 16);
  Write(*sheaf_daos_opener("pool/box/data/", {}), {Named("anchor")});
  EXPECT_TRUE(Has(*outer, Named("data/anchor")));
  EXPECT_EQ(Logged("daos_pool_connect"), 1);
}

TEST_F(Daos, ReadsAContainerThatItMayNotWrite) {
  Write(*Open(), {Named("anchor")});
  Set("pool/box/read-only", 1);
  const auto store = Open();
  EXPECT_TRUE(Has(*store, Named("anchor")));
  EXPECT_THAT(MessageOf([&] { Write(*store, {Named("other")}); }), HasSubstr("may read it but not write"));
  EXPECT_THAT(MessageOf([&] { store->NewGeneration(); }), HasSubstr("may read it but not write"));
}

TEST_F(Daos, RefusesALaterLayout) {
  Open()->NewGeneration();
  const fs::path record = *fs::directory_iterator(*fs::directory_iterator(folder / "pool/box/objects"));
  std::fstream(record).seekp(-9, std::ios::end).put(2);
  EXPECT_THAT(MessageOf([] { Has(*Open(), Named("anchor")); }), HasSubstr("its layout has version 2"));
}

TEST_F(Daos, RefusesIdsThatWouldCollide) {
  const auto store = Open();
  const std::uint64_t generation = store->NewGeneration();
  for (const Put& put : {Page(1, 0), Page(generation, std::uint64_t{1} << 40U), Page(generation, 0, 1U << 24U)}) {
    EXPECT_THAT(MessageOf([&] { Write(*store, {put}); }), HasSubstr("no DAOS object has"));
  }
  Set("pool/box/allocated", std::uint64_t{1} << 32U);
  EXPECT_THAT(MessageOf([&] { store->NewGeneration(); }), HasSubstr("use a new container"));
}

TEST_F(Daos, BoundsTheRequestsInFlightAndMarksFewTimes) {
  const auto store = Open();
  const std::vector<Put> puts = Pages(store->NewGeneration(), 200);
  Write(*store, puts);
  Write(*store, {puts.back()});
  EXPECT_GT(Logged(R"("in_flight": 128)"), 0);
  EXPECT_EQ(Logged(R"("in_flight": 129)"), 0);
  // The layout, the marks and the pages.
  EXPECT_EQ(Logged("daos_obj_update"), 1 + 1 + 201);
}

TEST_F(Daos, FailsOnlyOnceNothingIsInFlightAndWorksAgain) {
  const auto store = Open();
  const auto queue = store->OpenQueue();
  const std::vector<Put> puts = Pages(store->NewGeneration(), 20);
  for (const std::string call :
       {"daos_obj_update", "daos_obj_update launch=1", "daos_obj_open", "daos_event_init", "daos_eq_poll"}) {
    Inject("do=DER_IO after=3 times=1 call=" + call);
    EXPECT_EQ(MessageOf([&] { queue->Write(puts); }),
              "DAOS pool 'pool', container 'box': " + call.substr(0, call.find(' ')) +
                  " failed: the storage failed (DER_IO)");
    EXPECT_EQ(Logged(R"("daos_event_init"})"), Logged("daos_event_fini")) << call;
  }
  queue->Write(puts);
  EXPECT_TRUE(std::ranges::all_of(puts, [&](const Put& put) { return Has(*store, put); }));
  Inject("call=daos_obj_fetch do=DER_UNREACH");
  EXPECT_THAT(MessageOf([&] { Has(*store, puts[0]); }), HasSubstr("daos_obj_fetch failed"));
}

TEST_F(Daos, WarnsOnceAndWaitsWhenNothingAnswers) {
  const auto store = Open();
  Inject("call=daos_eq_poll do=DER_TIMEDOUT times=3");
  testing::internal::CaptureStderr();
  Write(*store, {Named("anchor")});
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, HasSubstr("still waiting"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
  EXPECT_TRUE(Has(*store, Named("anchor")));
}

TEST_F(Daos, WritesNoObjectThatItCouldNotMark) {
  const auto store = Open();
  const std::uint64_t generation = store->NewGeneration();
  Inject("call=daos_obj_update do=DER_NOSPACE times=1");
  EXPECT_THAT(MessageOf([&] { Write(*store, Pages(generation, 3)); }), HasSubstr("DER_NOSPACE"));
  EXPECT_EQ(ObjectsOf(generation), 0);
  Write(*store, Pages(generation, 3));
  Open()->RemoveKeyed(generation);
  EXPECT_EQ(ObjectsOf(generation), 0);
}

TEST_F(Daos, FinishesARemovalThatFailed) {
  const auto store = Open();
  const std::uint64_t generation = store->NewGeneration();
  std::vector<Put> puts = Pages(generation, 50);
  puts.push_back(Page(generation, (std::uint64_t{1} << 40U) - 1, (1U << 24U) - 1));
  Write(*store, puts);
  EXPECT_EQ(ObjectsOf(generation), 51);
  Inject("call=daos_obj_punch do=DER_UNREACH after=10");
  EXPECT_THAT(MessageOf([&] { store->RemoveKeyed(generation); }), HasSubstr("daos_obj_punch failed"));
  Inject("");
  Open()->RemoveKeyed(generation);
  // Only the record of the layout stays.
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "pool/box/objects"), {}), 1);
}

TEST_F(Daos, ListsANameThatIsLongerThanTheBuffer) {
  const auto store = Open();
  const std::string name(100'000, 'n');
  Write(*store, {Named(name)});
  EXPECT_TRUE(store->List("", [](const std::string&) { return true; }).at(0).name == name);
}

}  // namespace
}  // namespace sheaf

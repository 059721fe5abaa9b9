// What the DAOS store does beyond the contract of all stores, on the stand-in.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <future>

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

  static std::unique_ptr<Store> OpenImpatient(double timeout = 0.02) {
    return sheaf_daos_opener("pool/box/data", {.patience = {.timeout = timeout, .retryTime = 4 * timeout}});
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
              HasSubstr("DAOS pool 'lake', container 'box': there is no such pool"));
  EXPECT_THAT(MessageOf<UsageError>([] { sheaf_daos_opener("po ol/box", {}); }),
              HasSubstr("'po ol' is not a pool's label"));
  EXPECT_THAT(MessageOf([] { sheaf_daos_opener("pool/bag", {}); }), HasSubstr("daos container create pool bag"));
  Inject("call=daos_init do=DER_UNREACH");
  EXPECT_THAT(MessageOf([] { Open(); }), HasSubstr("(DER_UNREACH); check that daos_agent runs"));
}

TEST_F(Daos, RefusesClassesThatDoNotFit) {
  EXPECT_THAT(MessageOf<UsageError>([] { Open("fast"); }), HasSubstr("'fast' is not an object class"));
  EXPECT_THAT(MessageOf<UsageError>([] { Open("EC_8P2GX"); }), HasSubstr("needs more targets"));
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

TEST_F(Daos, NamesTheAccessListWhenItsOwnerMayNotWrite) {
  Set("pool/box/read-only-for-owner", 1);
  EXPECT_THAT(MessageOf([] { Write(*Open(), {Named("anchor")}); }), HasSubstr("daos container get-acl pool box"));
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

TEST_F(Daos, WarnsOnceAndWaitsForALateAnswer) {
  const auto patient = Open();
  const auto store = OpenImpatient(0.6);
  store->NewGeneration();
  Inject("call=daos_eq_poll do=DER_TIMEDOUT times=4");
  testing::internal::CaptureStderr();
  Write(*store, {Named("anchor")});
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, HasSubstr("still waiting"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
  EXPECT_TRUE(Has(*store, Named("anchor")));
}

// Each runs in a process of its own, which takes along the threads that still wait.
using DaosDeathTest = Daos;

TEST_F(DaosDeathTest, OpeningFailsAndClosingIsGivenUpWhenNothingAnswers) {
  for (const std::string call :
       {"daos_init", "daos_pool_connect", "daos_cont_open", "daos_cont_close", "daos_pool_disconnect"}) {
    const auto openAndClose = [&] {
      setenv("SHEAF_DAOS_STAND_IN_LOG", "", 1);
      Inject("do=silence call=" + call);
      std::cerr << MessageOf([] { OpenImpatient(); });
      std::_Exit(0);
    };
    EXPECT_EXIT(openAndClose(), testing::ExitedWithCode(0), "container 'box': no answer for") << call;
  }
}

TEST_F(DaosDeathTest, NoOtherCallWaitsForEver) {
  for (const std::string call : {"daos_obj_fetch", "daos_obj_update", "daos_cont_alloc_oids", "daos_obj_update after=1",
                                 "daos_obj_list_dkey", "daos_obj_list_akey", "daos_obj_punch"}) {
    fs::remove_all(folder / "pool/box/objects");
    const auto work = [&] {
      setenv("SHEAF_DAOS_STAND_IN_LOG", "", 1);
      const auto connected = Open();
      const auto store = OpenImpatient();
      Inject("do=silence call=" + call);
      const std::uint64_t generation = store->NewGeneration();
      Write(*store, Pages(generation, 2));
      store->List("", {});
      store->RemoveKeyed(generation);
    };
    EXPECT_EXIT(work(), testing::ExitedWithCode(1), "still waiting.*ending the process") << call;
  }
}

TEST_F(Daos, ManyThreadsShareFewEventQueues) {
  const auto store = Open();
  const std::uint64_t generation = store->NewGeneration();
  std::vector<std::unique_ptr<Queue>> queues(24);
  std::ranges::generate(queues, [&] { return store->OpenQueue(); });
  std::vector<std::future<void>> threads;
  for (std::uint32_t writer = 0; writer < queues.size(); ++writer) {
    threads.push_back(std::async(std::launch::async, [&, writer] {
      queues[writer]->Write(std::vector{Page(generation, 0, writer), Page(generation, 1, writer)});
      EXPECT_TRUE(Has(*store, Page(generation, 1, writer)));
    }));
  }
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(ObjectsOf(generation), 48);
  EXPECT_EQ(Logged("daos_eq_create"), 4);
}

TEST_F(Daos, FindsTheLayoutWhereDaos22PutIt) {
  for (const std::uint64_t groups : {2, 3, 4}) {
    const fs::path objects = folder / "pool/box/objects";
    fs::remove_all(objects);
    Set("pool/targets", groups);
    Write(*Open(), {Named("anchor")});
    const auto record = [&](std::uint64_t count) {
      return objects / (std::to_string((std::uint64_t{1} << 48U) | (count << 32U)) + ".8316008180937129984");
    };
    fs::rename(record(1), record(groups));
    Set("pool/targets", 16);
    Write(*Open(), {Named("later")});
    EXPECT_TRUE(Has(*Open(), Named("anchor"))) << groups;
    EXPECT_FALSE(fs::exists(record(1))) << groups;
  }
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

TEST_F(Daos, ReadsMorePartsThanOneRequestHolds) {
  const auto store = Open();
  const Bytes bytes(5000, 'x');
  Write(*store, {{.id = {"blob"}, .values = {{bytes}}}});
  Bytes fetched(bytes.size(), '?');
  Get get{.id = {"blob"}};
  for (std::size_t i = 0; i < bytes.size(); i += 2) get.parts.push_back({i, std::span(fetched).subspan(i, 1)});
  store->OpenQueue()->Read({&get, 1});
  EXPECT_FALSE(get.isMissing);
  EXPECT_EQ(std::ranges::count(fetched, 'x'), 2500);
  EXPECT_EQ(Logged(R"("iovs": 257)"), 9);  // With the status.
}

TEST_F(Daos, ListsANameThatIsLongerThanTheBuffer) {
  const auto store = Open();
  const std::string name(100'000, 'n');
  Write(*store, {Named(name)});
  EXPECT_TRUE(store->List("", [](const std::string&) { return true; }).at(0).name == name);
}

}  // namespace
}  // namespace sheaf

// The stand-in refuses what DAOS refuses. Otherwise the tests on top of it would prove little.
#include <daos.h>

#include <algorithm>
#include <array>
#include <vector>

#include "stand_in_folder.hpp"

namespace {

/// The arguments of a correct call on one array of 4 bytes, for a test to spoil.
struct Arguments {
  std::uint64_t number = 7;
  std::array<char, 4> bytes{'a', 'b', 'c', 'd'};
  daos_key_t dkey{&number, 8, 8};
  std::array<daos_recx_t, 2> extents{{{0, 2}, {2, 2}}};
  daos_iod_t descriptor{dkey, DAOS_IOD_ARRAY, 1, 0, 2, extents.data()};
  d_iov_t piece{bytes.data(), 4, 4};
  d_sg_list_t list{1, 0, &piece};

  Arguments& Single(std::uint64_t size) {
    descriptor = {dkey, DAOS_IOD_SINGLE, size, 0, 1, nullptr};
    piece = {bytes.data(), size, size};
    return *this;
  }
};

class StandIn : public StandInFolder {
 protected:
  void SetUp() override {
    ASSERT_EQ(daos_init(), 0);
    ASSERT_EQ(daos_pool_connect("pool", nullptr, DAOS_PC_RO, &pool, nullptr, nullptr), 0);
    ASSERT_EQ(daos_cont_open(pool, "box", DAOS_COO_RW, &container, nullptr, nullptr), 0);
    daos_obj_id_t id{1, 0};
    ASSERT_EQ(daos_obj_generate_oid(container, &id, DAOS_OT_MULTI_UINT64, OC_UNKNOWN, 0, 0), 0);
    ASSERT_EQ(daos_obj_open(container, id, DAOS_OO_RW, &object, nullptr), 0);
    ASSERT_EQ(daos_eq_create(&queue), 0);
  }

  void TearDown() override {
    const std::vector statuses{daos_eq_destroy(queue, 0), daos_obj_close(object, nullptr),
                               daos_cont_close(container, nullptr), daos_pool_disconnect(pool, nullptr), daos_fini()};
    EXPECT_EQ(statuses, std::vector(5, 0));
  }

  int Update(Arguments& given, daos_event_t* event = nullptr, std::uint64_t flags = 0) const {
    return daos_obj_update(object, DAOS_TX_NONE, flags, &given.dkey, 1, &given.descriptor, &given.list, event);
  }
  int Fetch(Arguments& given) const {
    return daos_obj_fetch(object, DAOS_TX_NONE, 0, &given.dkey, 1, &given.descriptor, &given.list, nullptr, nullptr);
  }
  int Spoiled(void (*spoil)(Arguments&)) const {
    Arguments given;
    spoil(given);
    return Update(given);
  }

  daos_handle_t pool{}, container{}, object{}, queue{};
};

TEST_F(StandIn, RefusesWrongDescriptors) {
  EXPECT_EQ(Spoiled([](Arguments& given) { given.dkey.iov_len = 4; }), -DER_INVAL);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.descriptor.iod_name.iov_len = 0; }), -DER_INVAL);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.extents[1].rx_idx = 1; }), -DER_INVAL);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.extents[1].rx_nr = 0; }), -DER_INVAL);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.Single(4).descriptor.iod_nr = 2; }), -DER_INVAL);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.piece.iov_len = 3; }), -DER_REC2BIG);
  EXPECT_EQ(Spoiled([](Arguments&) {}), 0);
  EXPECT_EQ(Spoiled([](Arguments& given) { given.Single(4); }), -DER_NO_PERM);
  EXPECT_EQ(Logged("broke"), 7);
}

TEST_F(StandIn, FetchesNothingWithoutAnErrorAndTooMuchWithOne) {
  Arguments given;
  EXPECT_EQ(Fetch(given), 0);
  EXPECT_EQ(given.descriptor.iod_size, 0U);
  EXPECT_EQ(given.list.sg_nr_out, 0U);
  EXPECT_EQ(Update(given.Single(4), nullptr, DAOS_COND_DKEY_INSERT), 0);
  EXPECT_EQ(Update(given, nullptr, DAOS_COND_DKEY_INSERT), -DER_EXIST);
  EXPECT_EQ(Fetch(given.Single(3)), -DER_REC2BIG);
}

TEST_F(StandIn, RefusesIdsThatItDidNotMake) {
  daos_obj_id_t id{1, std::uint64_t{1} << 32U};
  daos_handle_t other{};
  EXPECT_EQ(daos_obj_generate_oid(container, &id, DAOS_OT_MULTI_UINT64, OC_UNKNOWN, 0, 0), -DER_INVAL);
  EXPECT_EQ(daos_obj_open(container, {1, 0}, DAOS_OO_RW, &other, nullptr), -DER_INVAL);
}

TEST_F(StandIn, KeepsWhatIsInUse) {
  Arguments given;
  daos_event_t event{};
  EXPECT_EQ(Update(given, &event), -DER_NO_PERM);
  ASSERT_EQ(daos_event_init(&event, queue, nullptr), 0);
  ASSERT_EQ(Update(given, &event), 0);
  EXPECT_EQ(Update(given, &event), -DER_NO_PERM);
  const std::vector statuses{daos_event_fini(&event),
                             daos_eq_destroy(queue, 0),
                             daos_obj_close(object, nullptr),
                             daos_cont_close(container, nullptr),
                             daos_pool_disconnect(pool, nullptr),
                             daos_fini()};
  EXPECT_EQ(statuses, std::vector<int>(6, -DER_BUSY));
  daos_event_t* done = nullptr;
  EXPECT_EQ(daos_eq_poll(queue, 1, -1, 1, &done), 1);
  EXPECT_EQ(daos_event_fini(done), 0);
}

TEST_F(StandIn, CompletesLateAndOutOfOrder) {
  Arguments given;
  std::array<daos_event_t, 20> events{};
  for (daos_event_t& event : events) {
    ASSERT_EQ(daos_event_init(&event, queue, nullptr), 0);
    ASSERT_EQ(Update(given, &event), 0);
  }
  given.bytes[0] = 'z';
  Inject("call=daos_obj_update do=DER_NOSPACE after=3 times=2");
  std::vector<daos_event_t*> order;
  int failures = 0;
  for (daos_event_t* done = nullptr; daos_eq_poll(queue, 1, -1, 1, &done) == 1; daos_event_fini(done)) {
    order.push_back(done);
    failures += done->ev_error == -DER_NOSPACE ? 1 : 0;
  }
  EXPECT_EQ(order.size(), events.size());
  EXPECT_FALSE(std::ranges::is_sorted(order));
  EXPECT_EQ(failures, 2);
  Arguments fetched;
  EXPECT_EQ(Fetch(fetched), 0);
  EXPECT_EQ(fetched.bytes[0], 'z');
}

}  // namespace

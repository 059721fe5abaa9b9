// Fill goes past ROOT's fields. Random models and values must give what RNTupleWriter gives.
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <bitset>
#include <map>
#include <random>
#include <set>
#include <variant>

#include "sheaf/batch.hpp"
#include "sheaf/source.hpp"
#include "support/classes.hpp"
#include "support/quantize.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using Entries = InFolder;
using Field = ROOT::RFieldBase;

/// Makes models and values from a seed.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  std::string Type(int depth) {
    static const std::vector<std::string> kLeaves{"bool",
                                                  "char",
                                                  "std::int8_t",
                                                  "std::uint8_t",
                                                  "std::int16_t",
                                                  "std::uint16_t",
                                                  "std::int32_t",
                                                  "std::uint32_t",
                                                  "std::int64_t",
                                                  "std::uint64_t",
                                                  "float",
                                                  "double",
                                                  "Double32_t",
                                                  "std::byte",
                                                  "std::string",
                                                  "std::vector<bool>",
                                                  "std::bitset<70>",
                                                  "std::atomic<std::int32_t>",
                                                  "TestKind",
                                                  "TestTrack",
                                                  "TestParticle",
                                                  "std::optional<float>",
                                                  "std::unique_ptr<std::string>",
                                                  "std::set<std::int16_t>",
                                                  "std::map<std::int16_t,float>",
                                                  "std::variant<std::int32_t,std::string>",
                                                  "std::pair<char,double>",
                                                  "std::tuple<bool,std::string,float>"};
    switch (depth == 0 ? 0 : Below(6)) {
      case 1:
      case 2: return "std::vector<" + Type(depth - 1) + ">";
      case 3: return "ROOT::RVec<" + Movable(depth - 1) + ">";
      case 4: return "std::array<" + Type(depth - 1) + "," + std::to_string(1 + Below(4)) + ">";
      default: return kLeaves[Below(kLeaves.size())];
    }
  }

  std::unique_ptr<Field> MakeField(const std::string& name) {
    using Column = ROOT::ENTupleColumnType;
    std::vector<std::unique_ptr<Field>> members;
    members.push_back(Field::Create(name, Type(2)).Unwrap());
    if (Below(6) == 0) {
      members.push_back(Field::Create("other", Type(1)).Unwrap());
      auto record = std::make_unique<ROOT::RRecordField>("_0", std::exchange(members, {}));
      members.push_back(ROOT::RVectorField::CreateUntyped(name, std::move(record)));
    }
    Field& top = *members.front();
    if (top.GetTypeName().starts_with("std::vector<") && Below(4) == 0)
      top.SetColumnRepresentatives({{Column::kSplitIndex32}});
    const auto vary = [&](Field& field) {
      auto* real = dynamic_cast<ROOT::RField<float>*>(&field);
      switch (real == nullptr ? 9 : Below(8)) {
        case 0: real->SetHalfPrecision(); break;
        case 1: real->SetTruncated(13); break;
        case 2: Quantize(*real, 9, {-300.0F, 300.0F}); break;
        case 3: real->SetColumnRepresentatives({{Column::kReal32}, {Column::kReal16}}); break;
        default: break;
      }
    };
    vary(top);
    for (Field& field : top) vary(field);
    return std::move(members.front());
  }

  /// Collections often are as long as the one before, as in NanoAOD, and sometimes longer than a page.
  std::size_t Length() {
    if (Below(8) == 0) length_ = Below(40) == 0 ? 70 : Below(4);
    return length_;
  }

  /// Fills a value that ROOT has just made.
  void Set(const Field::RValue& value) {
    const Field& field = value.GetField();
    const std::string& type = field.GetTypeName();
    void* to = value.GetPtr<void>().get();
    const auto is = [&]<typename T>(const char* start, T given) {
      if (type.starts_with(start)) *static_cast<T*>(to) = std::move(given);
      return type.starts_with(start);
    };
    const int number = static_cast<int>(Below(600)) - 300;
    const auto small = static_cast<short>(number);
    const std::string text(Length(), static_cast<char>('a' + Below(26)));
    const bool flag = Below(2) == 0;
    if (is("bool", flag) || is("float", number * 0.99F) || is("double", number / 7.0) || is("std::string", text) ||
        is("std::vector<bool>", std::vector<bool>(text.size() * 5, flag)) ||
        is("std::bitset", std::bitset<70>(random_())) ||
        is("std::optional<float", flag ? std::optional(number * 0.5F) : std::nullopt) ||
        is("std::unique_ptr", flag ? std::make_unique<std::string>(text) : nullptr) ||
        is("std::set", std::set<short>{small, 1}) || is("std::map", std::map<short, float>{{small, 1}, {0, 2}}) ||
        is("std::variant", flag ? std::variant<int, std::string>(number) : text) || type == "TObject") {
      return;
    }
    if (field.IsSimple()) {
      const std::uint64_t bits = flag ? random_() : static_cast<std::uint64_t>(number);
      std::memcpy(to, &bits, field.GetValueSize());
    } else if (field.GetStructure() == ROOT::ENTupleStructure::kCollection) {
      Lend(field, to);
    } else {
      for (const Field::RValue& part : field.SplitValue(value)) Set(part);
    }
  }

  /// Empties the collections that Set has filled, before ROOT destroys them.
  void TakeBack() {
    for (const auto& [place, empty] : lent_) empty.copy(static_cast<char*>(place), empty.size());
    lent_.clear();
    while (!items_.empty()) items_.pop_back();
  }

 private:
  /// An RVec must be able to copy its items.
  std::string Movable(int depth) {
    const std::string type = Type(depth);
    return type.find("unique_ptr") == std::string::npos && type.find("atomic") == std::string::npos ? type : "float";
  }

  /// No type is known here when compiling, so a collection is pointed at an array that ROOT has made.
  void Lend(const Field& field, void* to) {
    const std::size_t length = std::min(Length(), items_.size() > 40 ? std::size_t{2} : SIZE_MAX);
    if (length == 0) return;
    auto array = std::make_unique<ROOT::RArrayField>("items", field.GetConstSubfields()[0]->Clone("_0"), length);
    const Field::RValue items = array->CreateValue();
    char* first = static_cast<char*>(items.GetPtr<void>().get());
    char* end = first + array->GetValueSize();
    items_.emplace_back(std::move(array), items);
    Set(items);
    const bool isRVec = field.GetTypeName().starts_with("ROOT::");
    const struct {
      char* first;
      std::int32_t size, capacity;
    } rvec{first, static_cast<std::int32_t>(length), -1};
    const std::array vector{first, end, end};
    lent_.emplace_back(to, std::string(static_cast<char*>(to), isRVec ? sizeof(rvec) : sizeof(vector)));
    std::memcpy(to, isRVec ? static_cast<const void*>(&rvec) : static_cast<const void*>(vector.data()),
                lent_.back().second.size());
  }

  std::mt19937_64 random_;
  std::size_t length_ = 1;
  std::vector<std::pair<std::unique_ptr<Field>, Field::RValue>> items_;
  std::vector<std::pair<void*, std::string>> lent_;
};

/// Each column's encoding, and a hash of the values of all.
auto Describe(const std::string& path) {
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  std::vector<std::tuple<ROOT::ENTupleColumnType, int, std::uint64_t>> columns;
  for (const auto& column : reader->GetDescriptor().GetColumnIterable()) {
    columns.emplace_back(column.GetType(), column.GetBitsOnStorage(),
                         reader->GetDescriptor().GetNElements(column.GetPhysicalId()));
  }
  return std::pair(columns, sheaf::Source::Open(path, "Events").Read(0, reader->GetNEntries()).digest);
}

TEST_F(Entries, OfAnyModelGiveTheValuesSizesAndEncodingsThatRootGives) {
  const std::string theirs = folder / "root.root";
  for (unsigned seed = 0; seed < 24; ++seed) {
    Dice dice(seed);
    auto model = ROOT::RNTupleModel::CreateBare();
    std::string types;
    for (int i = 0; i < 12; ++i) {
      auto field = dice.MakeField("f" + std::to_string(i));
      types += field->GetTypeName() + "; ";
      model->AddField(std::move(field));
    }
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + types);
    const std::uint32_t compression = std::array{0, 505, 404}[seed % 3];
    auto file = sheaf::File::Create(path, {.compression = compression,
                                           .clusterSize = 4000,
                                           .pageSize = 64U << (seed % 5),
                                           .samePageMerging = seed % 4 != 0});
    auto writer = file.AddDataset("Events", model->Clone()).CreateWriter();
    ROOT::RNTupleWriteOptions options;
    options.SetCompression(compression);
    auto root = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", theirs, options);
    for (int i = 0; i < 60; ++i) {
      const auto entry = writer.CreateEntry();
      const auto twin = root->GetModel().CreateBareEntry();
      for (const Field::RValue& value : *entry) {
        dice.Set(value);
        twin->BindValue(value.GetField().GetFieldName(), value.GetPtr<void>());
      }
      const std::size_t size = writer.Fill(*entry);
      EXPECT_EQ(size, root->Fill(*twin));
      dice.TakeBack();
    }
    file.Commit();
    root.reset();
    ASSERT_EQ(Describe(path), Describe(theirs));
  }
}

TEST_F(Entries, ShareOffsetsOnlyWhileCollectionsAreEquallyLong) {
  constexpr int kFields = 6;
  constexpr std::uint64_t kEntries = 3000;
  // Fields part at the start, within a page and after one. Every 700th entry comes as a batch.
  const auto valuesOf = [](std::uint64_t entry, int field) {
    return std::vector<float>(
        (entry % 5) + (entry % 900 == std::array{0U, 0U, 5U, 5U, 40U, 777U}[field] ? field / 2 : 0),
        static_cast<float>(field));
  };
  for (const std::uint64_t threads : {1, 3}) {
    auto model = ROOT::RNTupleModel::CreateBare();
    for (int field = 0; field < kFields; ++field) model->MakeField<std::vector<float>>("f" + std::to_string(field));
    auto file = sheaf::File::Create(
        path, {.clusterSize = 40000, .pageSize = threads == 1 ? 256U : 16384U, .sealThreads = threads});
    auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
    const auto entry = writer.CreateEntry();
    for (std::uint64_t i = 0; i < kEntries; ++i) {
      sheaf::Batch batch(1);
      std::array<std::array<std::uint64_t, 2>, kFields> offsets{};
      for (int field = 0; field < kFields; ++field) {
        const std::string name = "f" + std::to_string(field);
        const auto& values = *entry->GetPtr<std::vector<float>>(name) = valuesOf(i, field);
        offsets[field][1] = values.size();
        batch.Offsets(name, offsets[field]).Values(name, values);
      }
      if (i % 700 == 699)
        writer.FillBatch(batch);
      else
        writer.Fill(*entry);
    }
    file.Commit();
    const auto reader = ROOT::RNTupleReader::Open("Events", path);
    for (int field = 0; field < kFields; ++field) {
      auto view = reader->GetView<std::vector<float>>("f" + std::to_string(field));
      for (std::uint64_t i = 0; i < kEntries; ++i) ASSERT_EQ(view(i), valuesOf(i, field)) << i << " of " << field;
    }
  }
}

TEST_F(Entries, WithAValueThatIsNotBoundAreRefusedAndHarmNothing) {
  auto file = sheaf::File::Create(path);
  auto writer = file.AddDataset("Events", EventModel()).CreateWriter();
  const auto bare = writer.GetModel().CreateBareEntry();
  bare->EmplaceNewValue("id");
  EXPECT_EQ(ErrorOf([&] { writer.Fill(*bare); }), "the entry has no value for 'values'; bind one");
  FillEvents(writer, 0, 3);
  file.Commit();
  EXPECT_EQ(ReadIds(path), Sequence(0, 3));
}

}  // namespace
}  // namespace test

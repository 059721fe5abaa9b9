#include <TFile.h>

#include <ROOT/RNTupleReader.hxx>

#include "sheaf/source.hpp"
#include "sheaf/verify.hpp"
#include "support/classes.hpp"
#include "support/quantize.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using Type = ROOT::ENTupleColumnType;

/// Each field kind is written, then copied page by page with another compression. ROOT must read both.
class Fields : public InFolder, public testing::WithParamInterface<std::uint32_t> {
 protected:
  using Fill = std::function<void(sheaf::Writer&, ROOT::REntry&)>;

  std::vector<std::string> Write(std::unique_ptr<ROOT::RNTupleModel> model, const Fill& fill) {
    auto file = sheaf::File::Create(path, {.compression = GetParam()});
    auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
    fill(writer, *writer.CreateEntry());
    file.Commit();
    return {path, Copy({})};
  }

  std::string Copy(const std::vector<std::string>& columns) {
    const std::string copy = folder / "copy.root";
    auto source = sheaf::Source::Open(path, "Events", columns);
    auto file = sheaf::File::Create(copy, {.compression = 404});
    file.AddDataset("Events", source).CreateWriter().Copy(source, 0, source.GetEntries());
    file.Commit();
    EXPECT_EQ(sheaf::Verify(copy).datasets.at(0).entries, source.GetEntries());
    EXPECT_EQ(sheaf::Source::Open(copy, "Events", columns).Read(0, source.GetEntries()).digest,
              source.Read(0, source.GetEntries()).digest);
    return copy;
  }
};
INSTANTIATE_TEST_SUITE_P(Compression, Fields, testing::Values(0, 505));

TEST_P(Fields, UserClassesComeWithTheirStreamerInfo) {
  const TestTrack track{.label = "muon", .hits = {{.energy = 1.5F, .cells = {1, 2}}, {.energy = 2.5F, .cells = {}}}};
  auto model = ROOT::RNTupleModel::Create();
  model->MakeField<TestTrack>("track");
  for (const std::string& written : Write(std::move(model), [&](auto& writer, ROOT::REntry& entry) {
         *entry.GetPtr<TestTrack>("track") = track;
         writer.Fill(entry);
       })) {
    EXPECT_EQ(ROOT::RNTupleReader::Open("Events", written)->GetView<TestTrack>("track")(0), track);
    TFile file(written.c_str());
    for (const char* name : {"TestTrack", "TestHit", "ROOT::RNTuple"}) {
      EXPECT_NE(file.GetStreamerInfoCache()->FindObject(name), nullptr) << name << " in " << written;
    }
  }
}

TEST_P(Fields, StreamerFieldsDescribeTheClassesTheyMet) {
  for (const std::string& written : Write(DrawingModel(), [](auto& writer, auto&) { FillCircle(writer, 2.5); })) {
    EXPECT_EQ(ReadCircle(written, "Events"), 2.5);
  }
}

TEST_P(Fields, ProjectionsShareTheirSourcesColumns) {
  auto model = EventModel();
  model
      ->AddProjectedField(std::make_unique<ROOT::RField<ROOT::RNTupleCardinality<std::uint32_t>>>("count"),
                          [](const std::string&) { return "values"; })
      .ThrowOnError();
  model
      ->AddProjectedField(ROOT::RFieldBase::Create("alias", "ROOT::RVec<float>").Unwrap(),
                          [](const std::string& name) { return name == "alias" ? "values" : "values._0"; })
      .ThrowOnError();
  const auto check = [](const std::string& written, std::size_t columns) {
    const auto reader = ROOT::RNTupleReader::Open("Events", written);
    EXPECT_EQ(reader->GetDescriptor().GetNPhysicalColumns(), columns);
    EXPECT_EQ(reader->GetView<ROOT::RNTupleCardinality<std::uint32_t>>("count")(5).fValue, 5);
    EXPECT_THAT(reader->GetView<ROOT::RVec<float>>("alias")(5), testing::ElementsAreArray(ValuesOf(5)));
  };
  for (const auto& written : Write(std::move(model), [](auto& writer, auto&) { FillEvents(writer, 0, 9); }))
    check(written, 3);
  check(Copy({"count", "alias"}), 2);
}

TEST_P(Fields, LowPrecisionFloatsKeepTheirEncoding) {
  auto model = ROOT::RNTupleModel::Create();
  const auto add = [&](const char* name, const auto& configure) {
    auto field = std::make_unique<ROOT::RField<float>>(name);
    configure(*field);
    model->AddField(std::move(field));
  };
  add("half", [](auto& field) { field.SetHalfPrecision(); });
  add("truncated", [](auto& field) { field.SetTruncated(13); });
  add("quantised", [](auto& field) { Quantize(field, 5, {0.0F, 31.0F}); });
  for (const std::string& written : Write(std::move(model), [](auto& writer, ROOT::REntry& entry) {
         for (const char* name : {"half", "truncated", "quantised"}) *entry.GetPtr<float>(name) = 3.14159F;
         for (int i = 0; i < 11; ++i) writer.Fill(entry);
       })) {
    const auto reader = ROOT::RNTupleReader::Open("Events", written);
    EXPECT_EQ(reader->GetView<float>("half")(10), 3.140625F);
    EXPECT_EQ(reader->GetView<float>("truncated")(10), 3.125F);
    EXPECT_EQ(reader->GetView<float>("quantised")(10), 3.0F);
  }
}

TEST_P(Fields, EachClusterMayUseAnotherRepresentation) {
  auto model = ROOT::RNTupleModel::Create();
  auto field = std::make_unique<ROOT::RField<float>>("x");
  field->SetColumnRepresentatives({{Type::kReal32}, {Type::kReal16}});
  model->AddField(std::move(field));
  for (const std::string& written : Write(std::move(model), [](sheaf::Writer& writer, ROOT::REntry& entry) {
         *entry.GetPtr<float>("x") = 3.14159F;
         for (const int representation : {1, 0, 1}) {
           writer.SetRepresentation("x", representation);
           writer.Fill(entry);
         }
         EXPECT_THAT(ErrorOf([&] { writer.SetRepresentation("x", 2); }), HasSubstr("no column representation 2"));
         EXPECT_THAT(ErrorOf([&] { writer.SetRepresentation("y", 0); }), HasSubstr("no field 'y'"));
       })) {
    const auto reader = ROOT::RNTupleReader::Open("Events", written);
    auto x = reader->GetView<float>("x");
    EXPECT_THAT((std::vector{x(0), x(1), x(2)}), testing::ElementsAre(3.140625F, 3.14159F, 3.140625F));
  }
}

TEST_P(Fields, EqualPagesAreStoredOnce) {
  for (const bool merges : {true, false}) {
    auto model = ROOT::RNTupleModel::Create();
    model->MakeField<double>("a");
    model->MakeField<double>("b");
    auto file = sheaf::File::Create(path, {.compression = GetParam(), .samePageMerging = merges});
    auto writer = file.AddDataset("Events", std::move(model)).CreateWriter();
    const auto entry = writer.CreateEntry();
    for (int i = 0; i < 100; ++i) {
      *entry->GetPtr<double>("a") = *entry->GetPtr<double>("b") = i / 3.0;
      writer.Fill(*entry);
    }
    const sheaf::Summary summary = file.Commit();
    EXPECT_EQ(summary.uncompressedBytes, merges ? 800 : 1600);
    EXPECT_EQ(sheaf::Verify(path).datasets.at(0).payloadBytes, summary.payloadBytes);
    EXPECT_EQ(ROOT::RNTupleReader::Open("Events", path)->GetView<double>("b")(99), 33);
  }
}

}  // namespace
}  // namespace test

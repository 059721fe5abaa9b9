// Unmodified ROOT writes the sets that are copied, and reads all of them.
#if __has_include(<ROOT/RNTupleAttrWriting.hxx>)
#include <TFile.h>

#include <ROOT/RNTupleAttrReading.hxx>
#include <ROOT/RNTupleAttrWriting.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <variant>

#include "sheaf/recover.hpp"
#include "sheaf/source.hpp"
#include "sheaf/verify.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using Either = std::variant<std::int16_t, std::string>;
using Rows = std::vector<std::string>;
using AttributeSets = InFolder;

std::unique_ptr<ROOT::RNTupleModel> RunModel() {
  auto model = ROOT::RNTupleModel::Create();
  model->MakeField<std::int32_t>("run");
  model->MakeField<bool>("isOdd");
  model->MakeField<std::vector<float>>("weights");
  model->MakeField<Either>("either");
  return model;
}

ROOT::REntry& WithRun(ROOT::REntry& entry, int run) {
  *entry.GetPtr<std::int32_t>("run") = -run;
  *entry.GetPtr<bool>("isOdd") = run % 2 == 1;
  *entry.GetPtr<std::vector<float>>("weights") = ValuesOf(run);
  *entry.GetPtr<Either>("either") = run % 2 == 1 ? Either(std::to_string(run)) : Either(static_cast<std::int16_t>(run));
  return entry;
}

/// "RUN: FIRST-LAST". Fails the test if a row's values are not those of its run.
Rows ReadRuns(const std::string& path) {
  const auto set = ROOT::RNTupleReader::Open("Events", path)->OpenAttributeSet("runs");
  const auto entry = set->CreateEntry();
  const auto wanted = set->CreateEntry();
  Rows rows;
  for (std::size_t i = 0; i < set->GetNEntries(); ++i) {
    const auto range = set->LoadEntry(i, *entry);
    const int run = -*entry->GetPtr<std::int32_t>("run");
    WithRun(*wanted, run);
    EXPECT_EQ(*entry->GetPtr<bool>("isOdd"), *wanted->GetPtr<bool>("isOdd"));
    EXPECT_EQ(*entry->GetPtr<std::vector<float>>("weights"), ValuesOf(run));
    EXPECT_EQ(*entry->GetPtr<Either>("either"), *wanted->GetPtr<Either>("either"));
    rows.push_back(std::to_string(run) + ": " + std::to_string(range.GetStart()) + "-" +
                   std::to_string(range.GetEnd()));
  }
  return rows;
}

TEST_F(AttributeSets, FollowTheirEntriesWhereverTheseAreListed) {
  auto file = sheaf::File::Create(path);
  const auto dataset = file.AddDataset("Events", EventModel());
  auto one = dataset.CreateWriter();
  auto other = dataset.CreateWriter();
  auto runs = one.CreateAttributeWriter("runs", *RunModel());
  auto otherRuns = other.CreateAttributeWriter("runs", *RunModel());
  FillEvents(one, 0, 5);
  one.FlushCluster();
  FillEvents(one, 5, 5);
  one.FlushCluster();
  FillEvents(other, 10, 10);
  otherRuns.Fill(WithRun(*otherRuns.CreateEntry(), 3), 0, 10);
  other.FlushCluster();
  FillEvents(one, 20, 5);
  one.FlushCluster();
  const auto entry = runs.CreateEntry();
  runs.Fill(WithRun(*entry, 1), 2, 13);
  runs.Fill(WithRun(*entry, 2), 15, 15);
  EXPECT_THAT(ErrorOf([&] { runs.Fill(*entry, 0, 16); }), HasSubstr("not among the 15"));
  EXPECT_THAT(ErrorOf([&] { one.CreateAttributeWriter("drawn", *DrawingModel()); }), HasSubstr("streamed"));
  file.Commit();

  const Rows wanted{"1: 2-10", "3: 10-20", "1: 20-23", "2: 25-25"};
  EXPECT_EQ(ReadRuns(path), wanted);
  sheaf::Verify(path);
  sheaf::Recover(path, folder / "saved.root");
  EXPECT_EQ(ReadRuns(folder / "saved.root"), wanted);
}

TEST_F(AttributeSets, OfRootAreCopiedByManyWriters) {
  const std::string input = folder / "in.root";
  {
    TFile file(input.c_str(), "RECREATE");
    const auto writer = ROOT::RNTupleWriter::Append(EventModel(), "Events", file);
    auto runs = writer->CreateAttributeSet(RunModel(), "runs");
    const auto entry = runs->CreateEntry();
    auto all = runs->BeginRange();
    for (int run = 1; run <= 3; ++run) {
      auto range = runs->BeginRange();
      for (int i = 0; i < 4 * (run % 2); ++i) {
        writer->Fill();
        if (i % 2 == 0) writer->CommitCluster();
      }
      runs->CommitRange(std::move(range), WithRun(*entry, run));
    }
    runs->CommitRange(std::move(all), WithRun(*entry, 9));
  }
  auto source = sheaf::Source::Open(input, "Events");
  auto file = sheaf::File::Create(path);
  const auto dataset = file.AddDataset("Events", source);
  for (const std::uint64_t piece : {3, 0, 2, 1}) {
    auto writer = dataset.CreateWriter();
    writer.SetOrderKey({.major = piece});
    writer.Copy(source, piece % 2 == 0 ? 0 : 2, piece % 2 == 0 ? 2 : 8);
  }
  file.Commit();
  EXPECT_EQ(ReadRuns(path),
            (Rows{"1: 0-4", "9: 0-8", "2: 4-4", "3: 4-8", "1: 8-12", "9: 8-16", "2: 12-12", "3: 12-16"}));
}

}  // namespace
}  // namespace test
#endif

#include <TFile.h>
#include <TH1D.h>
#include <TKey.h>
#include <TList.h>
#include <TNamed.h>

#include "mpi/world.hpp"

namespace test {
namespace {

using testing::ElementsAre;
using Objects = World;

TH1D Counts(double value, int bins = 10) {
  TH1D histogram("h", "counts", bins, 0, 10);
  histogram.SetDirectory(nullptr);
  histogram.Fill(value);
  return histogram;
}

std::vector<std::string> KeysOf(const TFile& file) {
  std::vector<std::string> names;
  for (const TObject* key : *file.GetListOfKeys()) names.emplace_back(key->GetName());
  std::ranges::sort(names);
  return names;
}

TEST_F(Objects, OfOneNameAreAddedUpUnlessMarkedOnce) {
  auto file = Create();
  for (int call = 0; call < 3; ++call) file.AddObject("sum", Counts(rank));
  file.AddObject("weights", Counts(4), sheaf::Combine::kOnce);
  file.AddObject("note", std::string("the same everywhere"));
  TH1D item = Counts(1);
  TList list;
  list.Add(&item);
  file.AddObject("list", list);
  file.Commit();

  TFile read(path.c_str());
  EXPECT_THAT(KeysOf(read), ElementsAre("list", "note", "sum", "weights"));
  for (int other = 0; other < ranks; ++other) EXPECT_EQ(read.Get<TH1D>("sum")->GetBinContent(other + 1), 3);
  EXPECT_EQ(read.Get<TH1D>("sum")->GetEntries(), 3 * ranks);
  EXPECT_EQ(read.Get<TH1D>("weights")->GetEntries(), 1);
  EXPECT_EQ(dynamic_cast<TH1D&>(*read.Get<TList>("list")->First()).GetEntries(), ranks);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Objects, ThatDifferAndCannotBeAddedAreAllKept) {
  auto file = Create();
  file.AddObject("note", std::string(rank < 2 ? "equal" : "other"));
  if (rank == 2) file.AddObject("note_2", std::string("its own name"));
  file.AddObject("bins", Counts(1, rank == 1 ? 7 : 10));
  file.AddObject("table", Counts(rank / 2), sheaf::Combine::kOnce);  // NOLINT(bugprone-integer-division)
  TNamed first("rank", std::to_string(rank).c_str());
  TNamed second("again", "a class that the payload refers back to");
  TList list;
  list.Add(&first);
  list.Add(&second);
  file.AddObject("list", list);
  file.Commit();

  TFile read(path.c_str());
  EXPECT_THAT(KeysOf(read), ElementsAre("bins_1", "bins_2", "list_1", "list_2", "list_3", "note_1", "note_2", "note_3",
                                        "note__2", "table_1", "table_2", "table_3"));
  EXPECT_EQ(*read.Get<std::string>("note__2"), "equal");
  EXPECT_EQ(*read.Get<std::string>("note_3"), "other");
  EXPECT_EQ(read.Get<TH1D>("bins_1")->GetEntries(), 2);
  EXPECT_EQ(read.Get<TH1D>("bins_2")->GetNbinsX(), 7);
  EXPECT_STREQ(read.Get<TList>("list_3")->First()->GetTitle(), "2");
  EXPECT_STREQ(read.Get<TList>("list_3")->Last()->GetName(), "again");
  if (rank == 0) {
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("'note' (3 of them), 'bins' (2 of them)")));
  }
}

TEST_F(Objects, MoreThanAFileHasCyclesShareAName) {
  auto file = Create();
  const TH1D one = Counts(1);
  for (int call = 0; call < 11'000; ++call) file.AddObject("sum", one);
  file.Commit();
  EXPECT_EQ(TFile(path.c_str()).Get<TH1D>("sum")->GetEntries(), 11'000 * ranks);
}

}  // namespace
}  // namespace test

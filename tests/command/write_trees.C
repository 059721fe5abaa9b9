// Trees that uproot cannot write.
#include <TBasket.h>
#include <TChain.h>
#include <TEntryList.h>
#include <TEventList.h>
#include <TF1.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <TH1F.h>
#include <TKey.h>
#include <TRandom3.h>
#include <TRef.h>
#include <TSystem.h>
#include <TTree.h>

struct BranchWithEmptyBaskets : TBranch {
  /// ROOT itself writes no basket without entries, but its fast merging passes them on.
  static void End(TBranch& branch, int emptyBaskets) {
    branch.FlushBaskets();
    for (; emptyBaskets > 0; --emptyBaskets) {
      const int last = branch.GetWriteBasket();
      TObjArray& baskets = *branch.GetListOfBaskets();
      if (baskets.At(last) == nullptr) baskets.AddAtAndExpand(branch.GetTree()->CreateBasket(&branch), last);
      (branch.*&BranchWithEmptyBaskets::WriteBasket)(static_cast<TBasket*>(baskets.At(last)), last);
    }
  }
};

/// The tree "a/b/T". Each branch ends its baskets at random, also before the first entry and after the last.
void WriteRandomTree(const char* path, int seed, int entries) {
  TRandom3 random(seed + 1);
  TFile file(path, "RECREATE", "", random.Integer(2) * 505);
  file.mkdir("a/b", "", true);
  file.cd("a/b");
  TTree tree("T", "");
  int n = 0;
  double x = 0;
  short counted[4] = {};
  std::vector<float> floats;
  std::string text;
  std::pair<double, double> split;
  tree.Branch("n", &n);
  tree.Branch("x", &x);
  tree.Branch("counted", counted, "counted[n]/S");
  tree.Branch("floats", &floats);
  tree.Branch("text", &text);
  tree.Branch("split", &split, 32000, 99);
  tree.SetAutoFlush(1 + random.Integer(30));
  const auto endSome = [&](double share) {
    for (TObject* leaf : *tree.GetListOfLeaves()) {
      TBranch& branch = *static_cast<TLeaf*>(leaf)->GetBranch();
      if (branch.GetListOfBranches()->IsEmpty() && random.Rndm() < share) {
        BranchWithEmptyBaskets::End(branch, random.Integer(3));
      }
    }
  };
  endSome(0.5);
  for (int entry = 0; entry < entries; ++entry) {
    n = random.Integer(2) * random.Integer(5);
    x = random.Rndm();
    for (short& value : counted) value = random.Integer(1000);
    floats.assign(random.Integer(3), random.Rndm());
    text.assign(random.Integer(3), 'a' + random.Integer(26));
    split = {random.Rndm(), random.Rndm()};
    tree.Fill();
    endSome(entry + 1 < entries ? 0.2 : 0.5);
  }
  file.Write();
}

/// A file for each way of naming `place`. The formula would create `mark`.
void WriteFilesThatLeadElsewhere(const char* place, const char* nanoaod, const char* mark) {
  const auto write = [&](const char* path, const auto& change) {
    TFile::Cp(nanoaod, path, false);
    TFile file(path, "UPDATE");
    TTree& tree = *file.Get<TTree>("Events");
    change(file, tree);
    tree.Write("", TObject::kOverwrite);
  };
  write("friend.root", [&](TFile& file, TTree& tree) {
    tree.AddFriend(new TTree("other", ""))->SetTitle(place);
    TEntryList entries("entries", "", "Events", place);
    TEventList events("events");
    TRef reference(&events);
    for (TObject* object : std::initializer_list<TObject*>{&entries, &events, &reference}) object->Write();
  });
  write("baskets.root", [&](TFile&, TTree& tree) { tree.GetBranch("nJet")->SetFile(place); });
  for (const bool isInList : {false, true}) {
    write(isInList ? "list.root" : "chain.root", [&](TFile& file, TTree&) {
      TChain chain("Events");
      chain.Add(place);
      TList list;
      list.Add(&chain);
      file.WriteTObject(isInList ? static_cast<TObject*>(&list) : &chain, "more");
    });
  }
  write("formula.root", [&](TFile&, TTree&) {
    TH1F fitted("fitted", "", 1, 0, 1);
    const char* code = "[] { fopen(\"%s\", \"w\"); return [](double*, double*) { return 2.; }; }()";
    fitted.GetListOfFunctions()->Add(new TF1("code", static_cast<const char*>(Form(code, mark)), 0, 1, 0));
    fitted.GetListOfFunctions()->Add(new TF1("line", "3 * x", 0, 1));
    fitted.Write();
  });
}

/// A copy of a file whose writer is still at work, and has saved 20 of its 25 entries.
void WriteUnclosed(const char* path) {
  TFile file("open.root", "RECREATE");
  file.mkdir("a")->cd();
  TNamed("note", "saved").Write();
  TTree tree("T", "");
  int x = 0;
  tree.Branch("x", &x);
  for (; x < 25; ++x) {
    if (x == 10 || x == 20) tree.AutoSave();
    tree.Fill();
  }
  tree.FlushBaskets();
  gSystem->CopyFile("open.root", path);
}

/// Only this process knows it. Stored, its second pointer refers to the first's class, and its third to that object.
struct Settings {
  TNamed* first = nullptr;
  TNamed* second = nullptr;
  TNamed* third = nullptr;
};

void WriteSettings(const char* path) {
  TNamed one("one", "");
  TNamed two("two", "");
  const Settings settings{&one, &two, &one};
  TFile file(path, "RECREATE");
  file.mkdir("a:b")->WriteObjectAny(&settings, "Settings", "settings");
}

std::string ReadSettings(const char* path) {
  TFile file(path);
  TKey* key = file.GetKey("a:b")->ReadObject<TDirectory>()->GetKey("settings");
  const auto* settings = static_cast<Settings*>(key->ReadObjectAny(TClass::GetClass("Settings")));
  return Form("%s %s %s", settings->first->GetName(), settings->second->GetName(), settings->third->GetName());
}

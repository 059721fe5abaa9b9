// Writes branches.root, with one branch of each kind that a TTree offers.
#include <TFile.h>
#include <TLorentzVector.h>
#include <TTree.h>

void write_branches() {
  TFile file("branches.root", "RECREATE");
  TTree streamed("streamed", "");
  TString name;
  streamed.Branch("name", &name);

  file.mkdir("folder")->cd();
  for (const char* title : {"old", "new"}) TNamed("label", title).Write();
  TTree tree("tree", "");
  int n = 0;
  Char_t tiny = 0;
  Float16_t low = 0;
  short grid[2][3] = {{0, 1, 2}, {3, 4, 5}};
  Long64_t pairs[3][2] = {{0, 0}, {1, -1}, {2, -2}};
  bool flags[3] = {true, false, true};
  char text[4] = "";
  struct {
    double d = 0;
    int k[2] = {0, 7};
  } list;
  std::vector<std::vector<double>> nested;
  std::vector<std::string> words;
  TLorentzVector vector;
  tree.Branch("n", &n, "n/I");
  tree.Branch("tiny", &tiny, "tiny/B");
  tree.Branch("low", &low, "low/f");
  tree.Branch("grid", grid, "grid[2][3]/S");
  tree.Branch("pairs", pairs, "pairs[n][2]/L");
  tree.Branch("flags", flags, "flags[n]/O");
  tree.Branch("text", text, "text/C");
  tree.Branch("list", &list, "d/D:k[2]/I");
  tree.Branch("a.b", &n, "ab/I");
  tree.Branch("nested", &nested);
  tree.Branch("words", &words);
  tree.Branch("vector", &vector);
  for (n = 0; n < 4; ++n) {
    tiny = -n;
    low = n + 0.5;
    grid[0][0] = list.k[0] = n;
    std::string("abc").copy(text, n);
    list.d = n / 4.0;
    vector.SetX(n);
    name = TString::Format("entry %d", n);
    tree.Fill();
    streamed.Fill();
    nested.emplace_back(n, 1.5);
    words.emplace_back("w");
  }
  file.Write();
}

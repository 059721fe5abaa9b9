// Writes classes.root, whose trees hold the same objects in each way that ROOT has of storing them. It needs a
// dictionary, and so half a minute, which is why the file is kept: root -l -b -q write_classes.C+
#include <Math/Vector4D.h>
#include <TBits.h>
#include <TClonesArray.h>
#include <TDatime.h>
#include <TFile.h>
#include <TGraph.h>
#include <TH1F.h>
#include <TLorentzVector.h>
#include <TMatrixD.h>
#include <TMatrixDSym.h>
#include <TObjString.h>
#include <TRef.h>
#include <TRefArray.h>
#include <TTimeStamp.h>
#include <TTree.h>
#include <TVectorD.h>
#include <TVirtualStreamerInfo.h>

#include <ROOT/RVec.hxx>
#include <ROOT/TIOFeatures.hxx>
#include <array>
#include <bitset>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

enum Colour { kPlain, kFancy = 7 };
enum class Small : short { kOne = 1, kTwo };

struct Point {
  float x = 0;
  short y[2] = {};
};

struct Base {
  virtual ~Base() = default;
  int id = 0;
  std::string label;
};

struct Other {
  int id = 0;
};

struct Track : Base {
  Point at;
  std::vector<float> weights;
  std::vector<Point> path;
  TString name;
  bool isGood = false;
  Double32_t packed = 0;  //[0,8,10]
};

struct Hit : TObject {
  ~Hit() override { delete[] samples; }
  int count = 0;
  float* samples = nullptr;  //[count]
  Point corners[2];
  TRef previous;
  ClassDefOverride(Hit, 3);
};

struct Event : Base, Other {
  Colour colour = kPlain;
  Small small = Small::kOne;
  long long grid[2][2] = {};
  std::array<unsigned char, 2> bytes{};
  Double32_t single = 0;
  Float16_t half = 0;
  Double32_t cut[2] = {};  //[0,0,8]
  Float16_t angle = 0;     //[-pi,pi,12]
  int count = 0;
  double* counted = nullptr;  //[count]
  Point* points = nullptr;    //[count]
  Point origin;
  Point corners[2];
  TString names[2];
  std::vector<int> lists[2];
  std::vector<Colour> colours;
  std::vector<bool> flags;
  std::vector<std::vector<Point>> rows;
  std::vector<Track> tracks;
  std::list<std::string> words;
  std::deque<double> queue;
  std::set<int> ids;
  std::map<std::string, std::vector<short>> table;
  std::map<int, Point> places;
  std::pair<int, std::string> both;
  std::bitset<5> bits;
  TLorentzVector momentum;
  TDatime date{2020, 1, 2, 3, 4, 5};
  TArrayF array;
  TRefArray chosen;
  TClonesArray* hits = new TClonesArray("Hit");  //->
  std::vector<Base*> mixed;
  Point* maybe = nullptr;
  Point* again = nullptr;
  std::unique_ptr<Point> owned;
  TList things;
  int transient = 0;  //!
};

struct Node {
  int value = 0;
  Node* next = nullptr;
};

/// Its streamer info does not tell what it writes.
struct Secretive : TObject {
  int value = 0;
  ClassDefOverride(Secretive, 1);
};

void Secretive::Streamer(TBuffer& buffer) {
  const UInt_t start = buffer.WriteVersion(Class(), true);
  buffer.ForceWriteInfo(Class()->GetStreamerInfo(), true);
  buffer << 1.5;
  buffer.SetByteCount(start, true);
}

#ifdef __ROOTCLING__
#pragma link C++ class Point + ;
#pragma link C++ class Base + ;
#pragma link C++ class Other + ;
#pragma link C++ class Track + ;
#pragma link C++ class Hit + ;
#pragma link C++ class Event + ;
#pragma link C++ class Node + ;
#pragma link C++ class Secretive - ;
#pragma link C++ class std::vector < Track> + ;
#pragma link C++ class std::vector < TLorentzVector> + ;
#pragma link C++ class std::map < int, Point> + ;
#endif

Point MakePoint(int n) { return {n + 0.5F, {static_cast<short>(n), static_cast<short>(-n)}}; }

void Fill(Event& event, int n) {
  const int some = n % 3;
  event.Base::id = n;
  event.Other::id = -n;
  event.label = std::string(n == 4 ? 300 : some, 'l');
  event.colour = some == 0 ? kPlain : kFancy;
  event.small = Small::kTwo;
  event.grid[1][0] = n * (1LL << 40);
  event.bytes[1] = 250 + some;
  event.single = 0.1 * n;
  event.half = -1.25 * n;
  event.cut[1] = n + 0.5;
  event.angle = some == 0 ? -4 : some == 1 ? 0 : 4;
  event.count = some;
  event.counted = new double[some];
  event.points = new Point[some];
  event.origin = event.corners[1] = MakePoint(n);
  event.names[1] = TString::Itoa(n, 10);
  event.both = {n, "b"};
  event.bits = n;
  event.momentum.SetXYZT(n, 2, 3, 4);
  event.array.Set(some);
  for (int i = 0; i < some; ++i) {
    event.counted[i] = event.array[i] = n + i;
    event.points[i] = event.places[i] = MakePoint(i);
    event.lists[1].push_back(i);
    event.colours.push_back(kFancy);
    event.flags.push_back(i == 0);
    event.rows.emplace_back(i, MakePoint(n));
    event.words.emplace_back(i, 'w');
    event.queue.push_back(i);
    event.ids.insert(-i);
    event.table[std::to_string(i)].assign(i, n);

    Track& track = event.tracks.emplace_back();
    track.id = i;
    track.label = "t";
    track.at = MakePoint(n + i);
    track.weights.assign(i, n);
    track.path.assign(i, MakePoint(n));
    track.name = "name";
    track.isGood = i == 1;
    track.packed = n + 0.25;

    auto* hit = new ((*event.hits)[i]) Hit;
    hit->count = i;
    hit->samples = new float[1]{static_cast<float>(n)};
    hit->corners[0] = MakePoint(i);
    if (i > 0) hit->previous = event.hits->At(0);
    if (i > 0) event.chosen.Add(event.hits->At(0));
    event.mixed.push_back(i == 0 ? new Base : new Track(track));
    event.things.Add(new TObjString("thing"));
  }
  if (some > 0) event.maybe = new Point(MakePoint(n));
  if (some > 1) event.owned = std::make_unique<Point>(MakePoint(n));
}

void WriteEvents(const char* name, int splitLevel, const char* branch = "event") {
  TTree tree(name, "");
  tree.SetAutoFlush(3);
  auto* event = new Event;
  std::vector<Track> tracks;
  std::map<int, Point> places;
  TClonesArray* hits = event->hits;
  tree.Branch(branch, &event, 32000, splitLevel);
  tree.Branch("loose", &tracks, 32000, splitLevel);
  tree.Branch("map", &places, 32000, splitLevel);
  tree.Branch("clones", &hits, 32000, splitLevel);
  for (int n = 0; n < 7; ++n) {
    TProcessID::SetObjectCount(0);
    Fill(*(event = new Event), n);
    if (splitLevel == 0) event->again = event->maybe;
    tracks = event->tracks;
    places = event->places;
    hits = event->hits;
    tree.Fill();
  }
  tree.Write();
}

/// ROOT's own classes, and plain branches that are stored in unusual ways.
void WriteKnown(const char* name, int splitLevel) {
  TTree tree(name, "");
  TLorentzVector vector;
  std::vector<TLorentzVector> vectors;
  ROOT::Math::PtEtaPhiMVector modern;
  TClonesArray clones("TVector3");
  TString text;
  TNamed named;
  TMatrixD matrix(1, 2);
  TMatrixDSym symmetric(2);
  TVectorD numbers(2);
  TBits flags;
  TTimeStamp time(1000, 0);
  TGraph graph;
  TObjArray objects;
  ROOT::RVecF floats;
  std::vector<TString> texts;
  std::map<std::string, double> weights;
  tree.Branch("vector", &vector, 32000, splitLevel);
  tree.Branch("vectors", &vectors, 32000, splitLevel);
  tree.Branch("modern", &modern, 32000, splitLevel);
  tree.Branch("clones", &clones, 32000, splitLevel);
  tree.Branch("text", &text, 32000, splitLevel);
  tree.Branch("named", &named, 32000, splitLevel);
  tree.Branch("matrix", &matrix, 32000, splitLevel);
  tree.Branch("symmetric", &symmetric, 32000, splitLevel);
  tree.Branch("numbers", &numbers, 32000, splitLevel);
  tree.Branch("flags", &flags, 32000, splitLevel);
  tree.Branch("time", &time, 32000, splitLevel);
  tree.Branch("graph", &graph, 32000, splitLevel);
  tree.Branch("objects", &objects, 32000, splitLevel);
  tree.Branch("floats", &floats, 32000, splitLevel);
  tree.Branch("texts", &texts, 32000, splitLevel);
  tree.Branch("weights", &weights, 32000, splitLevel);

  int n = 0;
  Float16_t half[3] = {};
  Double32_t stepped = 0;
  struct {
    int count = 0;
    short items[3] = {4, 5, 6};
  } list;
  tree.Branch("n", &n);
  tree.Branch("cut", half, "cut[n]/f[0,0,8]");
  tree.Branch("stepped", &stepped, "stepped/d[-2,6,10]");
  tree.Branch("list", &list, "count/I:items[count]/S");
  ROOT::TIOFeatures features;
  features.Set("kGenerateOffsetMap");
  tree.SetIOFeatures(features);
  tree.Branch("unmapped", list.items, "unmapped[n]/S");
  for (; n < 3; ++n) {
    vector.SetXYZT(n, 2, 3, 4);
    modern.SetCoordinates(n, 2, 3, 4);
    named.SetTitle(text = TString::Itoa(n, 10));
    matrix(0, 1) = symmetric(0, 1) = symmetric(1, 0) = numbers[1] = n;
    symmetric(1, 1) = 9;
    flags.SetBitNumber(n);
    time.SetNanoSec(n);
    stepped = (4 * n) - 2;
    list.count = n;
    tree.Fill();
    vectors.push_back(vector);
    new (clones[n]) TVector3(n, 2, 3);
    graph.AddPoint(n, 2);
    objects.Add(new TObjString(text));
    floats.push_back(weights[text.Data()] = half[n] = n + 0.5);
    texts.push_back(text);
  }
  tree.Write();
}

void write_classes() {
  TFile file("classes.root", "RECREATE", "", 505);
  WriteKnown("known", 99);
  WriteKnown("known_whole", 0);
  WriteEvents("split", 99);
  WriteEvents("dotted", 99, "event.");
  WriteEvents("once", 1);
  WriteEvents("twice", 2);
  WriteEvents("whole", 0);
  TVirtualStreamerInfo::SetStreamMemberWise(false);
  WriteEvents("objectwise", 0);

  TTree odd("odd", "");
  Node last{3};
  Node first{1, &last};
  Node ring;
  ring.next = new Node{2};
  ring.next->next = ring.next;
  Secretive secretive;
  TH1F histogram("h", "title", 2, 0, 2);
  histogram.SetDirectory(nullptr);
  histogram.GetXaxis()->SetBinLabel(1, "first");
  odd.Branch("chain", &first, 32000, 0);
  odd.Branch("ring", &ring, 32000, 0);
  odd.Branch("secretive", &secretive, 32000, 0);
  odd.Branch("histogram", &histogram, 32000, 0);
  for (int n = 0; n < 2; ++n) {
    histogram.Fill(n);
    odd.Fill();
  }
  odd.Write();
}

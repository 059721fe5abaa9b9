// Compares files with those of ROOT's own writer, using nothing but ROOT.
//
// Each line of samples.txt is "FILE REFERENCE EACH STRIDE". The reference has EACH events of every writer. In FILE, a
// writer's ids start at its number times STRIDE, and must follow each other. Each line is answered by
// "compared FILE ENTRIES COMPARED WRONG" or "unreadable FILE REASON".
#include <ROOT/RNTupleReader.hxx>
#include <fstream>
#include <iostream>
#include <map>

void Compare(const std::string& file, const std::string& referenceFile, std::uint64_t each, std::uint64_t stride) {
  const auto reference = ROOT::RNTupleReader::Open("Events", referenceFile);
  auto referenceId = reference->GetView<std::uint64_t>("eventId");
  auto expected = reference->GetView<std::vector<float>>("particles");
  std::vector<std::uint64_t> entryOf(reference->GetNEntries());
  for (std::uint64_t entry = 0; entry < entryOf.size(); ++entry) entryOf.at(referenceId(entry)) = entry;

  const auto reader = ROOT::RNTupleReader::Open("Events", file);
  auto id = reader->GetView<std::uint64_t>("eventId");
  auto particles = reader->GetView<std::vector<float>>("particles");
  std::map<std::uint64_t, std::uint64_t> nextOf;
  std::uint64_t compared = 0;
  std::uint64_t wrong = 0;
  const std::uint64_t entries = reader->GetNEntries();
  for (std::uint64_t entry = 0; entry < entries; ++entry) {
    const std::uint64_t writer = id(entry) / stride;
    const std::uint64_t index = id(entry) % stride;
    const std::vector<float>& values = particles(entry);
    bool isRight = index == nextOf[writer]++;
    if (const std::uint64_t place = (writer * each) + index; index < each && place < entryOf.size()) {
      isRight &= values == expected(entryOf[place]);
      ++compared;
    }
    wrong += isRight ? 0 : 1;
  }
  std::cout << "compared " << file << ' ' << entries << ' ' << compared << ' ' << wrong << std::endl;
}

void plain_root() {
  std::ifstream samples("samples.txt");
  std::string file;
  std::string reference;
  for (std::uint64_t each = 0, stride = 0; samples >> file >> reference >> each >> stride;) {
    try {
      Compare(file, reference, each, stride);
    } catch (const std::exception& error) {
      std::cout << "unreadable " << file << ' ' << error.what() << std::endl;
    }
  }
  std::ifstream libraries("/proc/self/maps");
  bool hasSheaf = false;
  for (std::string line; std::getline(libraries, line);) hasSheaf |= line.find("/libsheaf.so") != std::string::npos;
  std::cout << (hasSheaf ? "with sheaf " : "without sheaf ") << gROOT->GetVersion() << std::endl;
}

// An RNTuple program that knows nothing of sheaf: it prints the sum of a file's event ids.
#include <ROOT/RNTupleReader.hxx>
#include <cstdint>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    const auto reader = ROOT::RNTupleReader::Open("Events", argv[1]);
    auto id = reader->GetView<std::uint64_t>("eventId");
    std::uint64_t sum = 0;
    for (const auto entry : reader->GetEntryRange()) sum += id(entry);
    std::cout << sum << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

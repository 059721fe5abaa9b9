// Damaged trees. The damage is done behind the compression, which would catch most of it.
#include <algorithm>
#include <random>

#include "sheaf/format/container.hpp"
#include "sheaf/trees/converter.hpp"
#include "support/support.hpp"

namespace {

class BytesInMemory final : public sheaf::ByteSource {
 public:
  explicit BytesInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return bytes_.size(); }
  void ReadAt(std::uint64_t offset, std::span<char> to) const override { bytes_.copy(to.data(), to.size(), offset); }

 private:
  std::string name_ = "memory";
  std::string bytes_;
};

class PageCounter final : public sheaf::PageReceiver {
 public:
  std::span<char> BeginPage(std::size_t packedSize) override { return page_.Reserve(packedSize); }
  void EndPage(std::uint32_t /*column*/, std::uint32_t elements) override { elements_ += elements; }
  void AddCompressedPage(std::uint32_t /*column*/, std::uint32_t /*elements*/, sheaf::ByteView /*bytes*/,
                         std::size_t /*packedSize*/) override {
    ADD_FAILURE();
  }
  void SuppressColumn(std::uint32_t /*column*/) override { ADD_FAILURE(); }
  std::uint64_t EndCluster(std::uint64_t entries, const sheaf::TypeSet& /*streamedTypes*/) override { return entries; }

  std::uint64_t Elements() const { return elements_; }

 private:
  sheaf::Buffer page_;
  std::uint64_t elements_ = 0;
};

/// The three things that a tree is read from.
struct TreeBytes {
  std::string file;
  std::string record;
  std::string streamerInfo;
};

class DamagedTree : public testing::TestWithParam<const char*> {
 protected:
  DamagedTree() {
    sound.file = test::ReadFile(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../classes.root");
    const sheaf::Container container(std::make_shared<BytesInMemory>(sound.file));
    key = std::ranges::find(container.Keys(), GetParam(), &sheaf::ListedKey::path)->key;
    infoKey = container.ReadKey(container.GetHead().streamerInfo.offset);
    sound.record = container.ReadPayload(key);
    sound.streamerInfo = container.ReadPayload(infoKey);
  }

  /// Returns the number of elements.
  std::uint64_t Convert(const TreeBytes& bytes) {
    sheaf::trees::Classes classes;
    classes.AddList({bytes.streamerInfo, infoKey.headerSize});
    const sheaf::trees::SharedTree shared(key, bytes.record, classes);
    const sheaf::trees::Tree& tree = shared.GetTree();
    std::vector<const sheaf::trees::Branch*> branches;
    for (const sheaf::trees::Branch& branch : tree.branches) branches.push_back(&branch);
    if (baskets.empty()) NoteBaskets(tree.branches);
    const BytesInMemory source(bytes.file);
    sheaf::trees::Converter converter(shared, source, branches);
    PageCounter counter;
    converter.Feed(0, tree.entries, sheaf::rootio::MakePlainHeader("T", converter.Top(), false),
                   {.clusterSize = 1 << 20, .pageSize = 1 << 10}, counter, [](std::uint64_t) { return true; });
    return counter.Elements();
  }

  void NoteBaskets(const std::vector<sheaf::trees::Branch>& branches) {
    for (const sheaf::trees::Branch& branch : branches) {
      for (const sheaf::trees::BasketPlace& place : branch.baskets) baskets.push_back(place.stored);
      NoteBaskets(branch.parts);
    }
  }

  sheaf::Key key;
  sheaf::Key infoKey;
  TreeBytes sound;
  std::vector<sheaf::Span> baskets;
};

TEST_P(DamagedTree, GivesAnErrorOrNoMoreThanItsBytesCouldHold) {
  const char* wanted = std::getenv("SHEAF_TEST_TRIALS");
  const int trials = wanted == nullptr ? 60 : std::stoi(wanted);
  const std::array<sheaf::ByteView, 4> extremes{sheaf::ByteView("\0\0\0\0", 4), "\xff\xff\xff\xff", "\x7f\xff\xff\xff",
                                                sheaf::ByteView("\x40\0\0\1", 4)};
  const std::uint64_t elements = Convert(sound);
  std::mt19937 random(1);
  int errors = 0;
  for (int trial = 0; trial < trials; ++trial) {
    TreeBytes bytes = sound;
    const sheaf::Span basket = baskets[random() % baskets.size()];
    const std::span<char> part = std::array<std::span<char>, 3>{
        std::span(bytes.file).subspan(basket.offset, basket.length), bytes.record, bytes.streamerInfo}[trial % 3];
    for (int blows = 1 + (trial % 4); blows > 0; --blows) {
      char* place = &part[random() % (part.size() - 4)];
      random() % 2 == 0 ? extremes.at(random() % 4).copy(place, 4) : * place ^= static_cast<char>(1U << (random() % 8));
    }
    try {
      EXPECT_LT(Convert(bytes), 100 * elements) << "trial " << trial;
    } catch (const sheaf::Error&) {
      ++errors;
    }
  }
  EXPECT_GT(errors, trials / 4);
}

INSTANTIATE_TEST_SUITE_P(Trees, DamagedTree, testing::Values("known", "split", "whole", "objectwise"));

}  // namespace

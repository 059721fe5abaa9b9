#include "sheaf/storage/uncached_write.hpp"

#include <fcntl.h>

#include <random>

#include "support/support.hpp"

namespace test {
namespace {

using UncachedWrites = InFolder;

TEST_F(UncachedWrites, OfAnyLengthAndOffsetLeaveTheirBytesAndTheirNeighbours) {
  std::mt19937 random(1);
  const sheaf::Descriptor file(path, O_RDWR | O_CREAT);
  std::string expected;
  for (const std::size_t size : {1 << 20, 100, 600'001, 4'500'000}) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const sheaf::ByteView all = bytes;
    sheaf::WriteUncached(file, expected.size(),
                         std::array{all.substr(0, 7), all.substr(7, size / 2), all.substr(7 + (size / 2))});
    expected += bytes;
  }
  std::string found(expected.size() + 1, '\0');
  found.resize(file.ReadAt(0, found));
  EXPECT_TRUE(found == expected);
}

}  // namespace
}  // namespace test

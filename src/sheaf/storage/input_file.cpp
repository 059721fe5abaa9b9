#include "sheaf/storage/input_file.hpp"

#include <fcntl.h>

#include <format>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {
namespace {

class InputFile final : public ByteSource {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit InputFile(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
    const struct stat status = file_.Stat();
    if (!S_ISREG(status.st_mode)) {
      throw Error(std::format("cannot read '{}': it is {}", path,
                              S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file"));
    }
    size_ = status.st_size;
  }

  const std::string& Name() const override { return file_.Path(); }
  std::uint64_t Size() const override { return size_; }
  void ReadAt(std::uint64_t offset, std::span<char> to) const override {
    if (file_.ReadAt(offset, to) != to.size()) {
      throw SystemError(std::format("'{}' shrank while it was read", Name()), EIO);
    }
  }

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace

std::shared_ptr<const ByteSource> OpenInput(const std::string& path) {
  if (path.find("://") != std::string::npos) {
    throw UsageError(std::format("'{}' is a URL, and only local files can be read", path));
  }
  return std::make_shared<InputFile>(path);
}

}  // namespace sheaf

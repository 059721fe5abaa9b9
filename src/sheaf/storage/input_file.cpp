#include "sheaf/storage/input_file.hpp"

#include <fcntl.h>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {
namespace {

class InputFile final : public Origin {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit InputFile(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
    const struct stat status = file_.Stat();
    if (!S_ISREG(status.st_mode)) {
      throw Error(Format("cannot read '{}': it is {}", path,
                         S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file"));
    }
    size_ = status.st_size;
    // No user can set the time of the last change.
    stamp_ = Format("{} {}.{:09} {}.{:09}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                    status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }

  const std::string& Name() const override { return file_.Path(); }
  std::uint64_t Size() const override { return size_; }
  Stamp GetStamp() const override { return {.text = stamp_, .isExact = true}; }
  void ReadAt(std::uint64_t offset, std::span<char> to) const override {
    if (file_.ReadAt(offset, to) != to.size()) {
      throw SystemError(Format("'{}' shrank while it was read", Name()), EIO);
    }
  }

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::string stamp_;
};

}  // namespace

std::shared_ptr<const Origin> OpenInput(const std::string& path) {
  if (!SchemeOf(path).empty()) {
    throw UsageError(Format("'{}' is a URL, and only a file can be read here", Redact(path)));
  }
  return std::make_shared<InputFile>(path);
}

}  // namespace sheaf

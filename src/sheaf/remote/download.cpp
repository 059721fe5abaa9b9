#include "sheaf/remote/download.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

std::shared_ptr<const Download> Download::Of(const std::string& identity, std::uint64_t size, const Fill& fill) {
  struct Downloads {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<const Download>> byIdentity;
    std::shared_ptr<const Download> latest;
  };
  static const PerProcess<Downloads> kAll([] { return std::make_shared<Downloads>(); });
  const std::scoped_lock lock(kAll->mutex);
  if (auto known = kAll->byIdentity[identity].lock()) return known;
  kAll->latest.reset();
  const auto download = std::make_shared<Download>(size);
  fill(download->bytes_);
  kAll->byIdentity[identity] = kAll->latest = download;
  return download;
}

Download::Download(std::uint64_t size) {
  const std::string folder = Variable("TMPDIR").empty() ? "/tmp" : Variable("TMPDIR");
  const std::string path = Format("{}/sheaf-download-{:016x}", folder, RandomNumber());
  const Descriptor file(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  unlink(path.c_str());
  // A full disk must show now, and not as a signal when the memory is written to.
  if (const int code = posix_fallocate(file.Get(), 0, static_cast<off_t>(size)); code != 0) {
    throw SystemError(Format("cannot make room for a download in '{}' (TMPDIR)", folder), code);
  }
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.Get(), 0);
  if (memory == MAP_FAILED) throw SystemError(Format("cannot map a download in '{}' (TMPDIR)", folder), errno);
  bytes_ = {static_cast<char*>(memory), size};
}

Download::~Download() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace sheaf

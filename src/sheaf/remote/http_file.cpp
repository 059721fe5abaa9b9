// A file on a web server, read by range requests.
#include <algorithm>
#include <map>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/download.hpp"
#include "sheaf/remote/grid_credentials.hpp"
#include "sheaf/remote/remote_file.hpp"

namespace sheaf {
namespace {

/// Some servers let each of their redirects serve once only.
constexpr int kMostFailedShortcuts = 3;

std::string AsHttp(const std::string& url) {
  const std::string scheme = SchemeOf(url);
  return Format("{}://{}", scheme.ends_with('s') ? "https" : "http", AddressOf(url));
}

class HttpFile final : public VectorSource<Origin> {
 public:
  HttpFile(const std::string& url, const Patience& patience)
      : url_(AsHttp(url)),
        name_(Redact(url)),
        warn_(patience.warn),
        clients_([settings = GridSettings(url_, patience)] { return std::make_unique<HttpClient>(settings); }, true) {
    first_ = FetchStart(start_, {});
    if (first_.status == 416) return;  // It is empty.
    RequireSuccess(first_);
    if (!first_.version.size) throw Error(Format("cannot read '{}': the server does not tell its size", name_));
    size_ = *first_.version.size;
    start_.resize(std::min<std::uint64_t>(start_.size(), size_));
    replicas_.emplace(Redact(first_.url), first_.version);
    if (first_.url != url_) shortcut_ = first_.url;
  }

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  /// Many servers make the entity tag of size and time.
  Stamp GetStamp() const override {
    return {.text = Format("{} {} {}", name_, first_.version.entityTag, first_.version.modified)};
  }
  Bytes GetVersion() const override {
    const HttpExchange::Version& version = first_.version;
    return MakeVersion(size_, start_, Redact(first_.url),
                       version.entityTag.empty() ? version.modified : version.entityTag);
  }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    Transfer([&] {
      if (first_.status == 206) {
        Fetch(parts);
        return;
      }
      const ByteView whole = Downloaded()->View();
      for (const ReadPart& part : parts) whole.copy(part.to.data(), part.to.size(), part.offset);
    });
    return 0;
  }

 private:
  /// Not HEAD, which a URL that is signed for GET does not allow.
  HttpExchange::Answer FetchStart(Bytes& start, const std::string& shortcut) const {
    const ReadPart part{.offset = 0, .to = start};
    HttpExchange exchange{.url = url_, .shortcut = shortcut, .parts = {&part, 1}};
    clients_.Use([&](HttpClient& client) { client.Run({&exchange, 1}); });
    return std::move(exchange.answer);
  }

  void Fetch(std::span<const ReadPart> parts) const {
    std::vector<HttpExchange> exchanges = RangeRequests(url_, parts);
    if (exchanges.empty()) return;
    std::unique_lock lock(mutex_);
    const bool takesShortcut = !shortcut_.empty() && failedShortcuts_ < kMostFailedShortcuts;
    for (HttpExchange& exchange : exchanges) exchange.shortcut = takesShortcut ? shortcut_ : "";
    lock.unlock();
    clients_.Use([&](HttpClient& client) { client.Run(exchanges); });

    for (const HttpExchange& exchange : exchanges) {
      if (exchange.answer.status == 416) ThrowChanged(name_);
      RequireSuccess(exchange.answer);
      RequireSameFile(exchange.answer);
      if (!exchange.answer.hasAllParts) throw Error(Format("the server sent less of '{}' than was asked", name_));
    }
    const HttpExchange& last = exchanges.back();
    // A time in whole seconds, if there is one, does not tell two versions apart.
    if (last.answer.version.entityTag.empty()) RequireSameStart(last.answer.url);
    lock.lock();
    if (takesShortcut) failedShortcuts_ = last.shortcut.empty() ? failedShortcuts_ + 1 : 0;
    shortcut_ = last.answer.url == url_ ? "" : last.answer.url;
  }

  /// Each replica has a tag and a time of its own, which must stay as they were.
  void RequireSameFile(const HttpExchange::Answer& answer) const {
    const std::string place = Redact(answer.url);
    std::unique_lock lock(mutex_);
    const auto known = replicas_.find(place);
    const bool isNew = known == replicas_.end();
    const bool isSame = isNew ? answer.version.size == size_ : answer.version == known->second;
    lock.unlock();
    if (!isSame) ThrowChanged(name_);
    if (!isNew) return;
    RequireSameStart(answer.url);
    lock.lock();
    replicas_.emplace(place, answer.version);
  }

  void RequireSameStart(const std::string& url) const {
    Bytes start(start_.size(), '\0');
    const HttpExchange::Answer answer = FetchStart(start, url == url_ ? "" : url);
    if (answer.status != 416) RequireSuccess(answer);
    if (start != start_) ThrowChanged(name_);
  }

  /// A server without ranges would send all that lies before each of them.
  std::shared_ptr<const Download> Downloaded() const {
    const std::scoped_lock lock(downloading_);
    if (download_) return download_;
    return download_ = Download::Of(name_ + GetVersion(), size_, [&](std::span<char> to) {
             warn_(Format("the server of '{}' sends no ranges, so this process downloads all of it, {}", name_,
                          FormatVolume(static_cast<double>(size_))));
             const ReadPart all{.offset = 0, .to = to};
             Fetch({&all, 1});
           });
  }

  void RequireSuccess(const HttpExchange::Answer& answer) const {
    if (answer.IsSuccess()) return;
    const char* meaning = answer.status == 404 ? ", not found" : "";
    if (answer.status == 401 || answer.status == 403) {
      meaning = SchemeOf(url_) == "https" ? "; check your token or proxy certificate"
                                          : "; a token or proxy certificate goes only to https:// and davs://";
    }
    throw Error(Format("cannot read '{}': the server answers {}{}", name_, answer.status, meaning));
  }

  std::string url_;
  std::string name_;
  Warn warn_;
  mutable Pool<HttpClient> clients_;
  HttpExchange::Answer first_;
  std::uint64_t size_ = 0;
  Bytes start_ = Bytes(kFileStartSize, '\0');

  mutable std::mutex mutex_;  ///< Guards the three below.
  mutable std::map<std::string, HttpExchange::Version> replicas_;
  mutable std::string shortcut_;  ///< Where the last redirect led.
  mutable int failedShortcuts_ = 0;

  mutable std::mutex downloading_;  ///< Guards the one below.
  mutable std::shared_ptr<const Download> download_;
};

}  // namespace

std::shared_ptr<const Origin> OpenHttpFile(const std::string& url, const Patience& patience) {
  return std::make_shared<HttpFile>(url, patience);
}

}  // namespace sheaf

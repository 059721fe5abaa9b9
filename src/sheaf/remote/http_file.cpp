// A file on a web server, read by range requests.
#include <algorithm>
#include <fstream>

#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/http_client.hpp"
#include "sheaf/remote/remote_file.hpp"

namespace sheaf {
namespace {

/// The grid's credentials, by the variables that ROOT reads too. They go over TLS only.
HttpSettings SettingsFor(const std::string& url, std::uint64_t timeout) {
  HttpSettings settings{.timeout = static_cast<double>(timeout), .followsRedirects = true};
  if (SchemeOf(url) != "https") return settings;
  settings.bearerToken = Variable("BEARER_TOKEN");
  if (settings.bearerToken.empty()) std::ifstream(Variable("BEARER_TOKEN_FILE")) >> settings.bearerToken;
  settings.clientCertificate = Variable("X509_USER_PROXY");
  settings.authorityFolder = Variable("X509_CERT_DIR");
  settings.authorityFile = Variable("SSL_CERT_FILE");
  return settings;
}

class HttpFile final : public VectorSource<Origin> {
 public:
  HttpFile(const std::string& url, std::uint64_t timeout)
      : url_(url),
        name_(Redact(url)),
        clients_([settings = SettingsFor(url, timeout)] { return std::make_unique<HttpClient>(settings); }, true) {
    // Not HEAD, which a URL that is signed for GET does not allow.
    const ReadPart part{.offset = 0, .to = start_};
    HttpExchange exchange{.url = url_, .parts = {&part, 1}};
    clients_.Use([&](HttpClient& client) { client.Run({&exchange, 1}); });
    first_ = std::move(exchange.answer);
    if (first_.status == 416) return;  // It is empty.
    RequireSuccess(first_);
    if (!first_.size) throw Error(Format("cannot read '{}': the server does not tell its size", name_));
    size_ = *first_.size;
    start_.resize(std::min<std::uint64_t>(start_.size(), size_));
  }

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return size_; }
  /// Many servers make the entity tag of size and time.
  Stamp GetStamp() const override { return {.text = Format("{} {} {}", name_, first_.entityTag, first_.modified)}; }
  Bytes GetVersion() const override { return MakeVersion(size_, start_, "", first_.entityTag + first_.modified); }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    Transfer([&] {
      Fetch(parts);
      if (!first_.entityTag.empty() || start_.empty()) return;
      // A time in whole seconds, if there is one, does not tell two versions apart.
      Bytes start(start_.size(), '\0');
      const ReadPart part{.offset = 0, .to = start};
      Fetch({&part, 1});
      if (start != start_) ThrowChanged(name_);
    });
    return 0;
  }

 private:
  void Fetch(std::span<const ReadPart> parts) const {
    std::vector<HttpExchange> exchanges = RangeRequests(url_, parts);
    clients_.Use([&](HttpClient& client) { client.Run(exchanges); });
    for (const HttpExchange& exchange : exchanges) {
      const HttpExchange::Answer& answer = exchange.answer;
      if (answer.status != 416) RequireSuccess(answer);
      if (answer.size != first_.size || answer.entityTag != first_.entityTag || answer.modified != first_.modified) {
        ThrowChanged(name_);
      }
      if (!answer.hasAllParts) throw Error(Format("the server sent less of '{}' than was asked", name_));
    }
  }

  void RequireSuccess(const HttpExchange::Answer& answer) const {
    if (answer.IsSuccess()) return;
    throw Error(Format("cannot read '{}': the server answers {}{}", name_, answer.status,
                       answer.status == 404 ? ", not found" : ""));
  }

  std::string url_;
  std::string name_;
  mutable Pool<HttpClient> clients_;
  HttpExchange::Answer first_;
  std::uint64_t size_ = 0;
  Bytes start_ = Bytes(kFileStartSize, '\0');
};

}  // namespace

std::shared_ptr<const Origin> OpenHttpFile(const std::string& url, const Patience& patience) {
  return std::make_shared<HttpFile>(url, patience.Timeout());
}

}  // namespace sheaf

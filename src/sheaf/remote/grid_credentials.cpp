#include "sheaf/remote/grid_credentials.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <mutex>
#include <sstream>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

constexpr const char* kGridAuthorities = "/etc/grid-security/certificates";

std::string FirstWord(std::istream&& text) {
  std::string word;
  std::move(text) >> word;
  return word;
}

/// `path`, or nothing unless it is the user's own file: anyone can make one of that name in /tmp.
std::string IfOwn(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() ? path : "";
}

std::string NamedToken() {
  const std::string token = FirstWord(std::istringstream(Variable("BEARER_TOKEN")));
  return token.empty() ? FirstWord(std::ifstream(Variable("BEARER_TOKEN_FILE"))) : token;
}

/// In the order of WLCG's bearer token discovery.
std::string DiscoverToken() {
  std::string token = NamedToken();
  for (const std::string& folder : {Variable("XDG_RUNTIME_DIR"), std::string("/tmp")}) {
    if (!token.empty() || folder.empty()) continue;
    token = FirstWord(std::ifstream(IfOwn(Format("{}/bt_u{}", folder, geteuid()))));
  }
  return token;
}

class WebService final : public HttpService {
 public:
  explicit WebService(bool hasTls) : hasTls_(hasTls) {
    if (hasTls) credentials_ = {.bearerToken = NamedToken(), .clientCertificate = Variable("X509_USER_PROXY")};
  }

  HttpCredentials Credentials() override {
    const std::scoped_lock lock(mutex_);
    return credentials_;
  }

  Verdict Judge(const HttpCredentials& used, const HttpExchange::Answer& answer) override {
    const std::scoped_lock lock(mutex_);
    hasServed_ |= answer.IsSuccess();
    const bool isRefused = answer.status == 401 || answer.status == 403;
    // A server that insists on a certificate breaks off the handshake.
    if (!hasTls_ || (!isRefused && (answer.status != 0 || hasServed_))) return Verdict::kAsUsual;
    if (credentials_.clientCertificate.empty()) {
      credentials_.clientCertificate = IfOwn(Format("/tmp/x509up_u{}", geteuid()));
    }
    if (const std::string token = isRefused ? DiscoverToken() : ""; !token.empty()) credentials_.bearerToken = token;
    return credentials_ == used ? Verdict::kAsUsual : Verdict::kRenewed;
  }

 private:
  bool hasTls_;
  std::mutex mutex_;  ///< Guards the members below.
  HttpCredentials credentials_;
  bool hasServed_ = false;
};

}  // namespace

HttpSettings GridSettings(const std::string& url, const Patience& patience) {
  std::string authorities = Variable("X509_CERT_DIR");
  if (authorities.empty() && access(kGridAuthorities, X_OK) == 0) authorities = kGridAuthorities;
  return {.patience = patience,
          .followsRedirects = true,
          .service = std::make_shared<WebService>(SchemeOf(url) == "https"),
          .authorityFile = Variable("SSL_CERT_FILE"),
          .authorityFolder = authorities};
}

}  // namespace sheaf

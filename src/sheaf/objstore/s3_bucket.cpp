#include "sheaf/objstore/s3_bucket.hpp"

#include <mutex>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/aws_profile.hpp"
#include "sheaf/remote/xml.hpp"

namespace sheaf {
namespace {

/// Amazon, MinIO and Ceph each have their own words for it.
bool MayMeanExpiry(const std::string& code) {
  return code == "ExpiredToken" || code == "TokenRefreshRequired" || code == "InvalidToken" ||
         code == "InvalidTokenId" || code == "InvalidAccessKeyId";
}

class S3Service final : public HttpService {
 public:
  explicit S3Service(HttpCredentials keys) : keys_(std::move(keys)) {}

  HttpCredentials Credentials() override {
    const std::scoped_lock lock(mutex_);
    return keys_;
  }

  Verdict Judge(const HttpCredentials& used, const HttpExchange::Answer& answer) override {
    const std::scoped_lock lock(mutex_);
    if (answer.IsSuccess() || answer.status == 404) accepted_ = used;
    if (answer.status / 100 != 4 || answer.status == 404) return Verdict::kAsUsual;
    const std::string code = XmlElement::Parse(answer.text).TextOf("Code");
    if (code == "RequestTimeout" || code == "IncompleteBody" || code == "BadDigest" || code == "OperationAborted" ||
        code == "ConditionalRequestConflict" || code == "RequestTimeTooSkewed") {
      // A signature also grows too old while its request is held up. If none was accepted, the clock is wrong.
      return code != "RequestTimeTooSkewed" || accepted_ ? Verdict::kMayPass : Verdict::kAsUsual;
    }
    const bool mayHaveExpired = MayMeanExpiry(code) || (answer.status == 403 && accepted_ == used);
    if (used.user.empty() || !mayHaveExpired) return Verdict::kAsUsual;
    if (keys_ == used) Renew();
    if (keys_ != used && (accepted_ || !std::exchange(hasRenewed_, true))) return Verdict::kRenewed;
    // Whatever renews the files may be late.
    return MayMeanExpiry(code) && accepted_ && !AwsProfile::HasFixedKeys() ? Verdict::kMayPass : Verdict::kAsUsual;
  }

 private:
  /// Files that are being rewritten leave the old keys for now.
  void Renew() {
    Failure().Catch([&] {
      if (HttpCredentials keys = AwsProfile().Keys(); !keys.user.empty()) keys_ = std::move(keys);
    });
  }

  std::mutex mutex_;  ///< Guards the members below.
  HttpCredentials keys_;
  std::optional<HttpCredentials> accepted_;  ///< The latest that the server has.
  bool hasRenewed_ = false;                  ///< Before it has accepted any.
};

}  // namespace

S3Bucket::S3Bucket(const std::string& address, const Patience& patience) {
  std::tie(name_, prefix_) = SplitAddress(address);
  if (const std::string path = Format("/{}/", address);
      path.find("/../") != std::string::npos || path.find("/./") != std::string::npos) {
    throw UsageError(Format("'s3://{}' has a part '.' or '..', which would lead to another place", address));
  }
  const AwsProfile profile;
  const HttpCredentials keys = profile.Keys();
  region_ = profile.Region();
  endpoint_ = profile.Endpoint();
  if (!keys.user.empty()) keysOrigin_ = profile.KeysOrigin();
  if (keys.user.empty() && endpoint_.empty()) {
    throw Error(
        "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile in ~/.aws/credentials, or for a "
        "public bucket AWS_ENDPOINT_URL");
  }
  if (endpoint_.empty()) endpoint_ = Format("https://s3.{}.amazonaws.com", region_);
  if (!SchemeOf(endpoint_).starts_with("http")) throw Error("AWS_ENDPOINT_URL must start with http:// or https://");
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  http_ = {
      .patience = patience, .service = std::make_shared<S3Service>(keys), .authorityFile = profile.AuthorityFile()};
  if (const auto attempts = ParseInteger(profile.MostAttempts()); attempts > 0) http_.mostAttempts = *attempts;
}

bool S3Bucket::HasTls() const { return SchemeOf(endpoint_) == "https"; }

std::string S3Bucket::Url() const { return Format("{}/{}", endpoint_, Escape(name_, "-._~")); }

std::string S3Bucket::Url(const std::string& blob) const {
  return Format("{}/{}", Url(), Escape(prefix_ + blob, "-._~/"));
}

void S3Bucket::Expect(const HttpExchange::Answer& answer, const std::string& action, const std::string& blob,
                      bool mayBeAbsent) const {
  if (answer.IsSuccess()) return;
  const XmlElement error = XmlElement::Parse(answer.text);
  const std::string code = error.TextOf("Code");
  if (mayBeAbsent && ((answer.status == 404 && code != "NoSuchBucket") || answer.status == 416)) return;

  const std::string region = answer.bucketRegion.empty() ? error.TextOf("Region") : answer.bucketRegion;
  const bool isMisdirected = answer.status / 100 == 3 || code.starts_with("Authorization");
  std::string advice;
  if (isMisdirected && !region.empty() && region != region_) {
    advice = Format("; the bucket is in another region, so set AWS_REGION={}", Escape(region, "-"));
  } else if (answer.status / 100 == 3) {
    const std::string endpoint = Escape(error.TextOf("Endpoint"), "-.:");
    advice = Format("; the bucket is served {}{}, so check AWS_REGION and AWS_ENDPOINT_URL",
                    endpoint.empty() ? "elsewhere" : "by ", endpoint);
  } else if (code == "RequestTimeTooSkewed") {
    advice = "; check this machine's clock";
  } else if (answer.status == 403 || MayMeanExpiry(code)) {
    advice = keysOrigin_.empty() ? "; no keys were found" : Format("; check the keys in {}", keysOrigin_);
    if (action == "read" && (code == "AccessDenied" || code.empty())) {
      advice += "; without the right s3:ListBucket, this is also the answer if the object does not exist";
    }
  }
  // Not the server's message, which can quote the credentials.
  Fail(action, blob, Format("answers {} {}{}", answer.status, Escape(code, "."), advice));
}

void S3Bucket::Fail(const std::string& action, const std::string& blob, const std::string& deed) const {
  throw IoError(Format("cannot {} 's3://{}/{}{}': {} {}", action, name_, prefix_, blob, Redact(endpoint_), deed));
}

}  // namespace sheaf

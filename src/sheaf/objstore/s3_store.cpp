// A store in an S3 bucket, with an object for each blob. libcurl signs the requests.
#include <algorithm>
#include <ctime>

#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/remote/http_client.hpp"

namespace sheaf {
namespace {

constexpr std::string_view kUnreserved = "-._~";

std::string FirstOf(std::initializer_list<const char*> variables, const std::string& otherwise = {}) {
  for (const char* name : variables) {
    if (std::string value = Variable(name); !value.empty()) return value;
  }
  return otherwise;
}

/// The text of the next such element, which `xml` is moved past. S3's answers have no attributes on those read here.
std::optional<std::string_view> NextElement(std::string_view& xml, std::string_view tag) {
  const std::size_t open = xml.find(Format("<{}>", tag));
  const std::size_t close = xml.find(Format("</{}>", tag), open);
  if (close == std::string_view::npos) return std::nullopt;
  const std::string_view text = xml.substr(0, close).substr(open + tag.size() + 2);
  xml.remove_prefix(close);
  return text;
}

std::string Element(std::string_view xml, std::string_view tag) {
  return std::string(NextElement(xml, tag).value_or(""));
}

double ParseTime(const std::string& text) {
  std::tm parts{};
  return strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr ? 0 : static_cast<double>(timegm(&parts));
}

/// A place in a bucket, as the AWS variables describe the way to it.
class Bucket {
 public:
  Bucket(const std::string& address, double timeout) {
    std::tie(name_, prefix_) = SplitAddress(address);
    const std::string region = FirstOf({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1");
    endpoint_ = FirstOf({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
    http_ = {.timeout = timeout,
             .user = Variable("AWS_ACCESS_KEY_ID"),
             .password = Variable("AWS_SECRET_ACCESS_KEY"),
             .authorityFile = Variable("AWS_CA_BUNDLE")};
    if (http_.user.empty() != http_.password.empty() || (http_.user.empty() && endpoint_.empty())) {
      throw Error("S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or for a public bucket AWS_ENDPOINT_URL");
    }
    if (endpoint_.empty()) endpoint_ = Format("https://s3.{}.amazonaws.com", region);
    if (!SchemeOf(endpoint_).starts_with("http")) throw Error("AWS_ENDPOINT_URL must start with http:// or https://");
    while (endpoint_.ends_with('/')) endpoint_.pop_back();
    if (const auto attempts = ParseInteger(Variable("AWS_MAX_ATTEMPTS")); attempts > 0) http_.attempts = *attempts;
    if (http_.user.empty()) return;
    http_.awsRegion = region;
    http_.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");  // Pages have checksums of their own.
    if (const std::string token = Variable("AWS_SESSION_TOKEN"); !token.empty()) {
      http_.headers.push_back("x-amz-security-token: " + token);
    }
  }

  const HttpSettings& Http() const { return http_; }
  const std::string& Prefix() const { return prefix_; }
  std::string Url() const { return Format("{}/{}", endpoint_, Escape(name_, kUnreserved)); }
  std::string Url(const std::string& blob) const { return Format("{}/{}", Url(), Escape(prefix_ + blob, "-._~/")); }

  /// Throws unless the answer is success or, if that is allowed, that the object or range is not there.
  void Expect(const HttpExchange::Answer& answer, const char* action, const std::string& blob, bool mayBeAbsent) const {
    const std::string code = Element(answer.text, "Code");
    const bool isAbsent = (answer.status == 404 && code != "NoSuchBucket") || answer.status == 416;
    if (answer.IsSuccess() || (mayBeAbsent && isAbsent)) return;
    // Not the server's message, which can quote the credentials.
    throw Error(Format("cannot {} 's3://{}/{}{}': {} answers {} {}{}", action, name_, prefix_, blob, Redact(endpoint_),
                       answer.status, Escape(code, "."), answer.status == 403 ? "; check the AWS_* variables" : ""));
  }

 private:
  std::string name_;
  std::string prefix_;
  std::string endpoint_;
  HttpSettings http_;
};

class S3Queue final : public Queue {
 public:
  explicit S3Queue(const Bucket& bucket) : bucket_(&bucket), client_(bucket.Http()) {}

  void Write(std::span<const Put> puts) override {
    std::vector<HttpExchange> exchanges;
    for (const Put& put : puts) {
      exchanges.push_back({.method = HttpExchange::Method::kPut, .url = bucket_->Url(put.id.name)});
      for (const auto& value : put.values) std::ranges::copy(value, std::back_inserter(exchanges.back().body));
    }
    client_.Run(exchanges);
    for (std::size_t i = 0; i < puts.size(); ++i) bucket_->Expect(exchanges[i].answer, "write", puts[i].id.name, false);
  }

  void Read(std::span<Get> gets) override {
    std::vector<HttpExchange> exchanges;
    std::vector<Get*> owners;
    for (Get& get : gets) {
      std::ranges::move(RangeRequests(bucket_->Url(get.id.name), get.parts), std::back_inserter(exchanges));
      owners.resize(exchanges.size(), &get);
      get.isMissing = false;
    }
    client_.Run(exchanges);
    for (std::size_t i = 0; i < exchanges.size(); ++i) {
      bucket_->Expect(exchanges[i].answer, "read", owners[i]->id.name, true);
      if (!exchanges[i].answer.hasAllParts) owners[i]->isMissing = true;
    }
  }

 private:
  const Bucket* bucket_;
  HttpClient client_;
};

class S3Store final : public Store {
 public:
  S3Store(const std::string& address, double timeout)
      : bucket_(address, timeout), clients_([this] { return std::make_unique<HttpClient>(bucket_.Http()); }, true) {}

  std::string Kind() const override { return "s3"; }
  std::unique_ptr<Queue> OpenQueue() override { return std::make_unique<S3Queue>(bucket_); }
  std::uint64_t NewGeneration() override { return RandomNumber(); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    std::vector<ListedBlob> blobs;
    for (std::string next;;) {
      HttpExchange exchange{.url = Format("{}?{}encoding-type=url&list-type=2&prefix={}", bucket_.Url(), next,
                                          Escape(bucket_.Prefix() + folder, kUnreserved))};
      clients_.Use([&](HttpClient& client) { client.Run({&exchange, 1}); });
      bucket_.Expect(exchange.answer, "list", folder, false);
      const std::string& page = exchange.answer.text;
      for (std::string_view rest = page; const auto entry = NextElement(rest, "Contents");) {
        std::string key = Element(*entry, "Key");
        std::ranges::replace(key, '+', ' ');
        key = Unescape(key);
        if (!key.starts_with(bucket_.Prefix()) || !keep(key.erase(0, bucket_.Prefix().size()))) continue;
        blobs.push_back({.name = key,
                         .size = static_cast<std::uint64_t>(ParseInteger(Element(*entry, "Size")).value_or(0)),
                         .modified = ParseTime(Element(*entry, "LastModified"))});
      }
      const std::string token = Element(page, "NextContinuationToken");
      if (Element(page, "IsTruncated") != "true") return blobs;
      if (token.empty()) throw Error("the S3 server cut a listing short, and gave no way to continue it");
      next = Format("continuation-token={}&", Escape(token, kUnreserved));
    }
  }

  std::vector<std::string> Names(const std::string& folder) override {
    std::vector<std::string> names;
    const auto isChild = [&](const std::string& name) { return name.find('/', folder.size()) == std::string::npos; };
    for (ListedBlob& blob : List(folder, isChild)) names.push_back(std::move(blob.name));
    return names;
  }

  void Remove(std::span<const std::string> names) override {
    std::vector<std::string> blobs;
    std::ranges::copy_if(names, std::back_inserter(blobs),
                         [](const std::string& name) { return !name.ends_with('/'); });
    std::vector<HttpExchange> exchanges(blobs.size());
    std::ranges::transform(blobs, exchanges.begin(), [&](const std::string& blob) {
      return HttpExchange{.method = HttpExchange::Method::kDelete, .url = bucket_.Url(blob)};
    });
    clients_.Use([&](HttpClient& client) { client.Run(exchanges); });
    for (std::size_t i = 0; i < blobs.size(); ++i) bucket_.Expect(exchanges[i].answer, "remove", blobs[i], true);
  }

 private:
  Bucket bucket_;
  Pool<HttpClient> clients_;
};

std::unique_ptr<Store> OpenS3Store(const std::string& address, const StoreSettings& settings) {
  return std::make_unique<S3Store>(address, settings.patience.Timeout());
}

}  // namespace

StoreKind S3Kind() { return {.scheme = "s3", .title = "S3", .form = "s3://BUCKET/NAME", .open = OpenS3Store}; }

}  // namespace sheaf

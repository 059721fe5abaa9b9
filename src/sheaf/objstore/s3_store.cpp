// A store in an S3 bucket, with an object for each blob. libcurl signs the requests.
#include <TBase64.h>
#include <TMD5.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/s3_bucket.hpp"
#include "sheaf/remote/xml.hpp"

namespace sheaf {
namespace {

constexpr std::string_view kUnreserved = "-._~";
constexpr std::size_t kMostKeysInRemoval = 1000;

double ParseTime(const std::string& text) {
  std::tm parts{};
  return strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr ? 0 : static_cast<double>(timegm(&parts));
}

/// The one checksum that every S3 server knows. It refuses a body that does not have it.
void AddDigest(HttpExchange& exchange) {
  TMD5 sum;
  for (const ByteView piece : exchange.body) sum.Update(reinterpret_cast<const UChar_t*>(piece.data()), piece.size());
  std::array<UChar_t, 16> digest{};
  sum.Final(digest.data());
  const TString text = TBase64::Encode(reinterpret_cast<const char*>(digest.data()), digest.size());
  exchange.headers.push_back(Format("Content-MD5: {}", text.Data()));
}

class S3Queue final : public Queue {
 public:
  explicit S3Queue(const S3Bucket& bucket) : bucket_(&bucket), client_(bucket.Http()) {}

  void Write(std::span<const Put> puts) override {
    std::vector<HttpExchange> exchanges;
    for (const Put& put : puts) {
      exchanges.push_back({.method = HttpExchange::Method::kPut, .url = bucket_->Url(put.id.name)});
      for (const auto& value : put.values) std::ranges::copy(value, std::back_inserter(exchanges.back().body));
      if (!bucket_->HasTls() && !put.isCached) AddDigest(exchanges.back());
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
  const S3Bucket* bucket_;
  HttpClient client_;
};

class S3Store final : public Store {
 public:
  S3Store(const std::string& address, const Patience& patience)
      : bucket_(address, patience), clients_([this] { return std::make_unique<HttpClient>(bucket_.Http()); }, true) {}

  std::string Kind() const override { return "s3"; }
  std::unique_ptr<Queue> OpenQueue() override { return std::make_unique<S3Queue>(bucket_); }
  std::uint64_t NewGeneration() override { return RandomNumber(); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    std::vector<ListedBlob> blobs;
    for (std::string token;;) {
      const XmlElement page = ListPage(folder, token);
      const bool isEncoded = page.TextOf("EncodingType") == "url";  // Not every server does as it is asked.
      for (const XmlElement& entry : page.children) {
        if (entry.name != "Contents") continue;
        std::string key = entry.TextOf("Key");
        if (isEncoded) std::ranges::replace(key, '+', ' ');
        if (isEncoded) key = Unescape(key);
        if (!key.starts_with(bucket_.Prefix())) bucket_.Fail("list", folder, "lists a key that was not asked for");
        if (!keep(key.erase(0, bucket_.Prefix().size()))) continue;
        blobs.push_back({.name = key,
                         .size = static_cast<std::uint64_t>(ParseInteger(entry.TextOf("Size")).value_or(0)),
                         .modified = ParseTime(entry.TextOf("LastModified"))});
      }
      if (Normalize(page.TextOf("IsTruncated")) != "true") return blobs;
      const std::string previous = std::exchange(token, page.TextOf("NextContinuationToken"));
      if (token.empty() || token == previous) bucket_.Fail("list", folder, "cuts the list short, with no way to go on");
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
    for (std::span<const std::string> rest = blobs; !rest.empty();) {
      const auto batch = rest.first(std::min(rest.size(), kMostKeysInRemoval));
      // That also serves where a server has no such request, and names the blob that it keeps.
      if (batch.size() == 1 || !RemoveAtOnce(batch)) RemoveEach(batch);
      rest = rest.subspan(batch.size());
    }
  }

 private:
  void Run(std::span<HttpExchange> exchanges) {
    clients_.Use([&](HttpClient& client) { client.Run(exchanges); });
  }

  XmlElement ListPage(const std::string& folder, const std::string& token) {
    const std::string next = token.empty() ? "" : Format("continuation-token={}&", Escape(token, kUnreserved));
    HttpExchange exchange{.url = Format("{}?{}encoding-type=url&list-type=2&prefix={}", bucket_.Url(), next,
                                        Escape(bucket_.Prefix() + folder, kUnreserved))};
    Run({&exchange, 1});
    bucket_.Expect(exchange.answer, "list", folder, false);
    XmlElement page = XmlElement::Parse(exchange.answer.text);
    if (page.name != "ListBucketResult") bucket_.Fail("list", folder, "answers with something else than S3's list");
    return page;
  }

  /// Returns whether all are gone.
  bool RemoveAtOnce(std::span<const std::string> blobs) {
    std::string body = R"(<Delete xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Quiet>true</Quiet>)";
    for (const std::string& blob : blobs) {
      body += Format("<Object><Key>{}</Key></Object>", EscapeXml(bucket_.Prefix() + blob));
    }
    body += "</Delete>";
    HttpExchange exchange{.method = HttpExchange::Method::kPost,
                          .url = bucket_.Url() + "?delete=",
                          .headers = {"Content-Type: application/xml"},
                          .body = {body}};
    AddDigest(exchange);
    Run({&exchange, 1});
    const XmlElement result = XmlElement::Parse(exchange.answer.text);
    return exchange.answer.IsSuccess() && result.name == "DeleteResult" &&
           std::ranges::count(result.children, "Error", &XmlElement::name) == 0;
  }

  void RemoveEach(std::span<const std::string> blobs) {
    std::vector<HttpExchange> exchanges(blobs.size());
    std::ranges::transform(blobs, exchanges.begin(), [&](const std::string& blob) {
      return HttpExchange{.method = HttpExchange::Method::kDelete, .url = bucket_.Url(blob)};
    });
    Run(exchanges);
    for (std::size_t i = 0; i < blobs.size(); ++i) bucket_.Expect(exchanges[i].answer, "remove", blobs[i], true);
  }

  S3Bucket bucket_;
  Pool<HttpClient> clients_;
};

std::unique_ptr<Store> OpenS3Store(const std::string& address, const StoreSettings& settings) {
  return std::make_unique<S3Store>(address, settings.patience);
}

}  // namespace

StoreKind S3Kind() { return {.scheme = "s3", .title = "S3", .form = "s3://BUCKET/NAME", .open = OpenS3Store}; }

}  // namespace sheaf

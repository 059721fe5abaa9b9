#include "sheaf/remote/aws_profile.hpp"

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

using Section = std::map<std::string, std::string>;

std::string Trimmed(const std::string& text) {
  constexpr const char* kBlanks = " \t\r";
  const std::size_t first = text.find_first_not_of(kBlanks);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

/// AWS's dialect of INI: what is indented below a key without a value, such as "s3 =", becomes "s3.KEY".
std::map<std::string, Section> ReadSharedFile(const char* variable, const char* leaf) {
  std::string path = Variable(variable).empty() ? Format("~/.aws/{}", leaf) : Variable(variable);
  if (path.starts_with("~/")) path.replace(0, 1, Variable("HOME"));
  std::map<std::string, Section> sections;
  std::string section;
  std::string group;
  std::size_t groupIndent = 0;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::string text = Trimmed(line);
    if (text.empty() || text.starts_with('#') || text.starts_with(';')) continue;
    const std::size_t indent = line.find(text);
    if (indent <= groupIndent) group.clear();
    if (text.starts_with('[')) {
      section = Trimmed(text.substr(1, text.find(']') - 1));
      std::erase(section, '"');
      sections[section];
    } else if (const std::size_t equals = text.find_first_of("=:"); equals != std::string::npos) {
      const std::string key = Normalize(text.substr(0, equals));
      const std::string& value = sections[section][group + key] = Trimmed(text.substr(equals + 1));
      if (!value.empty() || !group.empty()) continue;
      group = key + '.';
      groupIndent = indent;
    }
  }
  return sections;
}

}  // namespace

AwsProfile::AwsProfile() : name_(Find({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, {})) {
  if (name_.empty()) name_ = "default";
  auto credentials = ReadSharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  auto config = ReadSharedFile("AWS_CONFIG_FILE", "config");
  const std::string section = name_ == "default" && config.contains(name_) ? name_ : "profile " + name_;
  if (name_ != "default" && !credentials.contains(name_) && !config.contains(section) && !HasFixedKeys()) {
    throw Error(Format("AWS_PROFILE names '{}', which neither AWS's credentials file nor its config file has", name_));
  }
  values_ = credentials[name_];
  if (values_.contains("aws_access_key_id")) values_.try_emplace("aws_session_token");  // Not that of other keys.
  values_.merge(config[section]);
  values_.merge(config["services " + Value("services")]);
}

std::string AwsProfile::Find(std::initializer_list<const char*> variables, const std::string& key) const {
  for (const char* name : variables) {
    if (std::string value = Variable(name); !value.empty()) return value;
  }
  const auto found = values_.find(key);
  return found == values_.end() ? "" : found->second;
}

std::string AwsProfile::Region() const {
  const std::string region = Find({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
  return region.empty() ? "us-east-1" : region;
}

std::string AwsProfile::Endpoint() const {
  const std::string endpoint = Find({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "s3.endpoint_url");
  return endpoint.empty() ? Value("endpoint_url") : endpoint;
}

std::string AwsProfile::AuthorityFile() const { return Find({"AWS_CA_BUNDLE"}, "ca_bundle"); }

std::string AwsProfile::MostAttempts() const { return Find({"AWS_MAX_ATTEMPTS"}, "max_attempts"); }

bool AwsProfile::HasFixedKeys() { return !(Variable("AWS_ACCESS_KEY_ID") + Variable("AWS_SECRET_ACCESS_KEY")).empty(); }

std::string AwsProfile::KeysOrigin() const {
  return HasFixedKeys() ? "the AWS_* variables" : Format("the AWS profile '{}'", name_);
}

HttpCredentials AwsProfile::Keys() const {
  HttpCredentials keys{.user = Value("aws_access_key_id"),
                       .password = Value("aws_secret_access_key"),
                       .sessionToken = Value("aws_session_token")};
  if (HasFixedKeys()) {
    keys = {.user = Variable("AWS_ACCESS_KEY_ID"),
            .password = Variable("AWS_SECRET_ACCESS_KEY"),
            .sessionToken = Variable("AWS_SESSION_TOKEN")};
  } else if (keys.user.empty() && !Value("credential_process").empty()) {
    keys = RunProcess();
  } else if (!Value("role_arn").empty() || (keys.user.empty() && !Value("sso_account_id").empty())) {
    throw Error(
        Format("{} has a role or single sign-on, which sheaf leaves to AWS's tools; use another profile with "
               "'credential_process = aws configure export-credentials --profile {}'",
               KeysOrigin(), name_));
  }
  if (keys.user.empty() != keys.password.empty()) {
    throw Error(
        Format("S3 needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and finds only one in {}", KeysOrigin()));
  }
  if (keys.user.empty()) return {};
  keys.awsRegion = Region();
  return keys;
}

HttpCredentials AwsProfile::RunProcess() const {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the user's own setting.
  std::FILE* output = popen(Value("credential_process").c_str(), "re");
  if (output == nullptr) throw SystemError(Format("cannot run the credential_process of {}", KeysOrigin()), errno);
  const auto answer = nlohmann::json::parse(output, nullptr, false);
  const bool hasSucceeded = pclose(output) == 0;
  const auto text = [&](const char* key) {
    return answer.contains(key) && answer[key].is_string() ? answer[key].get<std::string>() : "";
  };
  if (!hasSucceeded || text("AccessKeyId").empty()) {
    throw Error(Format("the credential_process of {} {}", KeysOrigin(), hasSucceeded ? "gives no keys" : "has failed"));
  }
  return {.user = text("AccessKeyId"), .password = text("SecretAccessKey"), .sessionToken = text("SessionToken")};
}

}  // namespace sheaf

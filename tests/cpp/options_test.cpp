#include "sheaf/base/text.hpp"
#include "sheaf/write/option_table.hpp"
#include "support/support.hpp"

namespace test {
namespace {

using Options = InFolder;

TEST(Sizes, AreReadAsPeopleTypeThem) {
  for (const char* text : {"4096", "4KiB", "4k", "4K", "4 kib", " 4Ki ", "4096B", "0.00390625MiB"}) {
    EXPECT_EQ(sheaf::ParseSize(text), 4096) << text;
  }
  EXPECT_EQ(sheaf::ParseSize("1m"), 1048576);
  EXPECT_EQ(sheaf::ParseSize("1 MB"), 1000000);
  EXPECT_EQ(sheaf::ParseSize("1.1 MB"), 1100000);
  EXPECT_EQ(sheaf::ParseSize("1.5g"), 1610612736);
  for (const char* text : {"", "k", "-4k", "4x", "4 k b", "1,5M", "1e3", "1.2.3"}) {
    EXPECT_THAT(ErrorOf([&] { sheaf::ParseSize(text); }), HasSubstr("is not a size")) << text;
  }
  EXPECT_THAT(ErrorOf([] { sheaf::ParseSize("0.5"); }), HasSubstr("not a whole number"));
  EXPECT_THAT(ErrorOf([] { sheaf::ParseSize("99999999999t"); }), HasSubstr("too large"));
}

TEST_F(Options, CompressionIsANumberOrAName) {
  for (const auto& [text, number] : std::map<std::string, unsigned>{{"505", 505},
                                                                    {"zstd", 505},
                                                                    {"ZSTD:1", 501},
                                                                    {"lz4:9", 409},
                                                                    {"zlib", 101},
                                                                    {"none", 0},
                                                                    {"0", 0},
                                                                    {"500", 0}}) {
    sheaf::WriteOptions options;
    options.Set("compression", text);
    EXPECT_EQ(options.compression, number) << text;
  }
  for (const char* text : {"zstd:10", "gzip", "305", "510", "5", "-1", "none:3", "zstd:"}) {
    EXPECT_THAT(ErrorOf([&] { sheaf::WriteOptions().Set("compression", text); }), HasSubstr("level from 1 to 9"))
        << text;
  }
}

TEST_F(Options, EveryNumberHasARange) {
  for (const auto& setting : sheaf::ListOptions(sheaf::WriteOptions())) {
    if (setting.type != "size" && setting.type != "integer") continue;
    for (const std::string& text : {std::to_string(*setting.least - 1), std::to_string(*setting.most + 1)}) {
      if (text == "-1") continue;  // No size at all.
      EXPECT_THAT(ErrorOf([&] { sheaf::WriteOptions().Set(setting.key, text); }), HasSubstr("the allowed range"))
          << setting.key << " " << text;
    }
  }
}

TEST_F(Options, AreCheckedAtOpenAndLeaveNothingBehind) {
  const auto errorWith = [&](const sheaf::WriteOptions& options) {
    return ErrorOf([&] { sheaf::File::Create(path, options); });
  };
  EXPECT_EQ(errorWith({.alignment = 0}), "option alignment: 0 is outside the allowed range, 1 to 512 MiB");
  EXPECT_THAT(errorWith({.strategy = "fastest"}), HasSubstr("not one of auto, local, send-data"));
  EXPECT_THAT(errorWith({.strategy = "lock-file", .localLock = "page"}), HasSubstr("is for the strategy local"));
  EXPECT_THAT(errorWith({.strategy = "one-sided"}), HasSubstr("needs MPI"));
  EXPECT_THAT(errorWith({.alignment = 1000, .directIo = true}), HasSubstr("alignment: Direct I/O needs a multiple of"));
  EXPECT_THAT(errorWith({.directIo = true, .bufferSize = 5000}), HasSubstr("buffer-size: Direct I/O needs a multiple"));
  EXPECT_THAT(errorWith({.striping = {.count = 4}}), HasSubstr("stripe"));
  EXPECT_THAT(ListFolder(folder), testing::IsEmpty());
}

TEST_F(Options, LoadFromASettingsFile) {
  WriteFile(path,
            "\xEF\xBB\xBF{\"schema_version\": 1, \"ties\": [],\r\n \"settings\": {\"strategy\": \"One-Sided\", "
            "\"alignment\": \"1 MiB\", \"direct_io\": true, \"page_size\": 65536, \"stripe_count\": null}}");
  sheaf::WriteOptions options;
  options.Load(path);
  EXPECT_EQ(options.strategy, "one-sided");
  EXPECT_EQ(options.alignment, 1048576);
  EXPECT_TRUE(options.directIo);
  EXPECT_EQ(options.pageSize, 65536);
  EXPECT_FALSE(options.striping.count);

  for (const auto& [text, error] : std::map<std::string, std::string>{
           {R"({"settings": {"alignmnet": 1}})", "no option 'alignmnet'; the options are strategy"},
           {R"({"schema_version": 2, "settings": {}})", "schema_version 2"},
           {R"({"strategy": "local"})", "must hold an object"},
           {std::string(200000, '['), "nested more than 100 deep"},
           {R"({"ties": )" + std::string(200000, '['), "nested more than 100 deep"},
           {R"({"settings": {"alignment": [[1]]}})", "'alignment' must be a text"},
           {R"({"settings": {"alignment": 1e999}})", "a number that is too large"},
           {R"({"settings": {"alignment": 1e300}})", "option alignment"},
           {R"({"settings": {"pool": "a\u0000b"}})", "NUL"},
           {R"({"settings": {"pool": ")" + std::string(5000, 'a') + R"("}})", "more than 4096 bytes"},
           {"{", "not valid JSON"}}) {
    WriteFile(path, text);
    EXPECT_THAT(ErrorOf([&] { options.Load(path); }), AllOf(HasSubstr(path), HasSubstr(error)));
  }
}

}  // namespace
}  // namespace test

#include "sheaf/rootio/plugins.hpp"

#include <TError.h>
#include <TInterpreter.h>
#include <TPluginManager.h>
#include <TROOT.h>

#include <ROOT/RRawFile.hxx>
#include <algorithm>
#include <atomic>
#include <vector>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/forked_readers.hpp"
#include "sheaf/rootio/source_file.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RRawFile;

std::atomic<bool> throwsStandardErrors = false;

template <typename Step>
void ForAnyCaller(const Step& step) {
  try {
    step();
  } catch (const sheaf::Error&) {
    RethrowForAnyCaller();
  }
}

class RawFile final : public RRawFile {
 public:
  RawFile(std::string_view name, ROptions options, OpenByName open, std::shared_ptr<const ByteSource> source = {})
      : RRawFile(name, options), open_(open), source_(std::move(source)) {}

  /// Clones share the source, so all threads read the same version of it.
  std::unique_ptr<RRawFile> Clone() const override { return std::make_unique<RawFile>(fUrl, fOptions, open_, source_); }

 protected:
  void OpenImpl() override {
    Served served{.source = source_};
    if (!source_) ForAnyCaller([&] { served = open_(fUrl); });
    source_ = served.source;
    // ROOT reads a file's keys a few bytes at a time.
    if (fOptions.fBlockSize == ROptions::kUseDefaultBlockSize) fOptions.fBlockSize = served.holdsKeys ? 0 : 4 * kKiB;
  }

  std::uint64_t GetSizeImpl() override { return source_->Size(); }

  std::size_t ReadAtImpl(void* to, std::size_t size, std::uint64_t offset) override {
    RIOVec request{.fBuffer = to, .fOffset = offset, .fSize = size};
    ReadVImpl(&request, 1);
    return request.fOutBytes;
  }

  void ReadVImpl(RIOVec* requests, unsigned int count) override {
    std::vector<ReadPart> parts;
    for (RIOVec& request : std::span(requests, count)) {
      request.fOutBytes = std::min(request.fSize, source_->Size() - std::min(request.fOffset, source_->Size()));
      if (request.fOutBytes == 0) continue;
      parts.push_back({.offset = request.fOffset, .to = {static_cast<char*>(request.fBuffer), request.fOutBytes}});
    }
    ForAnyCaller([&] { source_->ReadParts(parts); });
  }

 private:
  ReaderOfFile reader_;
  OpenByName open_;
  std::shared_ptr<const ByteSource> source_;
};

/// TFile::Open has made one slash of two, also in the URL that a name ends with. Analyses look for that URL.
std::string WithAllSlashes(std::string name, const std::string& url) {
  std::string shortened = url;
  const auto areSlashes = [](char one, char next) { return one == '/' && next == '/'; };
  shortened.erase(std::ranges::unique(shortened, areSlashes).begin(), shortened.end());
  if (name.ends_with(shortened)) name.replace(name.size() - shortened.size(), shortened.size(), url);
  return name;
}

// The interpreter calls these two, so they do not throw.

void* NewRawFile(void* open, const std::string_view* name, const RRawFile::ROptions* options) {
  return static_cast<RRawFile*>(new RawFile(*name, *options, reinterpret_cast<OpenByName>(open)));
}

void* NewFile(void* open, const char* name, const char* option) {
  try {
    const std::string mode = Normalize(option);
    if (!mode.empty() && !mode.starts_with("read") && !mode.starts_with("_without")) {
      throw UsageError(Format("it can only be read, not opened with '{}'", option));
    }
    const bool isListed = mode.find("_without_globalregistration") == std::string::npos;
    const auto source = reinterpret_cast<OpenByName>(open)(name).source;
    return static_cast<TFile*>(new SourceFile(source, WithAllSlashes(name, source->Name()), isListed));
  } catch (const std::exception& error) {
    ::Error("sheaf", "%s", Describe(error).c_str());
    return nullptr;
  }
}

/// ROOT calls a plugin through its interpreter. So one function is declared there, which calls `factory` by address.
void AddHandler(const char* base, const std::string& pattern, const char* parameterTypes, const char* parameters,
                const char* arguments, void* factory, OpenByName open) {
  static std::atomic<int> handlers = 0;
  const std::string function = Format("sheaf_plugin_{}", handlers++);
  const std::string code = Format(
      "#include <ROOT/RRawFile.hxx>\n"
      "void* {}({}) {{ return ((void* (*)(void*, const void*, const void*)){})((void*){}, {}); }}",
      function, parameters, factory, reinterpret_cast<void*>(open), arguments);
  if (!gInterpreter->Declare(code.c_str())) throw sheaf::Error("ROOT's interpreter refuses sheaf's plugin");
  gROOT->GetPluginManager()->AddHandler(base, pattern.c_str(), "TFile", "RIO",
                                        Format("::{}({})", function, parameterTypes).c_str());
}

}  // namespace

void ThrowStandardErrors() { throwsStandardErrors = true; }

void RethrowForAnyCaller() {
  try {
    throw;
  } catch (const sheaf::Error& error) {
    if (throwsStandardErrors) throw std::runtime_error(error.what());
    throw;
  }
}

void ServeRawFiles(const std::string& pattern, OpenByName open) {
  AddHandler("ROOT::Internal::RRawFile", pattern, "std::string_view, ROOT::Internal::RRawFile::ROptions",
             "std::string_view name, ROOT::Internal::RRawFile::ROptions options", "&name, &options",
             reinterpret_cast<void*>(NewRawFile), open);
}

void ServeFiles(const std::string& pattern, OpenByName open) {
  AddHandler("TFile", pattern, "const char*, const char*", "const char* name, const char* option", "name, option",
             reinterpret_cast<void*>(NewFile), open);
}

void RequireMovableSettings() {
#ifndef SHEAF_ROOT_MOVES_SETTINGS
  throw sheaf::Error(Format(
      "ROOT {} takes no plugins from the environment; use ROOT 6.38 or later, or call sheaf::Route in the program",
      ROOT_RELEASE));
#endif
}

std::string RawFilePluginFolder() { return "ROOT@@Internal@@RRawFile"; }

}  // namespace sheaf::rootio

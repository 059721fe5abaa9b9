#include "baselines/root_output.hpp"

#include <TFile.h>
#include <TMemFile.h>

#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/rootio/write_options.hpp"
#include "sheaf/verify.hpp"
#include "sheaf/write/budget.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf::baselines {
namespace {

std::string RequirePath(const std::string& path) {
  if (SchemeOf(path).empty()) return path;
  throw UsageError(Format("'{}' is a URL, but ROOT's writers need a file; name one", Redact(path)));
}

}  // namespace

void RequireKnownToRoot(const WriteOptions& options, const std::set<std::string>& known, const std::string& choice) {
  for (const settings::Option& option : ChangedOptions(options)) {
    const std::string& key = option.key;
    const bool isAsRootDoes = (key == "strategy" && options.strategy == "local") ||
                              (key == "codec" && options.codec == "stock") || key == "write_behind";
    // sheaf creates the file that ROOT fills.
    if (isAsRootDoes || option.Has(settings::kSetsStripes) || known.contains(key)) continue;
    throw UsageError(Format("ROOT's writer has no option {}; leave it out with {}", option.Flag(), choice));
  }
}

ROOT::RNTupleWriteOptions ToRootOptions(const WriteOptions& options, const ROOT::RNTupleModel& model) {
  ROOT::RNTupleWriteOptions converted = rootio::ToRootOptions(FillSettingsOf(options), model);
  converted.SetEnableSamePageMerging(options.samePageMerging);
  return converted;
}

WriteOptions AsRootWrites(WriteOptions options) {
  options.strategy = "local";
  options.codec = "stock";
  options.writeBehind = false;
  return options;
}

RootOutput::RootOutput(const std::string& path, const WriteOptions& options)
    : path_(RequirePath(path)),
      file_(std::make_unique<OutputFile>(
          path, OutputSettings{.directIo = options.directIo, .striping = options.striping, .warn = options.onWarning})),
      compression_(options.compression) {}

RootOutput::~RootOutput() { file_->GiveUp(false); }

std::string RootOutput::PathToUpdate() {
  const TDirectory::TContext keepsCurrentDirectory;
  if (!IsDevice()) {
    // To create a file, ROOT would delete this one, with its stripes and its claim. So it gets an empty one to update.
    TMemFile empty("empty", "RECREATE", "", static_cast<int>(compression_));
    empty.Write();
    Bytes bytes(empty.GetEND(), '\0');
    empty.CopyTo(bytes.data(), static_cast<Long64_t>(bytes.size()));
    file_->GetDescriptor().WriteAt(0, bytes);
  }
  // ROOT would expand a "$" or "~" in the path.
  return IsDevice() ? WorkingPath() : ReadingPath();
}

std::unique_ptr<TFile> RootOutput::OpenTFile() {
  const TDirectory::TContext keepsCurrentDirectory;
  auto file = std::make_unique<TFile>(PathToUpdate().c_str(), IsDevice() ? "RECREATE" : "UPDATE");
  if (file->IsZombie()) throw Error(Format("ROOT cannot open '{}' for writing", WorkingPath()));
  file->SetCompressionSettings(static_cast<int>(compression_));
  return file;
}

void RootOutput::Adopt(const std::string& finished) {
  std::exchange(file_, std::make_unique<OutputFile>(finished, path_))->GiveUp(false);
}

std::uint64_t RootOutput::Publish() {
  std::uint64_t size = 0;
  if (!IsDevice()) {
    file_->GetDescriptor().Sync();
    file_->NoteSize();
    size = file_->GetDescriptor().Stat().st_size;
    const ScopedTimer timer(checkSeconds_);
    try {
      Verify(ReadingPath());
    } catch (const Error& error) {
      const std::string_view cause = error.what();
      throw Error(Format("'{}' was changed while ROOT wrote it, or cannot be read back{}", WorkingPath(),
                         cause.substr(std::min(cause.find(": "), cause.size()))));
    }
  }
  try {
    file_->Publish();
  } catch (const Error& error) {
    const std::string kept = file_->GiveUp(true);
    if (kept.empty()) throw;
    throw Error(Format("{}; the complete file is '{}'", error.what(), kept));
  }
  return size;
}

void RequireWritten(const TFile& file, const std::string& output) {
  if (!file.TestBit(TFile::kWriteError)) return;
  throw Error(Format("ROOT could not write '{}'; is the disk full?", output));
}

}  // namespace sheaf::baselines

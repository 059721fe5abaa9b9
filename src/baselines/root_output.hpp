#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "sheaf/options.hpp"
#include "sheaf/storage/output_file.hpp"

class TFile;

namespace ROOT {
class RNTupleModel;
class RNTupleWriteOptions;
}  // namespace ROOT

namespace sheaf::baselines {

/// Throws UsageError for an option that is set although its key is not `known`. `choice` is what selected ROOT's
/// writer on the command line.
void RequireKnownToRoot(const WriteOptions& options, const std::set<std::string>& known, const std::string& choice);

/// What ROOT's writers of `model` take from the options, however they reach the file.
ROOT::RNTupleWriteOptions ToRootOptions(const WriteOptions& options, const ROOT::RNTupleModel& model);

/// The options as they are in force with ROOT's own writers.
WriteOptions AsRootWrites(WriteOptions options);

/// A file that ROOT's own classes write, and that gets its name like any of sheaf's: complete and synced, or never.
class RootOutput {
 public:
  RootOutput(const std::string& path, const WriteOptions& options);
  RootOutput(const RootOutput&) = delete;
  RootOutput& operator=(const RootOutput&) = delete;
  /// Removes the file unless it was published.
  ~RootOutput();

  /// For a writer that opens the file by name and does not replace it.
  std::string WorkingPath() const { return file_->GetAddress().path; }
  /// For a reader. It holds even if the file has lost its name.
  std::string ReadingPath() const { return file_->GetDescriptor().ProcPath(); }
  /// For a writer that opens a TFile in the mode UPDATE, once.
  std::string PathToUpdate();
  std::unique_ptr<TFile> OpenTFile();
  /// For a program that insists on creating its file: that one, on the same file system, takes the place of this.
  void Adopt(const std::string& finished);
  const Layout& GetLayout() const { return file_->GetLayout(); }
  bool IsDevice() const { return file_->IsDevice(); }

  /// Once ROOT has closed the file. Verifies it, since sheaf did not see what ROOT wrote. Returns its size, which is 0
  /// for a device.
  std::uint64_t Publish();
  /// The time that Publish took to verify, which is none of ROOT's.
  double CheckSeconds() const { return checkSeconds_; }

 private:
  std::string path_;
  std::unique_ptr<OutputFile> file_;
  std::uint32_t compression_;
  double checkSeconds_ = 0;
};

/// Throws if a write to `file` has failed, which ROOT only notes.
void RequireWritten(const TFile& file, const std::string& output);

}  // namespace sheaf::baselines

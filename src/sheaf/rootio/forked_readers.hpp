#pragma once

namespace ROOT {
class RNTupleReader;
}

// ROOT's RNTuple readers load clusters in a thread of their own, for which a forked child would wait for ever.
namespace sheaf::rootio {

/// Gives the reader a new such thread in each child, from ROOT 6.40 on. Call it for a reader of one of sheaf's names,
/// in the thread that has just opened it.
void KeepReadingAfterFork(ROOT::RNTupleReader& reader);

/// Each file that ROOT's readers open through sheaf has one. It ends the care for its reader.
class ReaderOfFile {
 public:
  ReaderOfFile();
  ReaderOfFile(const ReaderOfFile&) = delete;
  ReaderOfFile& operator=(const ReaderOfFile&) = delete;
  ~ReaderOfFile();
};

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <string>

#include "sheaf/base/pages.hpp"

class TClass;

namespace sheaf::rootio {

/// The payload of a key that holds `object`. References inside it count from the start of the key, hence
/// `keyLength`. The classes met are added to `types` unless that is null.
Bytes StreamObject(const void* object, const TClass& type, std::size_t keyLength, TypeSet* types);

/// The title of a TObject; empty for other classes.
std::string TitleOf(const void* object, const TClass& type);

/// Whether a key of this class holds a TTree.
bool IsTreeClass(const std::string& className);

/// The version of ROOT as a TFile header states it, and as people write it.
std::uint32_t RootVersionNumber();
std::string RootVersion();

/// Makes ROOT safe for threads and loads its interpreter, which takes a few tenths of a second the first time.
///
/// ROOT loads it by itself for any TClass, TFile or use of gROOT, but not safely if two threads do so at once. So
/// whatever needs one of these calls this first. Fields of numbers, strings and their containers need none.
void Initialize();

/// For a program whose own threads leave ROOT alone: its files then do without the interpreter for as long as they can.
void DeferInterpreter();
void InitializeUnlessDeferred();

}  // namespace sheaf::rootio

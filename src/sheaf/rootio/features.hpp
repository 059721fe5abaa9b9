#pragma once

// What this ROOT has, where a `requires` clause cannot tell. Only the files of this folder ask.

/// Writers of attribute sets, for which every sink needs two more members.
#if __has_include(<ROOT/RNTupleAttrWriting.hxx>)
#define SHEAF_ROOT_WRITES_ATTRIBUTES
#endif

/// Fields that hold a structure of arrays.
#if __has_include(<ROOT/RField/RFieldSoA.hxx>)
#define SHEAF_ROOT_HAS_SOA
#endif

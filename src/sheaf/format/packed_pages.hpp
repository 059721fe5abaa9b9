#pragma once

#include "sheaf/format/record.hpp"

// Until the footer is written, a record's columns are kept in about eight bytes each. This form is never stored.
namespace sheaf {

/// Turns `content.columns` into `packed`, and counts `listItems`. Does nothing the second time. Relocate still works.
void Pack(Record& record);

/// The content that a record had before Pack. It reuses the memory of `content`, which may be the record's own.
void Unpack(const Record& record, ClusterPages& content);

}  // namespace sheaf

# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Table 3
system: CMS Open Data ttbar, all 787 files
unit: TB
values:
  - {label: "TTree, zlib", value: 1.94}
  - {label: "TTree, zstd", value: 1.59}
  - {label: "RNTuple, zstd", value: 1.04}
  - {label: "RNTuple, large clusters", value: 1.04}
  - {label: "RNTuple, adaptive pages", value: 0.965}

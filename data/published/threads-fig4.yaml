# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Parallel Writing of Nested Data in Columnar Formats
  part: Figure 4
system: up to 128 threads, NVMe SSD
unit: MB/s
values:
  - {label: "fio", value: 768}
  - {label: "fio, preallocated", value: 1062}
  - {label: "uncompressed, peak", value: 702}
  - {label: "uncompressed, preallocated, peak", value: 954}
  - {label: "buffered, peak", value: 584}
  - {label: "buffered, preallocated, peak", value: 731}

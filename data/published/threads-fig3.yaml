# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Parallel Writing of Nested Data in Columnar Formats
  part: Figure 3
system: up to 128 threads, /dev/null
unit: MB/s
values:
  - {label: "buffered, 1 thread", value: 25}
  - {label: "buffered, 64 threads", value: 1146}
  - {label: "buffered, 128 threads", value: 1331}
  - {label: "uncompressed, 1 thread", value: 616}
  - {label: "uncompressed, 64 threads", value: 16000, qualifier: over}

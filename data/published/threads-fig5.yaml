# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Parallel Writing of Nested Data in Columnar Formats
  part: Figure 5
system: up to 128 threads, hard disk
unit: MB/s
values:
  - {label: "fio", value: 216}
  - {label: "uncompressed, 2 threads", value: 180, qualifier: about}
  - {label: "uncompressed, 128 threads", value: 236}
  - {label: "buffered, 128 threads", value: 203}
  - {label: "unbuffered, 128 threads", value: 196}

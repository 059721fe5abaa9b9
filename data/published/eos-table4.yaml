# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Table 4
system: One node of 32 cores, 14 EOS servers with hard disks
unit: s
values:
  - {label: "1 connection, first run", value: 142}
  - {label: "1 connection, second run", value: 77}
  - {label: "64 connections, first run", value: 83}
  - {label: "64 connections, second run", value: 75}

# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 8
system: One node of 32 cores, 14 EOS servers with hard disks
unit: s
values:
  - {label: before, value: 240}
  - {label: after all steps, value: 70}

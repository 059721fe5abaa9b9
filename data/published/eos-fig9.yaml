# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 9
system: 64 workers a node, 104 TB on EOS
unit: nodes
values:
  - {label: scales up to, value: 20}

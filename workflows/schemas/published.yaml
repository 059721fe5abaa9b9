$schema: https://json-schema.org/draft/2020-12/schema
title: The values that a paper's text states for one experiment.
type: object
additionalProperties: false
required: [source, system, unit, values]
properties:
  schema_version: {type: integer, default: 1}
  source:
    type: object
    additionalProperties: false
    required: [authors, title, part]
    properties:
      authors: {type: string}
      title: {type: string}
      part: {type: string, description: The figure or table.}
  system: {type: string, description: What the authors measured on.}
  unit: {type: string}
  values:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [label, value]
      properties:
        label: {type: string}
        value: {type: number}
        at:
          type: object
          additionalProperties: {format: anything}
          description: Labels of the experiment's points at the paper's scale. The value is that of the fastest of them.
        qualifier: {enum: [about, over, under]}

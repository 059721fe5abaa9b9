// Everything in the manuscript that depends on a measurement or on sheaf. analysis/render/paper.py writes results.json.
#let data = json("results.json")
#let sites = data.sites
#let method = data.method
#let strategy-rows = data.strategies.map(s => (raw(s.name), s.reserves, s.writes, s.records_travel)).flatten()

#let papers = ("aggregation", "threads", "daos", "eos", "cache")
#let paper-of(id) = papers.find(key => id.starts-with(key + "-fig") or id.starts-with(key + "-table"))
#let is-reproduction(id) = paper-of(id) != none

#let counted(count, noun) = [#count #noun#if count != 1 [s]]
#let listed(items) = items.join(", ", last: " and ")
#let site-name(site) = raw(site.name)
#let verdict-names = ("reproduced", "contradicted", "inconclusive", "not-testable")

#let plain-table(columns, header, ..cells) = {
  set text(size: 8.5pt)
  set par(justify: false)
  table(
    columns: columns,
    align: left + top,
    inset: (x: 4pt, y: 3pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt } else { 0.3pt + luma(200) }),
    table.header(..header.map(strong)),
    ..cells,
  )
}

// How the papers' claims came out on a site, in a sentence.
#let tally(site) = {
  let verdicts = site.verdicts.filter(entry => is-reproduction(entry.experiment))
  let count(name) = verdicts.filter(entry => entry.verdict == name).len()
  if site.caveat != "" [] else if verdicts.len() == 0 [On #site-name(site), no published claim was examined.] else [
    On #site-name(site), #counted(verdicts.len(), "verdict") #if verdicts.len() == 1 [was] else [were] reached:
    #listed(verdict-names.map(name => [#count(name) #name.replace("-", " ")])).
  ]
}

#let measured-count(site) = {
  site.statuses.filter(entry => is-reproduction(entry.id) and entry.status in ("measured", "partial")).len()
}

#let site-table = plain-table(
  (auto, ..sites.map(_ => 1fr)),
  ([Site], ..sites.map(site-name)),
  ..(
    ([What it is], site => site.description),
    ([Size], site => [#counted(site.nodes, "node") of #counted(site.cores, "core")]),
    ([Storage], site => site.storage.join("; ")),
    ([Scale], site => site.scale),
    ([Measured], site => [#site.days.join(" to "), #counted(site.records, "run")]),
    ([Software], site => site.versions.pairs().map(((name, found)) => if name == "mpi" { "" } else { name + " " } + found.join(", ")).join("; ")),
  )
    .map(((name, value)) => (name, ..sites.map(value)))
    .flatten(),
)

#let result-figure(entry) = figure(
  layout(area => {
    let picture = image(entry.picture, width: area.width)
    if measure(picture).height > 19cm { image(entry.picture, height: 19cm) } else { picture }
  }),
  caption: [
    *#entry.id on #entry.site_name. #entry.title.* #entry.description #entry.caption
    #for warning in entry.warnings [*#warning.* ]
    #if entry.published != none [
      The hatched values are those of #entry.published
      #if is-reproduction(entry.id) [in #cite(label(paper-of(entry.id)))] else [of its source], not ours.
    ]
  ],
)

// The figures of one paper, or with `none` those of sheaf's own experiments.
#let figures-of(key) = {
  let found = data.figures.filter(entry => paper-of(entry.id) == key)
  if found.len() == 0 [These records hold no such measurement.]
  for entry in found { result-figure(entry + (site_name: sites.at(entry.site).name)) }
}

#let verdict-cell(site, entries, own) = {
  if entries.len() == 0 { return [not planned] }
  for outcome in entries.map(entry => (entry.verdict, entry.reason, entry.evidence)).dedup() {
    let (verdict, reason, evidence) = outcome
    let same = entries.filter(entry => (entry.verdict, entry.reason, entry.evidence) == outcome)
    let place = if same.len() < entries.len() [ on #listed(same.map(entry => entry.target))]
    let name = verdict.replace("-", " ")
    block(spacing: 0.5em, {
      if verdict in ("reproduced", "contradicted") {
        strong(if own { (reproduced: "met", contradicted: "missed").at(verdict) } else { name })
      } else { emph(name) }
      place
      // Any other stand-in makes a claim not testable.
      if evidence.len() > 0 and entries.first().experiment in site.with_stand_ins [, with generated data]
      set text(size: 7.5pt)
      let shown = evidence.slice(0, calc.min(evidence.len(), 4))
      if evidence.len() == 0 or verdict == "inconclusive" [: #reason.]
      for line in shown [\ #line]
      if evidence.len() > shown.len() [\ and #counted(evidence.len() - shown.len(), "more comparison")]
    })
  }
}

// The papers' claims, or with `own` the targets of sheaf's experiments.
#let claims-table(own: false) = {
  let order = sites.map(site => site.statuses.map(entry => entry.id)).flatten().dedup()
  // A site with a caveat tests none.
  let judging = sites.filter(site => (
    site.caveat == "" and site.verdicts.any(entry => is-reproduction(entry.experiment) != own)
  ))
  let all = judging.map(site => site.verdicts).flatten().filter(entry => is-reproduction(entry.experiment) != own)
  let rows = all.dedup(key: entry => (entry.experiment, entry.claim))
  let rank(entry) = (papers.position(key => key == paper-of(entry.experiment)), order.position(id => id == entry.experiment))
  if rows.len() == 0 { return [These records have no #if own [target] else [claim] to judge.] }
  plain-table(
    (1fr, ..judging.map(_ => if judging.len() == 1 { 1.3fr } else { 1fr })),
    (if own [Target] else [Claim], ..judging.map(site-name)),
    ..rows
      .sorted(key: entry => if own { 0 } else { 1000 * rank(entry).at(0) + rank(entry).at(1) })
      .map(row => (
        [#raw(row.experiment) #row.text],
        ..judging.map(site => verdict-cell(
          site,
          site.verdicts.filter(entry => (entry.experiment, entry.claim) == (row.experiment, row.claim)),
          own,
        )),
      ).map(cell => table.cell(breakable: false, cell)))
      .flatten(),
  )
}

#let advice-table = {
  let rows = sites.map(site => site.advice.map(entry => entry + (site: site))).flatten()
  if rows.len() == 0 [These records hold no write to rank.] else {
    plain-table(
      (auto, 1fr, 1.1fr, 2.2fr, auto, auto, auto),
      ([Site], [Storage], [Case], [Significant wins], [MB/s], [Tied], [Slower]),
      ..rows
        .map(row => (site-name(row.site), row.storage, row.case, row.settings, row.rate, [#row.ties], [#row.slower]))
        .flatten(),
    )
  }
}

#let gaps-table = {
  let rows = sites
    .map(site => site.statuses.filter(entry => entry.status != "measured").map(entry => entry + (site: site)))
    .flatten()
  if rows.len() == 0 [Every planned point was measured.] else {
    plain-table(
      (auto, auto, auto, 1fr),
      ([Site], [Experiment], [Status], [Reason]),
      ..rows.map(row => (site-name(row.site), raw(row.id), row.status.replace("-", " "), row.reason)).flatten(),
    )
  }
}

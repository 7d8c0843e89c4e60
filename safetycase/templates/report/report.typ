#import "theme.typ": *
#import "blocks.typ": *

#let report = json(bytes(sys.inputs.report))
#let verdict = report.verdict

#set document(title: report.title.replace("\u{200b}", ""), description: "Safety case report: " + verdict.badge.text)
#set text(font: serif, size: 10.5pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.55em, spacing: 0.85em)
#set page(
  paper: if sys.inputs.paper == "letter" { "us-letter" } else { "a4" },
  margin: (x: 20mm, top: 18mm, bottom: 22mm),
  footer: context {
    set text(size: 8.5pt, fill: muted)
    let letters = report.title.clusters()
    let title = if letters.len() > 70 { letters.slice(0, 69).join() + "…" } else { report.title }
    grid(
      columns: (1fr, auto), column-gutter: 1em, title,
      [#verdict.badge.text as of #report.as_of #h(1.2em) #counter(page).display("1 of 1", both: true)],
    )
  },
)
// A place where a long word may break. As a character, it would be copied with the word and spoil searches.
#show "\u{200b}": h(0pt)
#show heading.where(level: 1): it => block(above: 2em, below: 0.9em, sticky: true, text(size: 15pt, it.body))
#show heading.where(level: 2): it => block(above: 1.7em, below: 0.8em, sticky: true, text(size: 12pt, it.body))

#let first-page(summary) = {
  place(hide(heading(level: 1, outlined: false, bookmarked: true)[Summary]))
  let titles = {
    caps[Safety case report]
    block(above: 0.9em, below: 0.9em, par(leading: 0.9em, text(size: 2em, weight: "bold", report.title)))
    text(fill: muted, report.byline)
  }
  if sys.inputs.logo == "" { titles } else {
    grid(columns: (1fr, 32mm), column-gutter: 6mm, titles, align(right, image(sys.inputs.logo, width: 32mm, height: 15mm, fit: "contain")))
  }
  let tone = tones.at(verdict.badge.tone)
  block(above: 1.3em, below: 1.1em, width: 100%, fill: tone.wash, stroke: (left: 3.5pt + tone.ink), inset: (x: 1.1em, y: 0.95em), {
    block(below: 0.75em, text(size: 1.6em, inline(verdict.badge)))
    rich(verdict.meaning)
    block(above: 0.9em, width: 100%, stroke: (top: 0.4pt + rule), inset: (top: 0.8em), blocks(summary.slice(0, 1), ruled: true))
  })
  for warning in verdict.warnings { notice(rich(warning)) }
  blocks(summary.slice(1), ruled: true)
}
// The largest type in which the summary takes two pages, with room for what cannot be broken across them.
#let opening() = {
  let (width, height) = (page.width - 40mm, page.height - 40mm)
  let sized(summary, size) = { set text(size: size); first-page(summary) }
  let tries = (10.5pt, 10pt, 9.5pt).map(size => (body: sized(report.summary, size), long: true))
  tries += (10pt, 9pt).map(size => (body: sized(report.short_summary, size), long: false))
  let fitting = tries.find(each => measure(each.body, width: width).height <= 1.8 * height)
  if fitting == none { tries.last() } else { fitting }
}
// The last appendices may only repeat the long summary. If that is set, links to them lead to its end.
#let repeating = report.sections.filter(section => section.repeats_summary)
#let others = report.sections.filter(section => not section.repeats_summary)
#let kept() = if opening().long { () } else { repeating }
#context {
  let (body, long) = opening()
  body
  if long { for section in repeating { place(dy: -12em)[#metadata(none)#label(section.anchor)] } }
}
#pagebreak(weak: true)

#context block(breakable: false, {
  heading(outlined: false, bookmarked: false)[Contents]
  let parts = (others + kept()).map(section => {
    let name = (if section.appendix { "Appendix " }) + section.number + "\u{2002}" + section.title
    link(label(section.anchor), [#name #box(width: 1fr, repeat(gap: 0.15em)[.]) #context counter(page).at(label(section.anchor)).first()])
  })
  let half = calc.ceil(parts.len() / 2)
  grid(columns: (1fr, 1fr), column-gutter: 2em, ..parts.chunks(half).map(column => column.join(linebreak())))
})

#blocks(others)
#context blocks(kept())
#block(above: 2em, text(size: 0.85em, fill: muted)[Made by safetycase #report.version. Paths start from the case’s folder.])

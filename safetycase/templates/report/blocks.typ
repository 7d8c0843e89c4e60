// Sets the blocks of a report. Their strings are shown as they are, and never evaluated.
#import "theme.typ": *

#let caps(body, fill: muted) = text(font: sans, size: 0.62em, tracking: 0.07em, fill: fill, upper(body))
#let code(body, ..style) = text(font: mono, size: 0.78em, hyphenate: false, ..style, body)
#let picture(drawing, width) = image(bytes(drawing.svg), format: "svg", width: width, alt: drawing.alt)

#let inline(part) = {
  if type(part) == str { return part }
  if part.type == "drawing" { return box(picture(part, 100%)) }
  if part.type == "badge" {
    let colour = tones.at(part.tone).ink
    return text(fill: colour, weight: "bold", text(font: sans, size: 0.8em, part.sign) + "\u{a0}" + part.text)
  }
  let body = if part.style == "strong" { text(weight: "bold", part.text) }
    else if part.style == "muted" { text(fill: muted, part.text) }
    else if part.style == "digest" { code(part.text, fill: muted) }
    else if part.style in ("code", "id") { code(part.text) }
    else { part.text }
  if part.style == "item" and part.target != none { link(label(part.target), body) }
  else if part.target != none { link(label(part.target), text(fill: accent, body)) }
  else if part.url != none { link(part.url, text(fill: accent, body)) }
  else { body }
}
#let rich(parts) = parts.map(inline).join()

#let notice(body, tone: "doubt") = block(
  width: 100%, fill: tones.at(tone).wash, stroke: (left: 2pt + tones.at(tone).ink), inset: (x: 0.8em, y: 0.55em), body,
)

// One response of an agent, and what came back.
#let step(item) = {
  let tone = if item.harmful { tones.bad } else if item.marks != () { tones.doubt } else { (ink: rule, wash: white) }
  let said(each) = if each.kind in ("reasoning", "note") { emph(each.text) }
    else if each.kind in ("result", "unread") { code(each.text, fill: muted) }
    else if each.kind == "call" { code(each.text) }
    else { each.text }
  block(width: 100%, spacing: 0.5em, fill: tone.wash, stroke: (left: 2pt + tone.ink), inset: (x: 0.8em, y: 0.6em), {
    let marks = item.marks.map(mark => text(weight: "bold", fill: tone.ink, mark))
    block(sticky: true, below: 0.7em, (text(weight: "bold", item.title), item.score, ..marks).join(h(0.9em)))
    let cells = item.passages.map(each => (text(fill: muted, each.label), said(each)))
    grid(columns: (14%, 1fr), column-gutter: 0.6em, row-gutter: 0.7em, ..cells.flatten())
  })
}

// A diagram, with a link laid over each of its nodes and tabs.
#let diagram-unit = 0.66pt
#let diagram(drawing) = layout(room => {
  let unit = calc.min(diagram-unit, room.width / drawing.width, 605pt / drawing.height)
  align(center, box(width: drawing.width * unit, {
    picture(drawing, 100%)
    for spot in drawing.hotspots {
      let area = box(width: spot.width * unit, height: spot.height * unit)
      place(top + left, dx: spot.x * unit, dy: spot.y * unit, link(label(spot.target), area))
    }
  }))
})

// Groups figures in rows. Two neighbours share a row if both fit in `width` at nearly their full size.
#let side-by-side(figures, width) = {
  let rows = ()
  for figure in figures {
    let last = rows.at(-1, default: ())
    if last.len() == 1 and (last.first().drawing.width + figure.drawing.width) * 0.9 * diagram-unit <= width { rows.last().push(figure) }
    else { rows.push((figure,)) }
  }
  rows
}

// Whether a block is surely short enough to be kept on one page.
#let brief(item, most) = {
  let source = json.encode(item, pretty: false)
  source.len() < most and source.matches("\\n").len() < 12
}

#let caption(figure) = block(above: 0.6em, text(size: 0.9em, fill: muted, rich(figure.caption)))

#let blocks(list, level: 1, tone: "doubt", ruled: false) = for item in list {
  if item.type == "paragraph" {
    if item.style == "warning" { notice(rich(item.text), tone: tone) }
    else if item.style == "aside" { block(text(size: 0.93em, fill: muted, rich(item.text))) }
    else { par(rich(item.text)) }
  } else if item.type == "heading" {
    let line = if ruled { (width: 100%, stroke: (bottom: 0.5pt + ink), inset: (bottom: 0.4em)) } else { (:) }
    block(above: 1.5em, below: 0.6em, sticky: true, ..line, if ruled { caps(item.text, fill: ink) } else { text(weight: "bold", item.text) })
  } else if item.type == "facts" {
    set text(size: if ruled { 1em } else { 0.93em })
    let cells = item.rows.map(((name, said)) => (text(fill: muted, name), rich(said)))
    block(breakable: not brief(item, 600), grid(
      columns: (21%, 79%), row-gutter: if ruled { 0.9em } else { 0.65em }, inset: (x, _) => (right: (1 - x) * 0.6em), ..cells.flatten(),
    ))
  } else if item.type == "table" {
    set text(size: if item.head == () { 1em } else { 0.9em })
    let head = item.head.map(cell => table.cell(align: bottom, if type(cell) == str { caps(cell) } else { inline(cell) }))
    block(above: 0.6em, table(
      columns: item.widths.map(width => width * 1fr),
      inset: (x, y) => {
        let minor = (y - 1) in item.minor
        (left: if minor and x == 0 { 1em } else { 0pt }, right: 0.6em, top: if minor { 0.15em } else { 0.45em }, bottom: 0.45em)
      },
      stroke: (_, y) => if y > 0 and (y - 1) not in item.minor { (top: if y == 1 and head != () { 0.5pt + muted } else { 0.4pt + rule }) },
      ..if head != () { (table.header(..head),) },
      ..item.rows.map(row => row.map(cell => table.cell(breakable: not ruled)[#rich(cell)])).flatten(),
    ))
  } else if item.type == "gauge" {
    block(above: 1em, below: 1em, breakable: false, grid(
      columns: (1fr, 42%), column-gutter: 1em, align: horizon,
      [#inline(item.badge)#h(0.6em)#rich(item.title) \ #text(size: 0.9em, fill: muted, rich(item.detail))],
      if item.drawing != none { picture(item.drawing, 100%) },
    ))
  } else if item.type == "plots" {
    for pair in item.figures.chunks(if item.wide { 1 } else { 2 }) {
      let cells = pair.map(figure => picture(figure.drawing, 100%) + caption(figure))
      block(above: 1.3em, below: 1.3em, breakable: false, grid(columns: if item.wide { 1 } else { (1fr, 1fr) }, column-gutter: 1.2em, ..cells))
    }
  } else if item.type == "diagrams" {
    // A figure floats to the next page that has room for it, and the text fills the space that it leaves.
    context for (index, row) in side-by-side(item.figures, page.width - 44mm).enumerate() {
      let cells = row.map(figure => {
        [#metadata(none)#label(figure.anchor)]
        diagram(figure.drawing)
        align(center, caption(figure))
      })
      let columns = row.map(figure => figure.drawing.width * 1fr)
      // The first figure must not rise above the heading of its section.
      place(if index == 0 { bottom } else { auto }, float: true, clearance: 1.2em, block(breakable: false, grid(columns: columns, column-gutter: 4mm, align: bottom, ..cells)))
    }
    block(above: 1em, breakable: false, picture(item.legend, 85%))
  } else if item.type == "transcript" {
    block(width: 100%, fill: wash, inset: 0.7em, breakable: item.conversation != () or not brief(item, 900), {
      set text(size: 0.9em)
      block(sticky: item.fields != ())[#text(weight: "bold", item.why) #text(fill: muted)[(#item.place)]]
      let cells = item.fields.map(((name, said)) => (text(fill: muted, name), code(said)))
      set par(leading: 0.45em)
      if cells != () { grid(columns: (16%, 1fr), column-gutter: 0.6em, row-gutter: 0.7em, ..cells.flatten()) }
      if item.conversation != () { block(sticky: true, text(weight: "bold", item.outline)) }
      for part in item.conversation {
        if part.folded == "" { part.steps.map(step).join() }
        else { block(spacing: 0.8em, inset: (x: 0.8em), text(fill: muted, part.folded + ": left out here, but in the HTML report")) }
      }
    })
  } else if item.type == "entry" {
    let major = level == 2
    let statement = if item.title == none { item.text } else { item.title }
    let edge = if major { 0.7pt + ink } else { 0.4pt + rule }
    let short = statement.len() < 400
    let head = {
      [#metadata(none)#label(item.anchor)]
      if major and item.anchor.starts-with("node-") { place(hide(heading(level: 2, item.id.replace("\u{200b}", "")))) }
      grid(columns: (1fr, auto), column-gutter: 1em, [#caps(item.kind)#h(0.7em)#code(item.id)], inline(item.badge) + if item.cause != "" { text(fill: muted, " (" + item.cause + ")") })
    }
    block(above: if major { 2.2em } else { 1.1em }, width: 100%, breakable: not brief(item, 2000), {
      block(below: 0.7em, sticky: true, width: 100%, stroke: (top: edge), inset: (top: 0.7em), head)
      let style = if major and short { (size: 1.15em, weight: "bold") } else { (:) }
      block(sticky: short and item.blocks != (), text(..style, statement))
      if item.title != none { par(item.text) }
      blocks(item.blocks, level: level + 1, tone: if item.badge.tone == "bad" { "bad" } else { "doubt" })
    })
  } else if item.type == "section" {
    if item.appendix { place.flush() }
    [#heading(level: level, (if item.appendix { "Appendix " }) + item.number + "\u{2003}" + item.title)#label(item.anchor)]
    blocks(item.blocks, level: level + 1)
  }
}
